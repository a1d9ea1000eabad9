//! Streaming readers of SigMF, WAV and raw sample files.

mod info;

use std::path::{Path, PathBuf};

pub use info::{Container, FileInfo, Overrides, Piece};

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: this kind of file cannot be read", .0.display())]
pub struct FileError(PathBuf);

/// An open file and a position in its stream.
#[derive(Debug)]
pub struct Reader(FileInfo);

impl Reader {
    /// Opens the file and reads its description.
    pub fn open(path: &Path, _overrides: &Overrides) -> Result<Self, FileError> {
        Err(FileError(path.to_owned()))
    }

    /// What the file holds.
    pub fn info(&self) -> &FileInfo {
        &self.0
    }

    /// Fills `buffer` with whole samples, or reports a gap or the end.
    pub fn next(&mut self, _buffer: &mut [u8]) -> Result<Piece, FileError> {
        Ok(Piece::End)
    }

    /// Goes back to the first piece.
    pub fn rewind(&mut self) {}
}

/// What a strict look at a SigMF recording found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SigmfCheck {
    /// Samples stored, counting one channel.
    pub samples: u64,
    /// What breaks the specification or shows damage.
    pub faults: Vec<String>,
    /// What is legal but suspect.
    pub warnings: Vec<String>,
    /// Whether the data matches `core:sha512`; `None` when no hash is stored.
    pub sha512: Option<bool>,
}

/// Checks a SigMF recording. `progress` gets the bytes hashed and their total.
pub fn check_sigmf(
    path: &Path,
    _progress: &mut dyn FnMut(u64, u64),
) -> Result<SigmfCheck, FileError> {
    Err(FileError(path.to_owned()))
}
