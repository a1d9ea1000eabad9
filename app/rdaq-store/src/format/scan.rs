//! Reads a sidecar that may be torn or damaged. A first pass finds the last commit, so that the
//! second can hand out records without holding any back.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::ledger::Ledger;
use super::sidecar::{
    Cursor, Description, MAGIC, MAJOR, MAX_CHUNK_BYTES, MAX_HEADER_BYTES, PREFIX_BYTES,
    RECORD_BYTES, Record, checksum,
};
use crate::StoreError;

/// What lies past the last commit that can be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rest {
    Nothing,
    /// No more than one unfinished append could have left.
    Torn,
    /// Records that were once committed, cut off by a bad one.
    Damaged,
}

/// A sidecar whose header is sound.
pub(crate) struct Scan {
    reader: BufReader<File>,
    path: PathBuf,
    first: Cursor,
    pub(crate) description: Description,
    /// Just past the last commit.
    pub(crate) committed: Cursor,
    /// Samples in the data file at that commit.
    pub(crate) samples: u64,
    pub(crate) rest: Rest,
}

impl Scan {
    pub(crate) fn new(path: &Path) -> Result<Self, StoreError> {
        let mut reader = BufReader::new(File::open(path).map_err(StoreError::at("open", path))?);
        let (description, first) = read_header(&mut reader, path)?;
        let (committed, rest) = (first, Rest::Nothing);
        let mut scan =
            Self { reader, path: path.to_owned(), first, description, committed, samples: 0, rest };
        scan.find_last_commit().map_err(StoreError::at("read", path))?;
        Ok(scan)
    }

    fn find_last_commit(&mut self) -> io::Result<()> {
        let mut cursor = self.first;
        let mut bytes = [0; RECORD_BYTES];
        let (mut broken, mut stray_commit) = (false, false);
        while fill(&mut self.reader, &mut bytes)? {
            match cursor.decode(&bytes) {
                None => broken = true,
                // An append starts only once the one before it is durable.
                Some(_) if stray_commit => {
                    self.rest = Rest::Damaged;
                    return Ok(());
                }
                Some(Record::Commit { .. }) if broken => stray_commit = true,
                Some(Record::Commit { samples, ending, .. }) => {
                    (self.committed, self.samples) = (cursor, samples);
                    if ending.is_some() {
                        break;
                    }
                }
                Some(_) => {}
            }
        }
        if self.reader.get_ref().metadata()?.len() > self.committed.offset {
            self.rest = Rest::Torn;
        }
        Ok(())
    }

    /// Adds up the committed records. `chunk` gets each chunk's samples and checksum, with the
    /// ledger as it stands before them.
    pub(crate) fn replay(
        &mut self,
        mut chunk: impl FnMut(&Ledger, u64, u64),
    ) -> Result<Ledger, StoreError> {
        let mut ledger = Ledger::new(self.description.clone());
        let largest = MAX_CHUNK_BYTES / self.description.sample_bytes;
        let mut cursor = self.first;
        let mut bytes = [0; RECORD_BYTES];
        let path = &self.path;
        self.reader.seek(SeekFrom::Start(cursor.offset)).map_err(StoreError::at("read", path))?;
        while cursor.offset < self.committed.offset {
            let at = cursor.offset;
            self.reader.read_exact(&mut bytes).map_err(StoreError::at("read", path))?;
            let record = cursor.decode(&bytes).filter(|record| match *record {
                Record::Chunk { samples, .. } => (1..=largest).contains(&samples),
                Record::Gap(missed) => missed.total() > 0,
                Record::Commit { samples, end_index, .. } => {
                    (samples, end_index) == (ledger.samples, ledger.end_index)
                }
            });
            let record =
                record.ok_or_else(|| fault(path, &format!("makes no sense at byte {at}")))?;
            if let Record::Chunk { samples, sum } = record {
                chunk(&ledger, samples, sum);
            }
            ledger.apply(record);
        }
        Ok(ledger)
    }

    /// The fault to report when more was committed than can be read.
    pub(crate) fn damage(&self) -> StoreError {
        let (offset, samples) = (self.committed.offset, self.samples);
        let what = format!(
            "is damaged or cut short after byte {offset}, and vouches for only {samples} samples"
        );
        fault(&self.path, &what)
    }
}

/// Whether a sidecar whose header cannot be read is no more than the start of one, or the zeros
/// that a power cut leaves in its place.
pub(crate) fn is_torn_header(file: &File) -> bool {
    let mut bytes = Vec::new();
    if !file.take(MAX_HEADER_BYTES).read_to_end(&mut bytes).is_ok_and(|n| n < MAX_HEADER_BYTES as _)
    {
        return false;
    }
    let written = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
    let declared = bytes.first_chunk().map_or(u64::MAX, header_bytes);
    bytes[..written].iter().zip(MAGIC).all(|(found, magic)| found == magic)
        && (written < PREFIX_BYTES || bytes.len() as u64 <= declared)
}

fn header_bytes(prefix: &[u8; PREFIX_BYTES]) -> u64 {
    let [.., a, b, c, d] = *prefix;
    PREFIX_BYTES as u64 + u64::from(u32::from_le_bytes([a, b, c, d])) + 8
}

fn read_header(reader: &mut impl Read, path: &Path) -> Result<(Description, Cursor), StoreError> {
    let damaged = || fault(path, "has a damaged header");
    let mut header = vec![0; PREFIX_BYTES];
    let whole = fill(reader, &mut header).map_err(StoreError::at("read", path))?;
    let offset = header.first_chunk().map_or(u64::MAX, header_bytes);
    if !whole || !header.starts_with(MAGIC) || offset > MAX_HEADER_BYTES {
        return Err(damaged());
    }
    header.resize(offset as usize, 0);
    let whole = fill(reader, &mut header[PREFIX_BYTES..]).map_err(StoreError::at("read", path))?;
    let (sealed, seal) = header.split_last_chunk().ok_or_else(damaged)?;
    let salt = u64::from_le_bytes(*seal);
    if !whole || salt != checksum(0, sealed) {
        return Err(damaged());
    }
    let [major, minor] = [8, 10].map(|at| u16::from_le_bytes([header[at], header[at + 1]]));
    if major > MAJOR {
        let found = format!("{major}.{minor}");
        return Err(StoreError::Newer { path: path.to_owned(), what: "checksum file", found });
    }
    let description = serde_json::from_slice::<Description>(&sealed[PREFIX_BYTES..]).ok();
    let description = description.filter(Description::makes_sense);
    Ok((description.ok_or_else(damaged)?, Cursor { salt, offset }))
}

fn fault(path: &Path, fault: &str) -> StoreError {
    StoreError::Sidecar { path: path.to_owned(), fault: fault.to_owned() }
}

/// False if the file ends first.
fn fill(reader: &mut impl Read, bytes: &mut [u8]) -> io::Result<bool> {
    match reader.read_exact(bytes) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        other => other.map(|()| true),
    }
}
