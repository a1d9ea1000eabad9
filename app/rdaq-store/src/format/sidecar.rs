//! The bytes of the checksum file: a header, then an append-only run of fixed-size records. Each
//! record's own checksum covers its place and its file, so a torn, stale or misplaced one is
//! never believed.

use rdaq_core::{Align, Anchor, Rate, SampleFormat, StreamInfo, Timestamp};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

pub(crate) const MAGIC: &[u8; 8] = b"RDAQSUMS";
pub(crate) const MAJOR: u16 = 1;
const MINOR: u16 = 0;
/// The magic, both version numbers and the length of the description.
pub(crate) const PREFIX_BYTES: usize = 16;
pub(crate) const MAX_HEADER_BYTES: u64 = 4096;
pub(crate) const RECORD_BYTES: usize = 32;
/// The most that one checksum covers, which bounds a reader's memory.
pub(crate) const MAX_CHUNK_BYTES: u64 = 16 << 20;

/// The checksum of `bytes` that belong at `place`.
pub(crate) fn checksum(place: u64, bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(place, bytes)
}

/// What holds for a whole recording: enough, with the records, to write its metadata again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Description {
    pub(crate) datatype: String,
    pub(crate) channels: u64,
    pub(crate) bits: u32,
    pub(crate) sample_bytes: u64,
    pub(crate) rate: [u64; 2],
    pub(crate) center_hz: Option<f64>,
    pub(crate) source: String,
    pub(crate) modelled: bool,
    pub(crate) recorder: String,
    pub(crate) anchor_index: u64,
    pub(crate) anchor_time: String,
    pub(crate) start_index: u64,
    /// It opens with a gap that includes an outage, whose length was estimated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) after_outage: bool,
    /// The cause of that outage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) outage_reason: Option<String>,
    /// How the samples were computed from the source's, if they are not its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) derived: Option<String>,
    /// What it was made for, if it is a clip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trigger: Option<String>,
}

impl Description {
    pub(crate) fn new(info: &StreamInfo, anchor: Anchor, start_index: u64) -> Self {
        let format = info.format.storable();
        Self {
            datatype: format.datatype().to_string(),
            channels: format.channels() as u64,
            bits: format.bits(),
            sample_bytes: format.sample_bytes() as u64,
            rate: [info.rate.numerator(), info.rate.denominator()],
            center_hz: info.center_hz.filter(|hz| hz.is_finite()),
            source: info.kind.to_string(),
            modelled: info.modelled,
            recorder: concat!("rdaq ", env!("CARGO_PKG_VERSION")).to_owned(),
            anchor_index: anchor.index,
            anchor_time: format!("{:.9}", anchor.time),
            start_index,
            after_outage: false,
            outage_reason: None,
            derived: None,
            trigger: None,
        }
    }

    /// Whether the fields are those of a stream that could have been recorded.
    pub(crate) fn makes_sense(&self) -> bool {
        let whole =
            self.datatype.parse().ok().and_then(|it| SampleFormat::new(it, self.channels).ok());
        let format = whole.and_then(|it| it.with_bits(self.bits.into(), Align::Left).ok());
        self.clock().is_some()
            && format.is_some_and(|it| {
                it.storable().datatype().to_string() == self.datatype
                    && it.sample_bytes() as u64 == self.sample_bytes
            })
    }

    /// What dates the samples, if the fields make sense.
    pub(crate) fn clock(&self) -> Option<(Anchor, Rate)> {
        let time: Timestamp = self.anchor_time.parse().ok()?;
        let rate = Rate::new(self.rate[0], self.rate[1]).ok()?;
        Some((Anchor { index: self.anchor_index, time }, rate))
    }

