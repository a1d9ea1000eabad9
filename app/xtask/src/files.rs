//! Lists files, and tells whether their contents changed. Time stamps say nothing across checkouts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;
use xshell::Shell;

/// Every file under `folder`, sorted and relative to it; none if the folder does not exist.
pub(crate) fn under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if folder.exists() {
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.push(entry.path().strip_prefix(folder)?.to_owned());
            }
        }
    }
    Ok(files)
}

/// What is directly in `folder`, sorted; nothing if it does not exist.
pub(crate) fn entries(shell: &Shell, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    Ok(if shell.path_exists(&folder) { shell.read_dir(folder)? } else { Vec::new() })
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}

pub(crate) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Changes with the name or the contents of any of `files`.
pub(crate) fn fingerprint(
    shell: &Shell,
    files: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in files {
        (file.as_ref(), shell.read_binary_file(&file)?).hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

/// Calls `make` unless its last call succeeded with the same `inputs`, as `stamp` remembers.
pub(crate) fn unless_fresh(
    shell: &Shell,
    stamp: &Path,
    inputs: &str,
    make: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if shell.read_file(stamp).ok().as_deref() != Some(inputs) {
        shell.remove_path(stamp)?;
        make()?;
        shell.write_file(stamp, inputs)?;
    }
    Ok(())
}
