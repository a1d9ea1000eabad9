//! Paths in JSON. serde refuses one that is not UTF-8, and a report must not be lost to the name
//! of a folder, so these write the nearest text instead.

use std::path::{Path, PathBuf};

use serde::Serializer;

/// For `#[serde(serialize_with)]` on one path.
pub fn one<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// For `#[serde(serialize_with)]` on a list of paths.
pub fn each<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