    /// The header, and the cursor for the first record after it.
    pub(crate) fn header(&self) -> (Vec<u8>, Cursor) {
        // Strings and finite numbers always serialise.
        let json = serde_json::to_vec(self).unwrap_or_default();
        let length = (json.len() as u32).to_le_bytes();
        let mut bytes = [&MAGIC[..], &MAJOR.to_le_bytes(), &MINOR.to_le_bytes(), &length].concat();
        bytes.extend(json);
        let salt = checksum(0, &bytes);
        bytes.extend(salt.to_le_bytes());
        let offset = bytes.len() as u64;
        (bytes, Cursor { salt, offset })
    }
}

/// Consecutive samples that are not stored, by who missed them. The order of the two is not kept,
/// so that any run of losses takes constant space.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Missed {
    pub(crate) card: u64,
    pub(crate) recorder: u64,
}

impl Missed {
    pub(crate) fn total(self) -> u64 {
        self.card.saturating_add(self.recorder)
    }

    pub(crate) fn add(&mut self, more: Missed) {
        self.card = self.card.saturating_add(more.card);
        self.recorder = self.recorder.saturating_add(more.recorder);
    }
}

rdaq_core::keyword_enum! {
    /// Why a file ended. The order gives the codes in the sidecar.
    pub(crate) enum Ending as "ending" {
        Stop = "stop",
        EndOfStream = "end-of-stream",
        SizeLimit = "size-limit",
        TimeLimit = "time-limit",
        GapLimit = "gap-limit",
        DiskFull = "disk-full",
        Fault = "fault",
        Interruption = "interruption",
        Settings = "settings",
    }
}

/// One entry of the sidecar. None counts until a `Commit` follows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Record {
    /// The next samples of the data file, and the checksum of their bytes at their offset.
    Chunk { samples: u64, sum: u64 },
    /// The next samples of the stream are not in the data file.
    Gap(Missed),
    /// All that came before is on the disk. With an ending, nothing follows.
    Commit { samples: u64, end_index: u64, ending: Option<Ending> },
}

/// A record's place in one sidecar.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor {
    /// The header's checksum.
    pub(crate) salt: u64,
    pub(crate) offset: u64,
}

impl Cursor {
    /// The bytes of `record` at this place, which it then moves past.
    pub(crate) fn encode(&mut self, record: Record) -> [u8; RECORD_BYTES] {
        let words = match record {
            Record::Chunk { samples, sum } => [1, samples, sum],
            Record::Gap(missed) => [2, missed.card, missed.recorder],
            Record::Commit { samples, end_index, ending: None } => [3, samples, end_index],
            Record::Commit { samples, end_index, ending: Some(ending) } => {
                [4 | (ending as u64) << 8, samples, end_index]
            }
        };
        let mut bytes = [0; RECORD_BYTES];
        bytes[..24].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        let seal = self.seal(&bytes);
        bytes[24..].copy_from_slice(&seal.to_le_bytes());
        bytes
    }

    /// The record at this place, which it then moves past; `None` if it is not intact.
    pub(crate) fn decode(&mut self, bytes: &[u8; RECORD_BYTES]) -> Option<Record> {
        let [kind, a, b, seal] = [0, 1, 2, 3].map(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
        if seal != self.seal(bytes) {
            return None;
        }
        match (kind & 0xff, kind >> 8) {
            (1, 0) => Some(Record::Chunk { samples: a, sum: b }),
            (2, 0) => Some(Record::Gap(Missed { card: a, recorder: b })),
            (3, 0) => Some(Record::Commit { samples: a, end_index: b, ending: None }),
            (4, code) => {
                let ending = Ending::ALL.iter().copied().find(|ending| *ending as u64 == code)?;
                Some(Record::Commit { samples: a, end_index: b, ending: Some(ending) })
            }
            _ => None,
        }
    }

    fn seal(&mut self, bytes: &[u8; RECORD_BYTES]) -> u64 {
        let seal = checksum(self.salt ^ self.offset, &bytes[..24]);
        self.offset += RECORD_BYTES as u64;
        seal
    }
}
