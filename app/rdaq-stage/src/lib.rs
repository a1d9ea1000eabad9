//! What runs beside the spectrum, and how it is fed.
//!
//! Each [`Stage`] has a thread and a quota of its own, so a slow one gets a gap and nobody else
//! notices. It may therefore wait for the GPU, lock and allocate.

mod lane;
mod meter;
mod samples;
#[cfg(feature = "cuda")]
mod staging;

pub use lane::{Lane, LaneFeed, LaneView, Work};
pub use meter::Meter;
use rdaq_core::{Anchor, Lease, StreamEnd};
#[cfg(feature = "cuda")]
pub use rdaq_cuda::Gpu;
pub use samples::{Decoder, sample_reader};
#[cfg(feature = "cuda")]
pub use staging::{Staged, Staging};

/// The most bytes in a [`Run`] of more than one block.
const RUN_BYTES: usize = 16 << 20;

/// Where a stage computes.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// On its own thread.
    Cpu(std::marker::PhantomData<&'a ()>),
    /// On this GPU.
    #[cfg(feature = "cuda")]
    Gpu(&'a Gpu),
}

impl Place<'_> {
    /// On the stage's own thread.
    pub const CPU: Self = Self::Cpu(std::marker::PhantomData);
}

/// Consecutive blocks, at least one.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    /// The blocks.
    pub blocks: &'a [Lease],
    /// The last run did not end where this one starts, or there was none.
    pub after_gap: bool,
    /// Dates these samples. It changes only across a gap.
    pub anchor: Anchor,
    /// The frequency that 0 Hz stands for in them.
    pub center_hz: Option<f64>,
    /// The card's trigger edges among them, ascending.
    pub edges: &'a [u64],
    /// How many more edges there have been since the last run: unstamped, or in a gap.
    pub missed_edges: u64,
}

impl Run<'_> {
    /// Stream index of the first sample.
    pub fn start(&self) -> u64 {
        self.blocks.first().map_or(0, |block| block.start())
    }

    /// Stream index just past the last.
    pub fn end(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.end())
    }

    /// Samples in each channel.
    pub fn samples(&self) -> usize {
        self.blocks.iter().map(|block| block.samples()).sum()
    }
}

/// The end of a stream.
#[derive(Debug, Clone, Copy)]
pub struct End {
    /// Stream index just past it.
    pub index: u64,
    /// Why it came.
    pub why: StreamEnd,
    /// How many trigger edges there have been since the last run.
    pub missed_edges: u64,
}

impl End {
    /// That of a stream which simply has no more.
    pub const fn at(index: u64) -> Self {
        Self { index, why: StreamEnd::Over, missed_edges: 0 }
    }
}

/// Something that reads every block. No result may depend on how the stream is cut into runs.
pub trait Stage: Send {
    /// Reads `run`, and is done with its blocks on return. After an error it is not called again.
    fn process(&mut self, run: &Run<'_>) -> Result<(), StageError>;

    /// Gives out what is held back and closes files. It is called after an error too.
    fn finish(&mut self, end: End) -> Result<(), StageError>;
}

/// Why a stage could not start or go on.
#[derive(Debug, thiserror::Error)]
pub enum StageError {
    /// CUDA failed.
    #[error(transparent)]
    Cuda(#[from] rdaq_cuda::CudaError),
    /// A block could not be read.
    #[error(transparent)]
    Memory(#[from] rdaq_core::MemoryError),
    /// The GPU stopped answering.
    #[error("the GPU has not finished a batch in {0} s")]
    Hung(u64),
    /// The settings do not suit the stream or the machine.
    #[error("{key}: {cause}")]
    Setting {
        /// The config's key, such as `channels_out[0].rate`.
        key: String,
        /// What is wrong, and the cure.
        cause: String,
    },
    /// Something of the stage's own.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}
