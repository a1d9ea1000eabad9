//! Decides what a path holds. Content counts for more than the name, because a header read as
//! samples gives wrong numbers and no error.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{FileError, Problem};
use crate::input::Input;

const META: &str = "sigmf-meta";
pub(crate) const DATA: &str = "sigmf-data";
const ARCHIVE: &str = "sigmf";

const CONVERT: &str = "convert it to WAV or SigMF";

/// Files that are recognised only to be refused: first bytes, name, cure.
const FOREIGN: &[(&[u8], &str, &str)] = &[
    (b"\x1f\x8b\x08", "compressed with gzip", "unpack it first with `gunzip`"),
    (b"\xfd7zXZ\0", "compressed with xz", "unpack it first with `unxz`"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first with `unzstd`"),
    (b"BZh91AY&SY", "compressed with bzip2", "unpack it first with `bunzip2`"),
    (b"PK\x03\x04", "a zip archive", "unpack it first with `unzip`"),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "unpack it first"),
    (b"fLaC", "FLAC audio", CONVERT),
    (b"OggS", "Ogg audio", CONVERT),
    (b"riff\x2e\x91\xcf\x11", "Wave64 audio", CONVERT),
    (b"\x93NUMPY", "a NumPy array", "save it with `tofile`"),
    (b"\xd4\xc3\xb2\xa1", "a packet capture", "extract its samples"),
    (b"\x4d\x3c\xb2\xa1", "a packet capture", "extract its samples"),
    (b"\x0a\x0d\x0d\x0a", "a packet capture", "extract its samples"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the data with `git lfs pull`"),
];

#[derive(Debug)]
pub(crate) enum Detected {
    /// The metadata file of a SigMF recording.
    Sigmf(Input),
    Archive(Input),
    Wav(Input),
    Raw(Input),
    /// A `.sigmf-data` file and the metadata file that it lacks.
    LoneData(Input, PathBuf),
}

pub(crate) fn detect(path: &Path) -> Result<Detected, FileError> {
    let input = open_named(path)?;
    let extension = extension(&input.path);
    if extension == DATA {
        let meta = sibling(&input.path, META);
        return match Input::open(&meta) {
            Err(error) if error.is_not_found() => Ok(Detected::LoneData(input, meta)),
            opened => opened.map(Detected::Sigmf),
        };
    }
    if input.len == 0 {
        return Err(input.error(Problem::Empty));
    }
    let mut head = [0; 512];
    let head = input.read_up_to(0, &mut head)?;
    if let Some(&(_, what, cure)) = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(input.error(Problem::Foreign { what, cure }));
    }
    if crate::wav::starts_like_wav(head) {
        return Ok(Detected::Wav(input));
    }
    if head.get(257..262) == Some(b"ustar") {
        return Ok(Detected::Archive(input));
    }
    match extension.as_str() {
        META => Ok(Detected::Sigmf(input)),
        // The oldest tar headers have no magic.
        ARCHIVE | "tar" => Ok(Detected::Archive(input)),
        "wav" | "wave" | "rf64" | "bwf" => Err(input.error(Problem::Misnamed("a WAV file"))),
        "sigmf-collection" => Err(input.error(Problem::Foreign {
            what: "a list of SigMF recordings",
            cure: "name the .sigmf-meta file of one",
        })),
        _ => Ok(Detected::Raw(input)),
    }
}

/// Opens what is to be read as raw whatever it holds. SigMF metadata stands for its data file.
pub(crate) fn open_as_raw(path: &Path) -> Result<Input, FileError> {
    let input = open_named(path)?;
    if extension(&input.path) == META {
        Input::open(&sibling(&input.path, DATA))
    } else {
        Ok(input)
    }
}

/// The SigMF metadata that shares a file's base name, if there is any.
pub(crate) fn metadata_beside(path: &Path) -> Option<PathBuf> {
    Some(sibling(path, META)).filter(|meta| meta.is_file())
}

/// The file that has `path`'s base name and this extension, in lower case unless it only exists in
/// upper case.
pub(crate) fn sibling(path: &Path, extension: &str) -> PathBuf {
    let lower = path.with_extension(extension);
    let upper = path.with_extension(extension.to_ascii_uppercase());
    if !lower.exists() && upper.exists() { upper } else { lower }
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(crate) fn is_metadata(path: &Path) -> bool {
    extension(path) == META
}

/// Opens `path`, or else the SigMF recording whose base name it is.
fn open_named(path: &Path) -> Result<Input, FileError> {
    if path.is_file() {
        return Input::open(path);
    }
    // Completion in a shell stops at "name.sigmf-", where the two files of a pair differ.
    let endings = [".sigmf-meta", ".sigmf", ".sigmf-data", "-meta", "meta"];
    let completed = endings.into_iter().map(|ending| {
        let mut name = OsString::from(path);
        name.push(ending);
        PathBuf::from(name)
    });
    let mut recordings = completed.filter(|it| [META, ARCHIVE, DATA].contains(&&*extension(it)));
    Input::open(recordings.find(|it| it.is_file()).as_deref().unwrap_or(path))
}
