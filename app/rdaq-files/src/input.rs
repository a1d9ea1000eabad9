//! A regular file, read by position. Its length is taken once, so a file that is still growing
//! gives the same stream on every pass.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::error::{FileError, Problem};

#[derive(Debug)]
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    pub(crate) file: File,
    pub(crate) len: u64,
}

impl Input {
    pub(crate) fn open(path: &Path) -> Result<Self, FileError> {
        let failed = |error| Problem::from(error).at(path);
        // Look before opening: opening a pipe waits for a writer.
        let found = path.metadata().map_err(failed)?;
        if found.is_dir() {
            return Err(Problem::Directory.at(path));
        }
        if !found.is_file() {
            return Err(Problem::NotAFile.at(path));
        }
        let file = File::open(path).map_err(failed)?;
        let len = file.metadata().map_err(failed)?.len();
        Ok(Self { path: path.to_owned(), file, len })
    }

    pub(crate) fn try_clone(&self) -> Result<Self, FileError> {
        let file = self.file.try_clone().map_err(|error| self.error(error.into()))?;
        Ok(Self { path: self.path.clone(), file, len: self.len })
    }

    /// Fills all of `buffer` from `offset`.
    pub(crate) fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), FileError> {
        self.file.read_exact_at(buffer, offset).map_err(|error| self.error(error.into()))
    }

    /// Fills as much of `buffer` as the file has from `offset`, and returns that part.
    pub(crate) fn read_up_to<'a>(
        &self,
        offset: u64,
        buffer: &'a mut [u8],
    ) -> Result<&'a [u8], FileError> {
        let available = self.len.saturating_sub(offset).min(buffer.len() as u64);
        let part = &mut buffer[..available as usize];
        self.read(offset, part)?;
        Ok(part)
    }

    pub(crate) fn error(&self, problem: Problem) -> FileError {
        problem.at(&self.path)
    }
}
