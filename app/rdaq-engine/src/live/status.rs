//! What a watcher sees, as the JSON that scripts rely on.

use std::path::PathBuf;

use rdaq_core::{Datatype, Gap, MemoryKind, SourceKind, SpectrumSettings, keyword_enum};
use rdaq_store::RecorderStatus;
use serde::Serialize;

use crate::{BackendKind, ChannelFigures, DataPath, LevelFigures};

keyword_enum! {
    /// Where an acquisition is in its life.
    pub enum State as "state" {
        /// Acquiring.
        Running = "running",
        /// Ended as asked.
        Stopped = "stopped",
        /// Ended by a failure, which the alarms name.
        Fault = "fault",
    }
}

/// The accounts. Blocks in flight are in none of the counts.
#[derive(Debug, Clone, Serialize)]
pub struct Status {
    /// Whether it is running.
    pub state: State,
    /// Where samples come from.
    pub source: SourceKind,
    /// Where they are processed.
    pub backend: BackendKind,
    /// How they get there.
    pub path: DataPath,
    /// `processed` + `lost`.
    pub produced: u64,
    /// Samples in the levels and spectra.
    pub processed: u64,
    /// Samples that the card dropped or processing skipped.
    pub lost: u64,
    /// The latest thousand gaps, the recorder's too.
    pub gaps: Vec<Gap>,
    /// All gaps so far.
    pub gap_count: u64,
    /// The latest thousand metadata files written.
    #[serde(serialize_with = "rdaq_core::path_text::each")]
    pub recordings: Vec<PathBuf>,
    /// The samples are computed, not measured.
    pub modelled: bool,
    /// Their datatype.
    pub format: Datatype,
    /// Interleaved channels.
    pub channels: usize,
    /// The nominal rate.
    pub sample_rate_hz: f64,
    /// The centre frequency, where known.
    pub center_hz: Option<f64>,
    /// Time since the start.
    pub elapsed_s: f64,
    /// The measured rate of processing: over the last two seconds, or the whole of an ended run.
    pub processed_rate_hz: f64,
    /// The GPU's name.
    pub device: Option<String>,
    /// Each channel's levels since the last reset.
    pub levels: Vec<LevelFigures>,
    /// The pool.
    pub pool: PoolStatus,
    /// The recorder's own accounts.
    pub recorder: RecorderStatus,
    /// What is wrong, with the cure.
    pub alarms: Vec<String>,
    /// What is worth knowing.
    pub notes: Vec<String>,
}

/// The pool's headroom.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct PoolStatus {
    /// What it is made of.
    pub memory: MemoryKind,
    /// Its blocks.
    pub blocks: usize,
    /// Those that no consumer holds.
    pub free: usize,
}

/// The spectra of a live stream.
#[derive(Debug, Clone, Serialize)]
pub struct LiveSpectrum {
    /// Rises with each new integration.
    pub sequence: u64,
    /// The samples are computed, not measured.
    pub modelled: bool,
    /// The centre frequency, where known.
    pub center_hz: Option<f64>,
    /// The nominal rate.
    pub sample_rate_hz: f64,
    /// How the spectra are made.
    #[serde(flatten)]
    pub settings: SpectrumSettings,
    /// The first bin's offset from the centre frequency.
    pub first_hz: f64,
    /// The spacing of bins.
    pub step_hz: f64,
    /// The channels asked for.
    pub channels: Vec<ChannelFigures>,
}
