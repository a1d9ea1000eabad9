//! Gives freed memory back in a process that runs for months. Left alone, glibc gives threads up
//! to eight heaps for each core, and lets each keep as much as its largest request took. Requests
//! land on any thread, so memory would creep up for hours.
//!
//! The acquisition loop allocates nothing, so it neither waits for a heap nor faults in new pages.
#![allow(unsafe_code)]

/// Call it before any thread is started.
pub(crate) fn limit_heaps() {
    #[cfg(target_env = "gnu")]
    for (limit, value) in [(libc::M_ARENA_MAX, 2), (libc::M_MMAP_THRESHOLD, 128 << 10)] {
        // SAFETY: it only sets a limit, and a refusal leaves the default.
        unsafe { libc::mallopt(limit, value) };
    }
}

/// By itself a heap only shrinks from its end. An answer in many pieces, such as the history's
/// rows, leaves megabytes free below whatever was allocated meanwhile.
pub(crate) fn give_free_pages_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only what is free, under the heaps' own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
