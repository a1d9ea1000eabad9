//! Every call that changes the disk passes through here, so that a test can fail, shorten, stall
//! or observe any one of them.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::fcntl::{FallocateFlags, FcntlArg, OFlag, fallocate, fcntl};

use crate::StoreError;

/// A kind of storage call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    CreateFolder,
    Open,
    /// Turning on O_DIRECT.
    Direct,
    /// Setting up io_uring.
    Ring,
    /// A write from our own memory.
    Write,
    WriteFromPool,
    Allocate,
    Truncate,
    Sync,
    SyncFolder,
    Rename,
    Remove,
}

/// Stands before each storage call.
pub(crate) trait Faults: Send + Sync {
    /// An error to return instead of making the call, or the most bytes that it may write.
    fn before(&self, call: Call, path: &Path) -> io::Result<usize>;
}

/// The file system.
#[derive(Clone, Default)]
pub(crate) struct Disk(pub(crate) Option<Arc<dyn Faults>>);

impl Disk {
    pub(crate) fn permit(&self, call: Call, path: &Path) -> io::Result<usize> {
        self.0.as_ref().map_or(Ok(usize::MAX), |faults| faults.before(call, path))
    }

    fn call<T>(
        &self,
        call: Call,
        action: &'static str,
        path: &Path,
        make: impl FnOnce() -> io::Result<T>,
    ) -> Result<T, StoreError> {
        self.permit(call, path).and_then(|_| make()).map_err(StoreError::at(action, path))
    }

    pub(crate) fn create_folder(&self, path: &Path) -> Result<(), StoreError> {
        self.call(Call::CreateFolder, "create", path, || fs::create_dir_all(path))
    }

    /// Fails if the file exists.
    pub(crate) fn create(&self, path: PathBuf) -> Result<DiskFile, StoreError> {
        self.open_with("create", path, File::options().create_new(true))
    }

    /// Fails unless the file exists.
    pub(crate) fn open(&self, path: PathBuf) -> Result<DiskFile, StoreError> {
        self.open_with("open", path, &mut File::options())
    }

    /// Keeps what the file holds, and so its disk space.
    pub(crate) fn open_or_create(&self, path: PathBuf) -> Result<DiskFile, StoreError> {
        self.open_with("create", path, File::options().create(true))
    }

    fn open_with(
        &self,
        action: &'static str,
        path: PathBuf,
        options: &mut OpenOptions,
    ) -> Result<DiskFile, StoreError> {
        // We never make links, so one in our place leads to somebody else's file.
        let flags = OFlag::O_NOFOLLOW.bits();
        let options = options.read(true).write(true).custom_flags(flags);
        let file = self.call(Call::Open, action, &path, || options.open(&path))?;
        Ok(DiskFile { file, path, disk: self.clone() })
    }

    pub(crate) fn sync_folder(&self, path: &Path) -> Result<(), StoreError> {
        self.call(Call::SyncFolder, "sync", path, || match File::open(path)?.sync_all() {
            // Some network and FUSE file systems cannot sync a folder.
            Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(()),
            other => other,
        })
    }

    pub(crate) fn rename(&self, from: &Path, to: &Path) -> Result<(), StoreError> {
        self.call(Call::Rename, "replace", to, || fs::rename(from, to))
    }

    /// Succeeds if the file is already gone.
    pub(crate) fn remove(&self, path: &Path) -> Result<(), StoreError> {
        self.call(Call::Remove, "remove", path, || match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other,
        })
    }
}

/// An open file that knows its name, for messages.
pub(crate) struct DiskFile {
    pub(crate) file: File,
    pub(crate) path: PathBuf,
    pub(crate) disk: Disk,
}

impl DiskFile {
    pub(crate) fn set_direct(&self) -> io::Result<()> {
        self.disk.permit(Call::Direct, &self.path)?;
        fcntl(&self.file, FcntlArg::F_SETFL(OFlag::O_DIRECT))?;
        Ok(())
    }

    pub(crate) fn write(&self, mut bytes: &[u8], mut offset: u64) -> Result<(), StoreError> {
        while !bytes.is_empty() {
            let permit = self.disk.permit(Call::Write, &self.path);
            let wrote = permit.and_then(|most| {
                let part = &bytes[..most.clamp(1, bytes.len())];
                self.file.write_all_at(part, offset).map(|()| part.len())
            });
            let wrote = wrote.map_err(StoreError::at("write", &self.path))?;
            bytes = &bytes[wrote..];
            offset += wrote as u64;
        }
        Ok(())
    }

    /// Lengthens the file too: ext4 runs direct writes that lengthen it one at a time.
    pub(crate) fn allocate(&self, offset: u64, bytes: u64) -> Result<(), StoreError> {
        self.disk.call(Call::Allocate, "reserve space for", &self.path, || {
            Ok(fallocate(&self.file, FallocateFlags::empty(), offset as _, bytes as _)?)
        })
    }

    /// Never lengthens the file, since that would add zeros.
    pub(crate) fn truncate(&self, bytes: u64) -> Result<(), StoreError> {
        let bytes = bytes.min(self.len()?);
        self.disk.call(Call::Truncate, "trim", &self.path, || self.file.set_len(bytes))
    }

    pub(crate) fn sync(&self) -> Result<(), StoreError> {
        self.disk.call(Call::Sync, "sync", &self.path, || self.file.sync_data())
    }

    pub(crate) fn len(&self) -> Result<u64, StoreError> {
        Ok(self.file.metadata().map_err(StoreError::at("examine", &self.path))?.len())
    }

    /// Whether its name still leads to it. Writes to a deleted file succeed.
    pub(crate) fn is_in_place(&self) -> bool {
        let identity = |it: io::Result<fs::Metadata>| it.map(|it| (it.dev(), it.ino())).ok();
        let named = identity(fs::metadata(&self.path));
        named.is_some() && named == identity(self.file.metadata())
    }
}
