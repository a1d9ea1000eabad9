//! Scratch files, and a whole stream read into a form that tests can compare.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rdaq_core::Rate;
use rdaq_files::{FileInfo, Overrides, Piece, Reader};
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// A file whose middle is a hole, and so takes no room on the disk.
    pub(crate) fn sparse(&self, name: &str, head: &[u8], hole: u64, tail: &[u8]) -> PathBuf {
        let path = self.file(name, head);
        let file = File::options().write(true).open(&path).unwrap();
        let end = head.len() as u64 + hole;
        file.set_len(end).unwrap();
        file.write_all_at(tail, end).unwrap();
        path
    }

    /// Writes the recording `a` and returns the path of its metadata.
    pub(crate) fn pair(&self, meta: impl AsRef<[u8]>, data: &[u8]) -> PathBuf {
        self.file("a.sigmf-data", data);
        self.file("a.sigmf-meta", meta)
    }
}

/// Consecutive samples, or a gap, by the stream index where it starts.
#[derive(Debug, PartialEq)]
pub(crate) enum Run {
    Bytes(u64, Vec<u8>),
    Gap(u64, u64),
}

/// Reads to the end, checking on the way everything that `Reader::next` promises.
pub(crate) fn drain(reader: &mut Reader, buffer_bytes: usize) -> Vec<Run> {
    let info = reader.info().clone();
    let sample_bytes = info.format.sample_bytes();
    let mut buffer = vec![0xEE; buffer_bytes];
    let (mut runs, mut index, mut stored, mut was_short) = (vec![], info.first_index, 0, false);
    loop {
        match reader.next(&mut buffer).unwrap() {
            Piece::Samples { start, samples } => {
                assert!(start == index && samples > 0 && !was_short);
                let bytes = &buffer[..samples * sample_bytes];
                match runs.last_mut() {
                    Some(Run::Bytes(_, run)) => run.extend(bytes),
                    _ => runs.push(Run::Bytes(start, bytes.to_vec())),
                }
                was_short = samples < buffer_bytes / sample_bytes;
                index += samples as u64;
                stored += samples as u64;
            }
            Piece::Gap { start, samples } => {
                assert!(start == index && samples > 0);
                runs.push(Run::Gap(start, samples));
                was_short = false;
                index += samples;
            }
            Piece::End => break,
        }
    }
    assert_eq!(stored, info.samples);
    assert_eq!(reader.next(&mut buffer).unwrap(), Piece::End);
    runs
}

#[track_caller]
pub(crate) fn read(path: &Path, given: &Overrides) -> (FileInfo, Vec<Run>) {
    let mut reader = Reader::open(path, given).unwrap_or_else(|error| panic!("{error}"));
    (reader.info().clone(), drain(&mut reader, 1000))
}

/// The stream of a file that starts at index 0 and has no gap.
pub(crate) fn whole(bytes: &[u8]) -> Vec<Run> {
    vec![Run::Bytes(0, bytes.to_vec())]
}

pub(crate) fn none() -> Overrides {
    Overrides::default()
}

pub(crate) fn at_rate(hz: u64) -> Overrides {
    Overrides { rate: Rate::new(hz, 1).ok(), ..none() }
}

pub(crate) fn as_format(name: &str) -> Overrides {
    Overrides { format: Some(name.parse().unwrap()), ..none() }
}

/// Opening must fail with a message that names the folder of the file and has all of `words`.
#[track_caller]
pub(crate) fn assert_refused(path: &Path, given: &Overrides, words: &[&str]) {
    let message = Reader::open(path, given).unwrap_err().to_string();
    assert!(message.starts_with(path.parent().unwrap().to_str().unwrap()), "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
}

#[track_caller]
pub(crate) fn assert_mentions(lines: &[String], words: &str) {
    assert!(lines.iter().any(|line| line.contains(words)), "{words:?} not in {lines:#?}");
}
