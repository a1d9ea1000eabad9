//! The kernels that have faulted or hung, so that no restart loads them again.
//!
//! Each has a note, named by the kernel and by the fingerprint of its text and parameters. The
//! name alone holds the kernel back, so a note that is torn, or is of a later version, still does.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use rdaq_core::{KernelSettings, Timestamp, lock};
use serde::{Deserialize, Serialize};

use crate::source::Source;

const FOLDER: &str = "disabled-kernels";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 4096;

/// What a kernel did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    version: u32,
    /// The kernel's name in the config.
    pub name: String,
    fingerprint: String,
    /// What it did, as a clause that begins with "it".
    pub cause: String,
    time: String,
}

impl Note {
    pub(crate) fn of(source: &Source, cause: String) -> Self {
        let (name, time) = (source.settings.name.clone(), format!("{:.9}", Timestamp::now()));
        Self { version: VERSION, name, fingerprint: source.fingerprint(), cause, time }
    }

    fn file_name(&self) -> String {
        format!("{}.{}.json", self.name, self.fingerprint)
    }
}

/// A note could not be written or removed.
#[derive(Debug, thiserror::Error)]
pub enum QuarantineError {
    /// There is nowhere to keep notes.
    #[error("there is no folder for rdaq's state; name one with http.state_dir")]
    NoFolder,
    /// The disk refused.
    #[error("cannot write in {}: {error}; check its owner and its disk", folder.display())]
    Disk {
        /// The folder of the notes.
        folder: PathBuf,
        /// The system's refusal.
        error: io::Error,
    },
}

/// The notes. The default has none, and nowhere to keep any.
#[derive(Debug, Clone, Default)]
pub struct Quarantine {
    folder: Option<PathBuf>,
    unsaved: Arc<Mutex<Vec<Note>>>,
}

impl Quarantine {
    /// The notes in `state_dir`, and those that an earlier process could not save there.
    pub fn new(state_dir: Option<&Path>, unsaved: Vec<Note>) -> Self {
        Self { folder: state_dir.map(|it| it.join(FOLDER)), unsaved: Arc::new(unsaved.into()) }
    }

    fn in_memory(&self) -> MutexGuard<'_, Vec<Note>> {
        lock(&self.unsaved)
    }

    /// The notes that the next process must be told of.
    pub fn unsaved(&self) -> Vec<Note> {
        self.in_memory().clone()
    }

    /// Whether the kernel would be left out, with its file as that is now.
    pub fn holds(&self, kernel: &KernelSettings) -> bool {
        Source::read(kernel).is_ok_and(|source| self.holding(&source).is_some())
    }

    pub(crate) fn holding(&self, source: &Source) -> Option<Note> {
        let unread = Note::of(source, "it faulted or hung in an earlier run".to_owned());
        let name = unread.file_name();
        if let Some(note) = self.in_memory().iter().find(|note| note.file_name() == name) {
            return Some(note.clone());
        }
        let path = self.folder.as_ref().map(|it| it.join(name)).filter(|path| path.is_file())?;
        Some(read(&path).unwrap_or(unread))
    }

    /// Holds the kernel back from now on; after an error, by memory alone.
    pub fn add(&self, note: &Note) -> Result<(), QuarantineError> {
        // An earlier fault under this name was of a text that is no longer in use.
        let _stale = self.release(&note.name);
        self.in_memory().push(note.clone());
        let folder = self.folder.as_ref().ok_or(QuarantineError::NoFolder)?;
        let saved = write(folder, note);
        saved.map_err(|error| QuarantineError::Disk { folder: folder.clone(), error })?;
        self.in_memory().retain(|it| it != note);
        Ok(())
    }

    /// Lets the kernel of this name be loaded again.
    pub fn release(&self, name: &str) -> Result<(), QuarantineError> {
        self.in_memory().retain(|note| note.name != name);
        let Some(folder) = &self.folder else { return Ok(()) };
        let prefix = format!("{name}.");
        let notes = folder.read_dir().into_iter().flatten().flatten();
        notes
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
            .try_for_each(|entry| std::fs::remove_file(entry.path()))
            .map_err(|error| QuarantineError::Disk { folder: folder.clone(), error })
    }
}

