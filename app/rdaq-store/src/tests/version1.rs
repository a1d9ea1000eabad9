//! Recordings made by the first release must be read for ever. Never regenerate these samples.

use std::path::Path;

use super::reader::{files, lay_out, read_folder};
use super::rig::{FIRST, Setup};
use crate::recover;

fn sample(name: &str) -> tempfile::TempDir {
    lay_out(&files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/version1").join(name)))
}

#[test]
fn a_complete_recording_still_verifies() {
    let dir = sample("complete");
    assert!(recover(dir.path()).unwrap().is_empty());
    let stored = read_folder(dir.path(), Setup::default().format);
    assert_eq!(stored[0].runs, [FIRST + 2..FIRST + 102, FIRST + 111..FIRST + 171]);
    assert_eq!(stored[0].span, FIRST..FIRST + 175);
}

#[test]
fn an_interrupted_recording_still_recovers() {
    let dir = sample("interrupted");
    assert_eq!(recover(dir.path()).unwrap().recovered[0].trimmed_bytes, 4096 - 640);
    let stored = read_folder(dir.path(), Setup::default().format);
    assert_eq!(stored[0].runs, [FIRST + 2..FIRST + 102, FIRST + 111..FIRST + 171]);
    assert_eq!(stored[0].global["rdaq:state"], "interrupted");
}
