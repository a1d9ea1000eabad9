//! Replaces a config file in one step, so that a crash or a power cut leaves the old one or the
//! new. The work that can fail is done first, in a draft, before the settings are tried.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use rdaq_core::lock;
use tempfile::NamedTempFile;

use crate::text;

const DRAFT_PREFIX: &str = ".rdaq-draft-";
const DRAFT_RANDOM_CHARACTERS: usize = 8;

/// A config that could not be saved. The message names the file, the cause and the cure.
#[derive(Debug, thiserror::Error)]
#[error("cannot save the settings to {}: {cause}", path.display())]
pub struct SaveError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("it has been changed or removed since rdaq read it; reload it first")]
    Changed,
    #[error("the file is read-only; let this user write to it, or edit it by hand")]
    ReadOnlyFile,
    #[error("its folder is read-only; let this user write to {}", .0.display())]
    ReadOnlyFolder(PathBuf),
    #[error("its file system is read-only; keep the config on one that can be written")]
    ReadOnlyFileSystem,
    #[error("the disk is full; free some space")]
    Full,
    #[error("the file is a mount point, which cannot be replaced; mount its folder instead")]
    Mounted,
    #[error("it was replaced, but may not survive a power cut: {0}; check the disk")]
    NotFlushed(io::Error),
    #[error("{0}; check the file, its folder and the disk")]
    Other(io::Error),
}

impl SaveError {
    /// Whether the cause is that somebody else has changed the file.
    pub fn is_changed_on_disk(&self) -> bool {
        matches!(self.cause, Cause::Changed)
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::ReadOnlyFilesystem => Self::ReadOnlyFileSystem,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            ErrorKind::ResourceBusy => Self::Mounted,
            _ => Self::Other(error),
        }
    }
}

/// A config's file, and what rdaq last read from it or wrote to it.
#[derive(Debug)]
pub(crate) struct Stored {
    path: PathBuf,
    known: Mutex<Vec<u8>>,
}

impl Stored {
    pub(crate) fn new(path: &Path, bytes: Vec<u8>) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self { path, known: Mutex::new(bytes) }
    }

    pub(crate) fn known(&self) -> MutexGuard<'_, Vec<u8>> {
        lock(&self.known)
    }

    pub(crate) fn has_changed(&self) -> bool {
        !self.holds(&self.known())
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        text::read_bytes(&self.path).is_ok_and(|now| now == bytes)
    }
}

/// A config that is on the disk under a temporary name. Dropping it removes that file.
#[derive(Debug)]
#[must_use = "nothing is saved until `commit`"]
pub struct Draft(Option<Pending>);

#[derive(Debug)]
struct Pending {
    stored: Arc<Stored>,
    /// The file itself, where the config's path is a symbolic link.
    target: PathBuf,
    folder: File,
    replaces: Vec<u8>,
    bytes: Vec<u8>,
    file: NamedTempFile,
    backup: Option<NamedTempFile>,
}

impl Draft {
    pub(crate) fn nothing() -> Self {
        Self(None)
    }

    pub(crate) fn new(
        stored: &Arc<Stored>,
        bytes: Vec<u8>,
        back_up: bool,
    ) -> Result<Self, SaveError> {
        let pending = Pending::new(stored, bytes, back_up);
        Ok(Self(Some(pending.map_err(|cause| SaveError { path: stored.path.clone(), cause })?)))
    }

    /// Puts it in the config's place, unless that has been changed since the draft was made.
    pub fn commit(self) -> Result<(), SaveError> {
        let Some(pending) = self.0 else { return Ok(()) };
        let path = pending.stored.path.clone();
        pending.commit().map_err(|cause| SaveError { path, cause })
    }
}

impl Pending {
    fn new(stored: &Arc<Stored>, bytes: Vec<u8>, back_up: bool) -> Result<Self, Cause> {
        let replaces = stored.known().clone();
        if !stored.holds(&replaces) {
            return Err(Cause::Changed);
        }
        let target = fs::canonicalize(&stored.path)?;
        let folder = target.parent().unwrap_or(Path::new("/"));
        let old = writable(&target)?;
        remove_stale_drafts(folder);
        let file = write_draft(folder, &bytes, &old)?;
        let backup = back_up.then(|| write_draft(folder, &replaces, &old)).transpose()?;
        let folder = File::open(folder)?;
        Ok(Self { stored: Arc::clone(stored), target, folder, replaces, bytes, file, backup })
    }

    fn commit(self) -> Result<(), Cause> {
        let mut known = self.stored.known();
        if !self.stored.holds(&self.replaces) {
            return Err(Cause::Changed);
        }
        if let Some(backup) = self.backup {
            keep_as_backup(backup, &self.target)?;
        }
        self.file.persist(&self.target).map_err(|failure| failure.error)?;
        *known = self.bytes;
        match self.folder.sync_all() {
            // Some file systems have no way to flush a folder.
            Err(error) if error.kind() != ErrorKind::InvalidInput => Err(Cause::NotFlushed(error)),
            _ => Ok(()),
        }
    }
}

/// A rename would replace a read-only file, but its owner made it so to keep it as it is.
fn writable(target: &Path) -> Result<Metadata, Cause> {
    let metadata = match File::options().write(true).open(target) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(Cause::ReadOnlyFile),
        file => Ok(file?.metadata()?),
    }?;
    if metadata.permissions().readonly() { Err(Cause::ReadOnlyFile) } else { Ok(metadata) }
}

fn write_draft(folder: &Path, bytes: &[u8], like: &Metadata) -> Result<NamedTempFile, Cause> {
    let mut name = tempfile::Builder::new();
    let mut draft =
        match name.prefix(DRAFT_PREFIX).rand_bytes(DRAFT_RANDOM_CHARACTERS).tempfile_in(folder) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(Cause::ReadOnlyFolder(folder.to_owned()));
            }
            draft => draft?,
        };
    let file = draft.as_file_mut();
    // The lock tells a live draft from one that a crash left. Not every file system has locks,
    // only root may give a file away, and FAT has neither owners nor modes.
    let _ = file.try_lock();
    let _ = fchown(&*file, Some(like.uid()), Some(like.gid()))
        .or_else(|_| fchown(&*file, None, Some(like.gid())));
    if file.metadata()?.permissions() != like.permissions() {
        file.set_permissions(like.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    Ok(draft)
}

fn remove_stale_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(DRAFT_PREFIX));
        let is_stale = random.is_some_and(|it| it.len() == DRAFT_RANDOM_CHARACTERS)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
        if is_stale {
            // One that cannot be removed is no reason not to save.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Names it `TARGET.bak`, or `TARGET.bak2` and so on, since an earlier one may be the owner's.
fn keep_as_backup(mut backup: NamedTempFile, target: &Path) -> io::Result<()> {
    for count in 1u32.. {
        let mut name = target.as_os_str().to_owned();
        name.push(if count == 1 { ".bak".to_owned() } else { format!(".bak{count}") });
        match backup.persist_noclobber(name) {
            Ok(_) => break,
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {
                backup = failure.file
            }
            Err(failure) => return Err(failure.error),
        }
    }
    Ok(())
}
