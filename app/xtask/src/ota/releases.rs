//! The releases that the scenarios install: good ones, bad ones, and ones that must be refused.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::{bundle, disks};

const MANIFEST: &str = "usr/lib/rdaq/release.json";
const UNITS: &str = "etc/systemd/system";
/// The image gives a release seven minutes and three boots to be well for a minute. A good release
/// is asked for less and a bad one is given less, so that a slow machine changes no verdict.
const EASY_TRIAL: &str = "Environment=RDAQ_TRIAL_SETTLE_S=8";
const HARD_TRIAL: &str = "Environment=RDAQ_TRIAL_DEADLINE_S=30 RDAQ_TRIAL_BOOTS=1";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Release {
    Flashed = 1,
    Good,
    Better,
    /// With newer boot firmware.
    Capsule,
    /// rdaq is killed soon after each start.
    Crashing,
    /// rdaq freezes soon after it starts.
    Hanging,
    /// Its driver is missing.
    Cardless,
    /// Its updater is missing.
    Helpless,
    Unmountable,
}

pub(super) struct Releases {
    folder: PathBuf,
    /// That of `Flashed`.
    manifest: Value,
}

impl Releases {
    /// Makes `Flashed`, `Good`, its spoilt copies, and the `further` ones.
    pub(super) fn make(
        shell: &Shell,
        tree: &Path,
        keys: &Path,
        folder: &Path,
        further: &[Release],
    ) -> Result<Self> {
        let manifest = serde_json::from_str(&shell.read_file(tree.join(MANIFEST))?)?;
        let releases = Self { folder: folder.to_owned(), manifest };
        for &release in [Release::Flashed, Release::Good].iter().chain(further) {
            if !releases.image(release).exists() {
                releases.make_image(shell, tree, release)?;
                let image = releases.image(release).with_extension("zst");
                let packed = bundle::pack(shell, &releases.manifest(release), &image, keys)?;
                shell.write_file(releases.bundle(&release.name()), packed)?;
            }
        }
        releases.spoil(shell, keys)?;
        Ok(releases)
    }

    pub(super) fn version(&self, release: Release) -> String {
        self.with_build(release as u32)
    }

    pub(super) fn firmware(&self, release: Release) -> String {
        let flashed = self.manifest["firmware"].as_str().unwrap_or_default();
        let major = flashed.split('.').next().unwrap_or_default();
        if release == Release::Capsule { format!("{major}.99.0") } else { flashed.to_owned() }
    }

    pub(super) fn image(&self, release: Release) -> PathBuf {
        self.folder.join(release.name()).with_extension("ext4")
    }

    pub(super) fn bundles(&self) -> PathBuf {
        self.folder.join("bundles")
    }

    pub(super) fn bundle(&self, name: &str) -> PathBuf {
        self.bundles().join(name).with_extension("swu")
    }

    fn with_build(&self, build: u32) -> String {
        let flashed = self.manifest["version"].as_str().unwrap_or_default();
        format!("{}.{build}", flashed.rsplit_once('.').unwrap_or_default().0)
    }

    fn manifest(&self, release: Release) -> Value {
        let mut manifest = self.manifest.clone();
        manifest["version"] = self.version(release).into();
        manifest["firmware"] = self.firmware(release).into();
        manifest
    }

    fn make_image(&self, shell: &Shell, tree: &Path, release: Release) -> Result<()> {
        let (root, image) = (self.folder.join(release.name()), self.image(release));
        cmd!(shell, "cp -a {tree} {root}").quiet().run()?;
        if release != Release::Flashed {
            shell.write_file(root.join(MANIFEST), self.manifest(release).to_string())?;
        }
        // This moves every other file, so that a half-written slot holds neither release.
        shell.write_file(root.join(".shift"), vec![1; (release as usize) << 16])?;
        let drop_in = |unit: &str, name: &str, line: &str| {
            let file = root.join(UNITS).join(format!("{unit}.service.d/{name}.conf"));
            shell.write_file(file, format!("[Service]\n{line}\n"))
        };
        let signal = |name| format!("ExecStartPost=sh -c '(sleep 3; kill -{name} $MAINPID) &'");
        match release {
            Release::Crashing => drop_in("rdaq", "fault", &signal("ABRT"))?,
            Release::Hanging => drop_in("rdaq", "fault", &signal("STOP"))?,
            Release::Cardless => cmd!(shell, "find {root} -name rdaq.ko -delete").quiet().run()?,
            Release::Helpless => shell.remove_path(root.join("usr/sbin/rdaq-updater"))?,
            _ => {}
        }
        let is_bad = matches!(release, Release::Crashing | Release::Hanging | Release::Cardless);
        for unit in ["rdaq-updater", "rdaq-update-boot"] {
            drop_in(unit, "trial", if is_bad { HARD_TRIAL } else { EASY_TRIAL })?;
        }
        disks::ext4(shell, &image, disks::SLOT_BYTES, Some(&root), &[])?;
        if release == Release::Unmountable {
            // A feature that no kernel knows.
            let feature = "feature FEATURE_I31";
            cmd!(shell, "debugfs -w -R {feature} {image}").output()?;
        }
        shell.remove_path(root)?;
        let compressed = image.with_extension("zst");
        Ok(cmd!(shell, "zstd -q -1 {image} -o {compressed}").quiet().run()?)
    }

    /// Each of these differs from a bundle that installs in just one way.
    fn spoil(&self, shell: &Shell, keys: &Path) -> Result<()> {
        let image = self.image(Release::Good).with_extension("zst");
        let newest = self.manifest(Release::Unmountable);
        let logic = newest["gateware"][0].as_u64().context("release.json names no gateware")?;
        for (name, key, value) in [
            ("wrong-board", "board", json!("jetson-agx-xavier-devkit")),
            ("older", "version", json!(self.with_build(0))),
            ("gateware", "gateware", json!([logic + 1])),
        ] {
            let mut manifest = newest.clone();
            manifest[key] = value;
            shell.write_file(self.bundle(name), bundle::pack(shell, &manifest, &image, keys)?)?;
        }
        let strangers = self.folder.join("strangers-keys");
        crate::image::keys::make(shell, &strangers, crate::image::keys::Purpose::Production)?;
        let foreign = bundle::pack(shell, &newest, &image, &strangers)?;
        shell.write_file(self.bundle("wrong-key"), foreign)?;

        let mut whole = bundle::pack(shell, &newest, &image, keys)?;
        shell.write_file(self.bundle("truncated"), &whole[..whole.len() / 2])?;
        bundle::alter(&mut whole)?;
        Ok(shell.write_file(self.bundle("altered"), whole)?)
    }
}

impl Release {
    pub(super) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