fn read(path: &Path) -> Option<Note> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok().filter(|note: &Note| note.version == VERSION)
}

fn write(folder: &Path, note: &Note) -> io::Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    // The state folder may be made here, and tokens will be kept in it.
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = File::create(folder.join(note.file_name()))?;
    file.write_all(&serde_json::to_vec_pretty(note)?)?;
    file.sync_all()?;
    folder.ancestors().take(2).try_for_each(|it| File::open(it)?.sync_all())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tests::source;

    const TEXT: &str = "#include <rdaq/v1.cuh>\n";
    /// As release 0.1 wrote them. The fingerprint was worked out with Python's xxhash.
    const FROZEN_NAME: &str = "wild.3e981da55e886d62c42f124a080f7bf1.json";
    const FROZEN: &str = r#"{
  "version": 1,
  "name": "wild",
  "fingerprint": "3e981da55e886d62c42f124a080f7bf1",
  "cause": "it hung for 5 s in the block at sample 0",
  "time": "2026-12-29T10:00:00.000000000Z"
}"#;

    fn wild() -> Source {
        source("wild", TEXT, &[("taps", &[1.0, 0.5]), ("gain", &[2.0])])
    }

    #[test]
    fn a_note_of_version_1_holds_its_kernel_back_even_when_torn() {
        let state = tempfile::tempdir().unwrap();
        std::fs::create_dir(state.path().join(FOLDER)).unwrap();
        let cause = |text: &str| {
            std::fs::write(state.path().join(FOLDER).join(FROZEN_NAME), text).unwrap();
            Quarantine::new(Some(state.path()), Vec::new()).holding(&wild()).unwrap().cause
        };
        assert_eq!(cause(FROZEN), "it hung for 5 s in the block at sample 0");
        let later = FROZEN.replace("\"version\": 1", "\"version\": 2");
        for damaged in (0..FROZEN.len()).map(|length| &FROZEN[..length]).chain([later.as_str()]) {
            assert_eq!(cause(damaged), "it faulted or hung in an earlier run");
        }
    }

    #[test]
    fn a_note_lasts_until_the_text_or_a_parameter_changes_or_it_is_released() {
        let state = tempfile::tempdir().unwrap();
        let open = || Quarantine::new(Some(&state.path().join("new")), Vec::new());
        let (note, namesake) = (Note::of(&wild(), "it hung".into()), source("wild-2", TEXT, &[]));
        open().add(&Note::of(&source("wild", "older", &[]), String::new())).unwrap();
        open().add(&Note::of(&namesake, String::new())).unwrap();
        open().add(&note).unwrap();
        assert_eq!(state.path().join("new").join(FOLDER).read_dir().unwrap().count(), 2);

        let reordered = source("wild", TEXT, &[("gain", &[2.0]), ("taps", &[1.0, 0.5])]);
        assert_eq!(open().holding(&reordered), Some(note));
        let retuned = source("wild", TEXT, &[("gain", &[2.0]), ("taps", &[1.0, 0.25])]);
        let mended = Source { text: format!("{TEXT}\n"), ..wild() };
        assert_eq!((open().holding(&retuned), open().holding(&mended)), (None, None));

        open().release("wild").unwrap();
        assert!(open().holding(&wild()).is_none() && open().holding(&namesake).is_some());
    }

    #[test]
    fn a_note_that_cannot_be_saved_is_handed_on() {
        let no_folder = tempfile::NamedTempFile::new().unwrap();
        for state in [Some(no_folder.path()), None] {
            let first = Quarantine::new(state, Vec::new());
            assert!(first.add(&Note::of(&wild(), "it hung".into())).is_err());
            let second = Quarantine::new(state, first.unsaved());
            assert_eq!(second.holding(&wild()).unwrap().cause, "it hung");
            second.release("wild").unwrap();
            assert_eq!(second.holding(&wild()), None);
        }
    }
}
