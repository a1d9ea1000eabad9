//! A QEMU new enough for vfio-user. It needs a newer libc than Debian 12's, so it brings its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::child;
use crate::apt::Apt;
use crate::tools;

const OLDEST_VERSION: (u32, u32) = (10, 1);

pub(crate) struct Qemu {
    root: PathBuf,
}

impl Qemu {
    pub(crate) fn fetch(shell: &Shell) -> Result<Self> {
        let root = tools::cached(shell, "qemu", "qemu-system-arm trixie-backports", |root| {
            eprintln!("Fetching QEMU");
            let apt = Apt::new(shell, &["trixie-backports", "trixie"], "amd64")?;
            apt.unpack_with_dependencies(&["qemu-system-arm"], root)?;
            for unused in ["usr/share/doc", "usr/share/locale", "usr/bin/qemu-system-arm"] {
                shell.remove_path(root.join(unused))?;
            }
            Self { root: root.to_owned() }.check()
        })?;
        Ok(Self { root })
    }

    /// An arm64 machine with no devices, whose console is the standard output. It ends at a reset.
    pub(crate) fn machine(&self, cpus: u32, memory: &str, qmp_socket: &Path) -> Command {
        let mut qemu = self.command();
        // TCG, since the guest is arm64. The cards reach its memory only if that is shared.
        qemu.args(["-machine", "virt,gic-version=3,memory-backend=ram", "-accel", "tcg"]);
        qemu.args(["-cpu", "cortex-a76", "-smp", &cpus.to_string(), "-m", memory]);
        qemu.args(["-object", &format!("memory-backend-memfd,id=ram,size={memory},share=on")]);
        qemu.args(["-nodefaults", "-no-user-config", "-no-reboot"]);
        qemu.args(["-nic", "none", "-display", "none", "-serial", "stdio"]);
        qemu.args(["-qmp", &format!("unix:{},server=on,wait=off", qmp_socket.display())]);
        qemu
    }

    /// The arguments that offer a raw image to a device as `name`.
    pub(crate) fn drive(name: &str, image: &Path, options: &str) -> [String; 2] {
        let file = image.to_string_lossy().replace(',', ",,");
        ["-drive".into(), format!("if=none,id={name},format=raw,cache=unsafe{options},file={file}")]
    }

    fn command(&self) -> Command {
        let libraries = self.root.join("usr/lib/x86_64-linux-gnu");
        let mut command = child::command(&libraries.join("ld-linux-x86-64.so.2"));
        command.env("QEMU_MODULE_DIR", libraries.join("qemu"));
        command.arg("--library-path").arg(&libraries);
        command.arg(self.root.join("usr/bin/qemu-system-aarch64"));
        command.arg("-L").arg(self.root.join("usr/share/qemu"));
        command
    }

    /// Backports move on, so ask for what we need rather than for one version.
    fn check(&self) -> Result<()> {
        let ask = |arguments: &[&str]| -> Result<String> {
            let output = self.command().args(arguments).output()?;
            let complaint = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "QEMU does not start: {complaint}");
            Ok(String::from_utf8(output.stdout)?)
        };
        let banner = ask(&["--version"])?;
        let mut numbers = banner.split([' ', '.']).filter_map(|word| word.parse().ok());
        let version = numbers.next().zip(numbers.next()).context("QEMU names no version")?;
        ensure!(version >= OLDEST_VERSION, "need QEMU {OLDEST_VERSION:?} or later, not {banner}");
        let devices = ask(&["-device", "help"])?;
        ensure!(devices.contains("\"vfio-user-pci\""), "this QEMU has no vfio-user-pci device");
        Ok(())
    }
}
