//! What a caller says about a file, and what it learns back, whatever the container.

use rdaq_core::{Align, Datatype, Rate, SampleFormat, Timestamp};

/// What the user said about a file, as flags or as `source` keys of the config.
///
/// For a raw file this is the description. For SigMF and WAV, the rate, centre, bits and alignment
/// replace or supply the file's own. A value that cannot apply is an error.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overrides {
    /// `--format`. Together with `skip_bytes`, it makes any file raw.
    pub format: Option<Datatype>,
    /// `--rate`.
    pub rate: Option<Rate>,
    /// `--center`.
    pub center_hz: Option<f64>,
    /// `--channels`.
    pub channels: Option<u64>,
    /// `--bits`.
    pub bits: Option<u64>,
    /// `--align`.
    pub align: Option<Align>,
    /// `--skip`: bytes before the first sample of a raw file.
    pub skip_bytes: Option<u64>,
}

rdaq_core::keyword_enum! {
    /// How a file wraps its samples.
    pub enum Container as "container" {
        /// SigMF metadata beside its dataset.
        Sigmf = "sigmf",
        /// SigMF in a tar file.
        SigmfArchive = "sigmf-archive",
        /// RIFF, RIFX, RF64 or BW64.
        Wav = "wav",
        /// Nothing but samples, perhaps after a header.
        Raw = "raw",
    }
}

/// What an open file holds.
#[derive(Debug, Clone, PartialEq)]
pub struct FileInfo {
    /// How the samples are wrapped.
    pub container: Container,
    /// The format in which [`Reader::next`](crate::Reader::next) delivers them.
    pub format: SampleFormat,
    /// Samples per second in each channel.
    pub rate: Rate,
    /// The frequency that 0 Hz stands for, where known.
    pub center_hz: Option<f64>,
    /// Stream index at which the first piece starts.
    pub first_index: u64,
    /// Samples stored, counting one channel and no gaps; at least 1.
    pub samples: u64,
    /// When the sample at `first_index` was taken, where known.
    pub start_time: Option<Timestamp>,
    /// The samples were computed, not measured.
    pub modelled: bool,
    /// Harmless faults and assumptions, in plain words.
    pub notes: Vec<String>,
}

/// The next stretch of a file's stream. Pieces tile the stream, and none is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    /// The buffer now starts with samples.
    Samples {
        /// Stream index of the first.
        start: u64,
        /// How many, counting one channel.
        samples: usize,
    },
    /// Samples that the file says were lost.
    Gap {
        /// Stream index of the first.
        start: u64,
        /// How many, counting one channel.
        samples: u64,
    },
    /// Nothing is left.
    End,
}
