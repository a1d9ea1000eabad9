//! Names the machine, because a figure without one means nothing.

use std::fmt;
use std::path::Path;

use serde::Serialize;

/// What the benchmarks ran on.
#[derive(Debug, Clone, Serialize)]
pub struct Machine {
    /// The processor, or the board where the device tree names one.
    pub cpu: String,
    /// Cores that this process may use.
    pub cores: usize,
    /// The kernel's release.
    pub kernel: String,
    /// The GPU and its CUDA version.
    pub gpu: Option<String>,
    /// The device and file system under the benchmark's folder.
    pub disk: Option<String>,
}

impl Machine {
    /// This machine, with the disk under `dir`.
    pub fn describe(dir: &Path) -> Self {
        let cpuinfo = read("/proc/cpuinfo");
        let model =
            cpuinfo.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let board = read("/proc/device-tree/model");
        let names = [board.trim_end_matches('\0'), model.map_or("", |(_, name)| name.trim())];
        let cpu = names.into_iter().find(|name| !name.is_empty()).unwrap_or(std::env::consts::ARCH);
        Self {
            cpu: cpu.to_owned(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            kernel: read("/proc/sys/kernel/osrelease").trim().to_owned(),
            gpu: gpu(),
            disk: disk_under(dir),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} cores, Linux {}", self.cpu, self.cores, self.kernel)?;
        self.gpu.iter().chain(&self.disk).try_for_each(|part| write!(f, "; {part}"))
    }
}

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

#[cfg(feature = "cuda")]
fn gpu() -> Option<String> {
    let gpu = rdaq_cuda::Gpu::open().ok()?;
    let rdaq_cuda::Attributes { name, architecture, driver_version, .. } = gpu.attributes();
    Some(format!("{name} ({architecture}, CUDA {}.{})", driver_version.0, driver_version.1))
}

#[cfg(not(feature = "cuda"))]
fn gpu() -> Option<String> {
    None
}

fn disk_under(dir: &Path) -> Option<String> {
    let (dir, mounts) = (dir.canonicalize().ok()?, read("/proc/self/mounts"));
    let mounts = mounts.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [device, point, kind, ..] if dir.starts_with(point) => Some((point.len(), device, kind)),
        _ => None,
    });
    mounts.max_by_key(|mount| mount.0).map(|(_, device, kind)| format!("{kind} on {device}"))
}

/// A figure of process `id` that `/proc/<id>/<file>` gives in kB, in bytes.
pub(crate) fn process_bytes(id: u32, file: &str, key: &str) -> Option<u64> {
    let text = read(&format!("/proc/{id}/{file}"));
    let figure = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    figure.trim().strip_suffix(" kB")?.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
}
