//! How much memory can be had. Asking first turns a kill by the kernel into an error message.

use std::path::Path;

/// The least of what the machine has available and what any enclosing cgroup allows.
pub(crate) fn available_bytes() -> Option<u64> {
    available_under(Path::new("/"))
}

fn available_under(root: &Path) -> Option<u64> {
    let read = |path: &Path| std::fs::read_to_string(root.join(path)).unwrap_or_default();
    let after = |file: &str, prefix: &str| {
        read(Path::new(file)).lines().find_map(|line| Some(line.strip_prefix(prefix)?.to_owned()))
    };
    let machine = after("proc/meminfo", "MemAvailable:")
        .and_then(|figure| figure.trim().strip_suffix(" kB")?.parse::<u64>().ok())
        .map(|kibibytes| kibibytes << 10);
    let group = after("proc/self/cgroup", "0::/").unwrap_or_default();
    let limits = Path::new(&group).ancestors().filter_map(|group| {
        read(&Path::new("sys/fs/cgroup").join(group).join("memory.max")).trim().parse().ok()
    });
    limits.chain(machine).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_wins() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        assert_eq!(available_under(root.path()), None);
        write("proc/meminfo", "MemTotal:  99 kB\nMemAvailable:      8 kB\n");
        write("proc/self/cgroup", "0::/system.slice/rdaq.service\n");
        write("sys/fs/cgroup/system.slice/rdaq.service/memory.max", "max\n");
        assert_eq!(available_under(root.path()), Some(8192));
        write("sys/fs/cgroup/system.slice/memory.max", "4096\n");
        assert_eq!(available_under(root.path()), Some(4096));
    }
}
