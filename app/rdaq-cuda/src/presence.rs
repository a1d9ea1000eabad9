//! Whether this machine has an NVIDIA GPU, found without CUDA, so that a CPU-only build can say
//! what it is missing.

use std::path::Path;

/// Nodes of the desktop driver, of Jetson Orin, of Jetson Xavier, and of WSL's driver.
const DRIVER_FILES: [&str; 4] =
    ["dev/nvidiactl", "dev/nvgpu", "dev/nvhost-gpu", "usr/lib/wsl/lib/libcuda.so.1"];

/// Whether NVIDIA's driver is loaded or one of its GPUs is on the PCI bus.
pub fn nvidia_gpu_present() -> bool {
    present_under(Path::new("/"))
}

fn present_under(root: &Path) -> bool {
    let is_nvidia_display = |device: &Path| {
        let read = |name| std::fs::read_to_string(device.join(name)).unwrap_or_default();
        // The class matters: a Jetson's root ports and NVIDIA's FPGA sample share the vendor.
        read("vendor").trim() == "0x10de" && read("class").starts_with("0x03")
    };
    let mut devices = root.join("sys/bus/pci/devices").read_dir().into_iter().flatten().flatten();
    DRIVER_FILES.iter().any(|file| root.join(file).exists())
        || devices.any(|device| is_nvidia_display(&device.path()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine_with(files: &[(&str, &str)]) -> bool {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        present_under(root.path())
    }

    #[test]
    fn a_gpu_is_found_by_driver_or_by_class() {
        let vendor = ("sys/bus/pci/devices/0/vendor", "0x10de\n");
        assert!(!machine_with(&[]));
        assert!(machine_with(&[("dev/nvhost-gpu", "")]));
        assert!(machine_with(&[vendor, ("sys/bus/pci/devices/0/class", "0x030200\n")]));
        assert!(!machine_with(&[vendor, ("sys/bus/pci/devices/0/class", "0x058000\n")]));
    }
}
