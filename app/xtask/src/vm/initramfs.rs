//! The guest's whole file system, packed without being root.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cpio::NewcBuilder;

use crate::files;

const FOLDER_MODE: u32 = 0o040_755;
const FILE_MODE: u32 = 0o100_755;

pub(crate) struct Initramfs {
    archive: BufWriter<File>,
    folders: BTreeSet<PathBuf>,
}

impl Initramfs {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        Ok(Self { archive: BufWriter::new(File::create(path)?), folders: BTreeSet::new() })
    }

    /// Adds an executable file, and the folders above it.
    pub(crate) fn write(&mut self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        let mut folder = PathBuf::new();
        for part in path.as_ref().parent().into_iter().flatten() {
            folder.push(part);
            if self.folders.insert(folder.clone()) {
                self.entry(&folder, FOLDER_MODE, &[])?;
            }
        }
        self.entry(path.as_ref(), FILE_MODE, contents)
    }

    pub(crate) fn copy(&mut self, path: impl AsRef<Path>, from: &Path) -> Result<()> {
        let contents = std::fs::read(from);
        self.write(path, &contents.with_context(|| format!("cannot read {}", from.display()))?)
    }

    /// Adds everything under `from`, if that exists.
    pub(super) fn copy_folder(&mut self, path: &str, from: &Path) -> Result<()> {
        let copy = |file: &PathBuf| self.copy(Path::new(path).join(file), &from.join(file));
        files::under(from)?.iter().try_for_each(copy)
    }

    pub(crate) fn finish(self) -> Result<()> {
        Ok(cpio::newc::trailer(self.archive)?.flush()?)
    }

    fn entry(&mut self, path: &Path, mode: u32, contents: &[u8]) -> Result<()> {
        let header = NewcBuilder::new(&path.to_string_lossy()).mode(mode);
        let mut entry = header.write(&mut self.archive, contents.len().try_into()?);
        entry.write_all(contents)?;
        entry.finish()?;
        Ok(())
    }
}
