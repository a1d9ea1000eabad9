//! The drives that this process has written to. Beneath a missing mount point lies the system's
//! own disk, so one that has gone is remembered by every writer, and from run to run.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::lock;

/// Each folder, and where its drive was mounted.
static MOUNTS: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

/// Notes the drive that holds `dir`.
pub fn remember(dir: &Path) {
    if let (Ok(whole), Some(mount)) = (std::path::absolute(dir), mount_point(dir)) {
        lock(&MOUNTS).insert(whole, mount);
    }
}

/// The mount point of a drive that held `dir`, or would have, and is no longer there.
pub fn missing_under(dir: &Path) -> Option<PathBuf> {
    let dir = std::path::absolute(dir).ok()?;
    // Copied, so that a drive that hangs holds up no other drive's writer.
    let known = lock(&MOUNTS).clone();
    let above =
        known.into_iter().filter(|(held, mount)| dir.starts_with(held) || dir.starts_with(mount));
    // A link or a new mount may since have put the folder on another drive.
    let is_bare = |mount: &PathBuf| {
        let beneath = landing_place(mount);
        beneath.as_ref() != Some(mount) && beneath == landing_place(&dir)
    };
    above.map(|(_, mount)| mount).find(is_bare)
}

/// The mount point of the drive that holds `path`, or would if it were created.
fn landing_place(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(mount_point)
}

/// The highest folder above `path` that is on the same device.
fn mount_point(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    let device = path.metadata().ok()?.dev();
    let is_on_it = |folder: &&Path| folder.metadata().is_ok_and(|it| it.dev() == device);
    path.ancestors().take_while(is_on_it).last().map(Path::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_that_has_gone_is_missed_by_every_folder_on_it_and_by_no_other() {
        let place = Path::new(env!("CARGO_MANIFEST_DIR"));
        let (former_mount, linked) = (place.join("src"), place.join("linked"));
        for held in [linked.clone(), "/proc/self".into()] {
            MOUNTS.lock().unwrap().insert(held, former_mount.clone());
        }
        for dir in [former_mount.join("history"), linked.join("history")] {
            assert_eq!(missing_under(&dir).as_ref(), Some(&former_mount));
        }
        assert_eq!(missing_under(&place.join("other")), None);
        assert_eq!(missing_under(Path::new("/proc/self")), None, "it is on another drive now");
    }
}
