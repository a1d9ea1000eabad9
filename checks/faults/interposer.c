// Loaded into rdaq with LD_PRELOAD, this stands between it and the C library. It fails, shortens,
// stalls or journals the calls that change files below $FAULTS_FOLDER, and moves the wall clock.
// The test turns its knobs through a mapped file while rdaq runs.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Mirrors `Knobs` in rig.py.
static struct knobs {
    _Atomic long calls, fail_from, fail_count, error, kill_at, stalled, most_bytes;
    _Atomic long no_ring, no_direct, no_reserving, no_huge_pages, clock_step_s;
    char overstated[32];
} idle, *knobs = &idle;

static const char *folder;
static int journal = -1;
// Held from a call to its entry in the journal, so that the entries are in the order of the calls.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

#define REAL(name)                                            \
    ({                                                        \
        static __typeof__(name) *_Atomic found;               \
        found ? found : (found = dlsym(RTLD_NEXT, #name));    \
    })

__attribute__((constructor)) static void start(void) {
    const char *knobs_file = getenv("FAULTS_KNOBS"), *journal_file = getenv("FAULTS_JOURNAL");
    if (!knobs_file) return;
    int file = open(knobs_file, O_RDWR | O_CLOEXEC);
    knobs = mmap(NULL, sizeof *knobs, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (knobs == MAP_FAILED) abort();
    close(file);
    if (journal_file) journal = open(journal_file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    folder = getenv("FAULTS_FOLDER");
}

static bool is_watched(const char *path) {
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_watched_with(int file, const char *part) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return folder && readlink(link, path, sizeof path - 1) > 0 && is_watched(path) && strstr(path, part);
}

static bool is_watched_file(int file) {
    return is_watched_with(file, "");
}

// Told that it wrote more than it gave, Rust's standard library panics.
static ssize_t reported(int file, ssize_t wrote) {
    return wrote > 0 && *knobs->overstated && is_watched_with(file, knobs->overstated) ? wrote + 1 : wrote;
}

static long refuse(int error) {
    errno = error;
    return -1;
}

// Counts a call, and says whether it may go ahead. If so, `finish` must follow it.
static bool begin(void) {
    while (knobs->stalled) usleep(1000);
    long call = ++knobs->calls;
    if (call == knobs->kill_at) raise(SIGKILL);
    if (call >= knobs->fail_from && call - knobs->fail_from < knobs->fail_count) {
        errno = knobs->error;
        return false;
    }
    if (journal >= 0) pthread_mutex_lock(&turn);
    return true;
}

// An entry is a line of tab-separated fields, the last of which counts the bytes that follow it.
static long finish(long result, const char *kind, int file, const char *path, const void *bytes,
                   long offset, long count) {
    if (journal < 0) return result;
    int error = errno;
    if (result >= 0) {
        struct stat about = {0};
        fstat(file, &about);
        dprintf(journal, "%s\t%lu\t%s\t%ld\t%ld\n", kind, about.st_ino, path, offset, count);
        if (REAL(write)(journal, bytes, count) != count) abort();
    }
    pthread_mutex_unlock(&turn);
    errno = error;
    return result;
}

static size_t shortened(size_t count) {
    size_t most = knobs->most_bytes;
    return most && count > most ? most : count;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (!is_watched(path) || (flags & O_ACCMODE) == O_RDONLY) return REAL(open64)(path, flags, mode);
    if (!begin()) return -1;
    const char *kind = access(path, F_OK) ? "create" : flags & O_TRUNC ? "truncate" : "open";
    int file = REAL(open64)(path, flags, mode);
    return finish(file, kind, file, path, "", 0, 0);
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    if (!is_watched_file(file)) return REAL(pwrite64)(file, bytes, count, offset);
    if (!begin()) return -1;
    ssize_t wrote = REAL(pwrite64)(file, bytes, shortened(count), offset);
    return reported(file, finish(wrote, "write", file, "", bytes, offset, wrote));
}

ssize_t write(int file, const void *bytes, size_t count) {
    if (!is_watched_file(file)) return REAL(write)(file, bytes, count);
    if (!begin()) return -1;
    ssize_t wrote = REAL(write)(file, bytes, shortened(count));
    return reported(file, finish(wrote, "write", file, "", bytes, lseek(file, 0, SEEK_CUR) - wrote, wrote));
}

int fallocate(int file, int mode, off_t offset, off_t count) {
    if (!is_watched_file(file)) return REAL(fallocate)(file, mode, offset, count);
    if (knobs->no_reserving) return refuse(knobs->no_reserving);
    if (!begin()) return -1;
    return finish(REAL(fallocate)(file, mode, offset, count), "grow", file, "", "", offset + count, 0);
}

int ftruncate64(int file, off64_t length) {
    if (!is_watched_file(file)) return REAL(ftruncate64)(file, length);
    if (!begin()) return -1;
    return finish(REAL(ftruncate64)(file, length), "truncate", file, "", "", length, 0);
}

// Nothing here outlives a real power cut, so the disk is spared the flush.
int fsync(int file) {
    if (!is_watched_file(file)) return REAL(fsync)(file);
    struct stat about = {0};
    fstat(file, &about);
    if (!begin()) return -1;
    return finish(0, S_ISDIR(about.st_mode) ? "sync-folder" : "sync", file, "", "", 0, 0);
}

int fdatasync(int file) {
    return is_watched_file(file) ? fsync(file) : REAL(fdatasync)(file);
}

int rename(const char *from, const char *to) {
    if (!is_watched(to)) return REAL(rename)(from, to);
    if (!begin()) return -1;
    return finish(REAL(rename)(from, to), "rename", -1, from, to, 0, strlen(to));
}

int unlink(const char *path) {
    if (!is_watched(path)) return REAL(unlink)(path);
    if (!begin()) return -1;
    return finish(REAL(unlink)(path), "unlink", -1, path, "", 0, 0);
}

int mkdir(const char *path, mode_t mode) {
    if (!is_watched(path)) return REAL(mkdir)(path, mode);
    if (!begin()) return -1;
    return finish(REAL(mkdir)(path, mode), "mkdir", -1, path, "", 0, 0);
}

int fcntl(int file, int command, ...) {
    va_list rest;
    va_start(rest, command);
    long argument = va_arg(rest, long);
    va_end(rest);
    if (knobs->no_direct && command == F_SETFL && (argument & O_DIRECT)) return refuse(EINVAL);
    return REAL(fcntl)(file, command, argument);
}

long syscall(long number, ...) {
    va_list rest;
    long word[6];
    va_start(rest, number);
    for (int at = 0; at < 6; at++) word[at] = va_arg(rest, long);
    va_end(rest);
    if (knobs->no_ring && number == SYS_io_uring_setup) return refuse(EPERM);
    return REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

int madvise(void *address, size_t count, int advice) {
    if (knobs->no_huge_pages && advice == MADV_HUGEPAGE) return refuse(EINVAL);
    return REAL(madvise)(address, count, advice);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = REAL(clock_gettime)(clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec += knobs->clock_step_s;
    return result;
}
