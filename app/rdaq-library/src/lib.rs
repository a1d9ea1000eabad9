//! The folder of recordings: list, preview, download, keep and delete.
//!
//! The files are the only record, so recordings can be copied in and removed by hand. Others may
//! write to the folder, so nothing in it is trusted: no link is followed and no pipe is opened.
//! Every call may wait for the disk. `docs/library.md` has the rules.

mod catalog;
mod delete;
mod download;
mod error;
mod files;
mod marks;
mod name;
mod preview;
mod source;
mod summary;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use catalog::Catalog;
pub use catalog::RecordingList;
pub use download::{Download, Part, Selection};
pub use error::LibraryError;
use files::Files;
use marks::Marks;
pub use marks::{MAX_NOTE_CHARS, RecordingChange};
pub use preview::{PreviewRow, RecordingPreview};
use rdaq_core::lock;
use summary::Facts;
pub use summary::{RecordingCapture, RecordingDetails, RecordingState, RecordingSummary};

/// Held while marking or deleting, so that nothing is deleted once it has been marked. A folder may
/// have several libraries, so all share it.
static CHANGING: Mutex<()> = Mutex::new(());

/// One folder of recordings, which need not exist yet.
pub struct Library {
    dir: PathBuf,
    in_use: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    catalog: Catalog,
}

impl Library {
    /// `in_use` says whether this process needs the recording that has this metadata file.
    pub fn new(dir: PathBuf, in_use: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        let dir = if dir.as_os_str().is_empty() { ".".into() } else { dir };
        Self { dir, in_use: Box::new(in_use), catalog: Catalog::default() }
    }

    /// The file by which a reader opens the recording called `name`, if that can be read and
    /// leads nowhere outside the folder.
    pub fn meta_path(&self, name: &str) -> Result<PathBuf, LibraryError> {
        Ok(Files::named(&self.dir, name)?.open()?.metadata.path)
    }

    /// Up to `limit` of the recordings whose name or note holds every word of `search`, in any
    /// letter case: the newest, after the first `offset`.
    pub fn list(
        &self,
        search: &str,
        offset: usize,
        limit: usize,
    ) -> Result<RecordingList, LibraryError> {
        let all = self.catalog.list(&self.dir, search, |files| self.is_held(files))?;
        Ok(RecordingList {
            total: all.len(),
            total_bytes: all.iter().map(|it| it.bytes).fold(0, u64::saturating_add),
            recordings: all.into_iter().skip(offset).take(limit).collect(),
        })
    }

    /// One recording, with its captures.
    pub fn details(&self, name: &str) -> Result<RecordingDetails, LibraryError> {
        let files = Files::named(&self.dir, name)?;
        let opened = files.open();
        Ok(RecordingDetails {
            summary: Facts::new(&files, &opened).now(|| self.is_held(&files)),
            captures: opened.as_ref().map(summary::captures).unwrap_or_default(),
        })
    }

    /// A spectrum and a waterfall of one channel. The work does not grow with the samples.
    pub fn preview(&self, name: &str, channel: usize) -> Result<RecordingPreview, LibraryError> {
        preview::preview(Files::named(&self.dir, name)?.open()?, channel)
    }

    /// Opens a recording, or part of one, to be sent.
    pub fn download(
        &self,
        name: &str,
        part: Part,
        selection: Selection,
    ) -> Result<Download, LibraryError> {
        download::prepare(&Files::named(&self.dir, name)?, part, selection)
    }

    /// Sets whether a recording is kept, or its note, and returns once that is on the disk.
    pub fn change(
        &self,
        name: &str,
        change: RecordingChange,
    ) -> Result<RecordingSummary, LibraryError> {
        let _changing = lock(&CHANGING);
        let files = Files::named(&self.dir, name)?;
        Marks::change(&files, change)?;
        self.catalog.forget(&files);
        let opened = files.open();
        self.catalog.note_dataset(&files, &opened);
        Ok(Facts::new(&files, &opened).now(|| self.is_held(&files)))
    }

    /// Removes all of a recording's files, unless it is kept or in use.
    pub fn delete(&self, name: &str) -> Result<(), LibraryError> {
        let _changing = lock(&CHANGING);
        delete::delete(&self.deletable(name)?)
    }

    /// Does the same at a cost that does not grow with the folder, and without waiting for the
    /// disk. Of kept recordings that need its samples, it knows those listed or marked here.
    pub fn evict(&self, name: &str) -> Result<(), LibraryError> {
        let _changing = lock(&CHANGING);
        delete::evict(&self.deletable(name)?, |dataset| self.catalog.users_of(dataset))
    }

    fn deletable(&self, name: &str) -> Result<Files<'_>, LibraryError> {
        let files = Files::named(&self.dir, name)?;
        if Marks::read(&files).keep {
            return Err(LibraryError::Kept(files.name));
        }
        if (self.in_use)(&files.head_path()) {
            return Err(LibraryError::InUse(files.name));
        }
        Ok(files)
    }

    fn is_held(&self, files: &Files<'_>) -> bool {
        files.is_locked() || (self.in_use)(&files.head_path())
    }
}
