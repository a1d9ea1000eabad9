//! The kernels that we build against and boot: Debian's, and a debug one of our own.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use super::debug_kernel;
use crate::apt::Apt;
use crate::tools;

const APPLIANCE_MODULES: [&str; 11] = [
    "*/ext4.ko*",
    "*/jbd2.ko*",
    "*/mbcache.ko*",
    "*/crc*.ko*",
    "*fat.ko*",
    "*/nls_*.ko*",
    "*/nvme*.ko*",
    "*failover.ko*",
    "*/i6300esb.ko*",
    "*/autofs4.ko*",
    "*/overlay.ko*",
];

/// 5.10, 6.1 and 6.12 bracket the versions that Jetsons run.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Kernel {
    #[value(name = "5.10")]
    Debian5_10,
    #[value(name = "6.1")]
    Debian6_1,
    #[value(name = "6.12")]
    Debian6_12,
    /// 6.12 with KASAN, lockdep and DMA debugging; compiled once, in minutes
    Debug,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Architecture {
    Arm64,
    Amd64,
}

/// A kernel in the cache.
pub(crate) struct Installed {
    /// Unique among kernels and architectures.
    pub(super) name: String,
    pub(super) architecture: Architecture,
    folder: PathBuf,
}

impl Kernel {
    pub(super) const STOCK: [Self; 3] = [Self::Debian5_10, Self::Debian6_1, Self::Debian6_12];

    /// Debian's older kernels have no driver for the one IOMMU that works with vfio-user.
    pub(super) fn has_iommu(self) -> bool {
        matches!(self, Self::Debian6_12 | Self::Debug)
    }

    pub(super) fn debian_suite(self) -> &'static str {
        match self {
            Self::Debian5_10 => "bullseye",
            Self::Debian6_1 => "bookworm",
            Self::Debian6_12 | Self::Debug => "bookworm-backports",
        }
    }

    pub(crate) fn fetch(self, shell: &Shell, architecture: Architecture) -> Result<Installed> {
        architecture.require_compiler(shell)?;
        let name = format!("{self}-{}", architecture.debian());
        let recipe =
            [&[self.debian_suite()], self.further_modules(architecture)].concat().join(" ");
        let folder = match self {
            Self::Debug => debug_kernel::build(shell)?,
            _ => tools::cached(shell, &format!("linux-{name}"), &recipe, |folder| {
                eprintln!("Fetching Linux {name}");
                self.unpack(shell, architecture, folder)
            })?,
        };
        Ok(Installed { name, architecture, folder })
    }

    /// What the appliance's guest needs beside virtio, as patterns for tar.
    fn further_modules(self, architecture: Architecture) -> &'static [&'static str] {
        if (self, architecture) == (Self::Debian6_12, Architecture::Arm64) {
            &APPLIANCE_MODULES
        } else {
            &[]
        }
    }

    fn unpack(self, shell: &Shell, architecture: Architecture, folder: &Path) -> Result<()> {
        let debian = architecture.debian();
        let apt = Apt::new(shell, &[self.debian_suite()], debian)?;
        // The names hold an ABI number, which changes with Debian's updates.
        let headers = apt.dependency(&format!("linux-headers-{debian}:{debian}"), "-headers-")?;
        let release = headers.strip_prefix("linux-headers-").context("unexpected package name")?;
        ensure!(release.starts_with(&format!("{self}.")), "Debian has {release}, not {self}");
        let package = format!("{headers}:{debian}");
        let common = apt.dependency(&package, "-common")?;
        let host_tools = apt.dependency(&package, "linux-kbuild-")?;
        apt.unpack(&[&package, &common, &host_tools], folder)?;

        let build = folder.join("usr/src").join(&headers);
        let makefile = shell.read_file(build.join("Makefile"))?;
        let moved = makefile.replace(" /usr/src/", &format!(" {}/usr/src/", folder.display()));
        shell.write_file(build.join("Makefile"), moved)?;
        std::os::unix::fs::symlink(build, folder.join("build"))?;

        if architecture == Architecture::Arm64 {
            let image = apt.download(&format!("linux-image-{release}:arm64"))?;
            let script = r#"dpkg-deb --fsys-tarfile "$0" | tar -x -C "$1" --wildcards \
                --transform 's,.*/vmlinuz.*,Image,;s,.*/,modules/,' '*/vmlinuz-*' '*/virtio*.ko*' "${@:2}"
                find "$1/modules" -name '*.xz' -exec xz -d {} +"#;
            let unpack = cmd!(shell, "bash -eo pipefail -c {script} {image} {folder}");
            unpack.args(self.further_modules(architecture)).quiet().run()?;
        }
        Ok(())
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Architecture {
    fn debian(self) -> &'static str {
        match self {
            Self::Arm64 => "arm64",
            Self::Amd64 => "amd64",
        }
    }

    /// For kbuild. Debian's headers would otherwise ask for the gcc that built their kernel.
    pub(super) fn make_variables(self) -> [&'static str; 3] {
        match self {
            Self::Arm64 => {
                ["ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-", "CC=aarch64-linux-gnu-gcc"]
            }
            Self::Amd64 => ["ARCH=x86", "CROSS_COMPILE=", "CC=gcc"],
        }
    }

    pub(super) fn require_compiler(self, shell: &Shell) -> Result<()> {
        tools::require(shell, "make", "make")?;
        tools::require(shell, "gcc", "gcc libc6-dev")?;
        if self == Self::Arm64 {
            let packages = "gcc-aarch64-linux-gnu libc6-dev-arm64-cross";
            tools::require(shell, "aarch64-linux-gnu-gcc", packages)?;
        }
        Ok(())
    }
}

impl Installed {
    /// What `make -C` takes to build a module.
    pub(crate) fn build_tree(&self) -> PathBuf {
        self.folder.join("build")
    }

    pub(crate) fn image(&self) -> PathBuf {
        self.folder.join("Image")
    }

    /// The virtio drivers that are not built in, and any further modules. It may not exist.
    pub(crate) fn stock_modules(&self) -> PathBuf {
        self.folder.join("modules")
    }

    /// Differs whenever the kernel was fetched or built anew.
    pub(crate) fn identity(&self) -> Result<String> {
        let stamped = self.folder.join(".recipe").metadata()?.modified()?;
        Ok(format!("{} {stamped:?}", self.folder.display()))
    }
}

/// The option that makes `make` use every core.
pub(super) fn parallel() -> String {
    format!("-j{}", std::thread::available_parallelism().map_or(1, usize::from))
}
