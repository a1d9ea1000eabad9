//! Stands in for Yocto's base system: Debian's arm64 packages, unpacked with none of their scripts.
//!
//! They lie on a disk of their own. A slot gets copies of their small files and links to the large
//! ones, so that an emulated CPU can write it in seconds.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};
use xshell::{Shell, cmd};

use super::{STAND_INS, disks};
use crate::apt::Apt;
use crate::{files, tools};

/// Where the guest's `init` mounts the disk.
const MOUNT_POINT: &str = "usr/base";
const LIBRARIES: &str = "usr/lib/aarch64-linux-gnu";
const MERGED: [&str; 3] = ["bin", "lib", "sbin"];
const FOLDERS: &str =
    "boot/efi dev home media proc root run sys tmp var/cache/private var/lib var/volatile";
const WANTED: &str = "usr/lib/systemd/system/sysinit.target.wants";
const LARGEST_COPY: u64 = 32 << 10;
/// Left out of Debian's own services, since setting it up adds seconds to each emulated boot.
const SANDBOXING: [&str; 8] = [
    "DeviceAllow",
    "IPAddress",
    "Lock",
    "MemoryDeny",
    "Private",
    "Protect",
    "Restrict",
    "SystemCall",
];

/// `base.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plan {
    debian: Vec<String>,
    always: Part,
    package: BTreeMap<String, Part>,
}

/// What stands in for one of upstream's packages.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Part {
    /// Debian's files and folders; a name may end in `*`.
    take: Vec<String>,
    /// Paths in the slot, each with its file in `images/tests`.
    copy: BTreeMap<String, String>,
    link: BTreeMap<String, String>,
    enable: Vec<String>,
}

pub(super) struct Base {
    plan: Plan,
    folder: PathBuf,
}

impl Base {
    pub(super) fn fetch(shell: &Shell) -> Result<Self> {
        let plan: Plan = toml::from_str(&shell.read_file(format!("{STAND_INS}/base.toml"))?)?;
        let packages: Vec<_> = plan.debian.iter().map(String::as_str).collect();
        let folder = tools::cached(shell, "appliance-base", &packages.join(" "), |folder| {
            eprintln!("Fetching the guest's base system");
            let tree = folder.join("tree");
            let apt = Apt::new(shell, &["bookworm-backports", "bookworm"], "arm64")?;
            apt.native("arm64").unpack_with_dependencies(&packages, &tree)?;
            for unmerged in MERGED.map(|it| tree.join(it)) {
                cmd!(shell, "cp -al --remove-destination {unmerged} {tree}/usr").quiet().run()?;
                shell.remove_path(&unmerged)?;
                symlink(Path::new("usr").join(files::name(&unmerged)), &unmerged)?;
            }
            for unused in ["doc", "locale", "man", "perl"] {
                shell.remove_path(tree.join("usr/share").join(unused))?;
            }
            shell.create_dir(tree.join("mnt"))?;
            disks::ext4(shell, &folder.join("disk"), 400 << 20, Some(&tree), &[])
        })?;
        Ok(Self { plan, folder })
    }

    pub(super) fn disk(&self) -> PathBuf {
        self.folder.join("disk")
    }

    /// Fills `root` with the stand-ins for `packages` alone, so that one which no recipe asks for
    /// is missed here too.
    pub(super) fn install(&self, shell: &Shell, packages: &[String], root: &Path) -> Result<()> {
        let named = packages.iter().filter_map(|name| self.plan.package.get(name));
        let parts: Vec<_> = [&self.plan.always].into_iter().chain(named).collect();
        for folder in FOLDERS.split_whitespace().chain([MOUNT_POINT]) {
            shell.create_dir(root.join(folder))?;
        }
        for merged in MERGED {
            symlink(Path::new("usr").join(merged), root.join(merged))?;
        }
        link(shell, &format!("/{MOUNT_POINT}/{LIBRARIES}"), &root.join(LIBRARIES))?;
        for part in &parts {
            part.take.iter().try_for_each(|pattern| self.take(shell, pattern, root))?;
            for (path, source) in &part.copy {
                let (source, path) = (Path::new(STAND_INS).join(source), root.join(path));
                cmd!(shell, "install -D -m 755 {source} {path}").quiet().run()?;
            }
            part.link.iter().try_for_each(|(path, to)| link(shell, to, &root.join(path)))?;
        }
        cmd!(shell, "cp -R {STAND_INS}/base/. {root}").quiet().run()?;

        let busybox = self.folder.join("tree/usr/bin/busybox");
        let libraries = self.folder.join("tree").join(LIBRARIES);
        let loader = libraries.join("ld-linux-aarch64.so.1");
        let list = cmd!(shell, "qemu-aarch64-static {loader} --library-path {libraries} {busybox}");
        for applet in list.arg("--list").read()?.lines() {
            let is_taken = |folder| root.join(folder).join(applet).symlink_metadata().is_ok();
            if !is_taken("usr/bin") && !is_taken("usr/sbin") {
                symlink("busybox", root.join("usr/bin").join(applet))?;
            }
        }
        for unit in parts.iter().flat_map(|part| &part.enable) {
            // All are wanted early; their own order holds them back as far as they need.
            link(shell, &format!("../{unit}"), &root.join(WANTED).join(unit))?;
        }
        Ok(())
    }

    fn take(&self, shell: &Shell, pattern: &str, root: &Path) -> Result<()> {
        let tree = self.folder.join("tree");
        let mut tops = vec![tree.join(pattern)];
        if let Some((folder, start)) = pattern.strip_suffix('*').and_then(|it| it.rsplit_once('/'))
        {
            tops = files::entries(shell, tree.join(folder))?;
            tops.retain(|it| files::name(it).starts_with(start));
        }
        if tops.first().is_none_or(|it| it.symlink_metadata().is_err()) {
            bail!("base.toml names {pattern}, which Debian's packages do not have");
        }
        // Only the plan enables units.
        let is_kept = |entry: &DirEntry| !files::has_extension(entry.path(), "wants");
        let walk =
            |top| WalkDir::new(top).follow_root_links(false).into_iter().filter_entry(is_kept);
        for entry in tops.iter().flat_map(walk) {
            let entry = entry?;
            let path = entry.path().strip_prefix(&tree)?;
            let (about, copy) = (entry.metadata()?, root.join(path));
            if about.is_symlink() {
                link(shell, &entry.path().read_link()?.to_string_lossy(), &copy)?;
            } else if about.is_file() && about.len() > LARGEST_COPY {
                link(shell, &format!("/{MOUNT_POINT}/{}", path.display()), &copy)?;
            } else if files::has_extension(path, "service") {
                let unit = shell.read_file(entry.path())?;
                let is_kept = |line: &&str| !SANDBOXING.iter().any(|key| line.starts_with(key));
                shell.write_file(
                    copy,
                    unit.split_inclusive('\n').filter(is_kept).collect::<String>(),
                )?;
            } else if about.is_file() {
                shell.create_dir(copy.parent().context("no folder")?)?;
                shell.copy_file(entry.path(), copy)?;
            }
        }
        Ok(())
    }
}

fn link(shell: &Shell, target: &str, path: &Path) -> Result<()> {
    shell.create_dir(path.parent().context("no folder")?)?;
    if path.symlink_metadata().is_ok() {
        std::fs::remove_file(path)?;
    }
    Ok(symlink(target, path)?)
}
