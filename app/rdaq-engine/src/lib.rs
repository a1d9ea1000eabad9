//! The acquisition loop and its accounts.
//!
//! A [`Pipeline`] moves blocks from a source to processing, the [`Stages`] and the recorder and
//! accounts for every sample. [`Compute`] gives it a pool and a back end that suit the machine. A
//! file is run through it directly; [`Acquisition`] runs it on a thread of its own and lets others
//! watch.

mod compute;
mod figures;
mod live;
mod memory_limit;
mod pipeline;
mod replay;
mod stages;

pub use compute::{BackendKind, Compute, ComputeRequest, DataPath, Placement, check_fit};
pub use figures::{ChannelFigures, LevelFigures, SpectrumFigures, rounded_db};
pub use live::{
    Acquisition, Curves, Histogram, LiveSpectrum, Loss, Monitor, Origin, Outage, Plots, PoolStatus,
    State, Status, Trace,
};
pub use pipeline::{Observer, Pipeline};
use rdaq_core::units::bytes;
pub use replay::{Replay, ReplayOptions};
pub use stages::{
    Outlets, Setting, StageCost, StageFeeds, StagePlan, StageStatus, StageViews, Stages,
};

/// Why a pipeline could not be built, or ended early.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The source failed.
    #[error(transparent)]
    Source(#[from] rdaq_core::SourceError),
    /// Processing failed.
    #[error(transparent)]
    Processing(#[from] rdaq_dsp::DspError),
    /// The pool could not be allocated.
    #[error(transparent)]
    Memory(#[from] rdaq_core::MemoryError),
    /// The recorder could not start.
    #[error(transparent)]
    Recorder(#[from] rdaq_store::StoreError),
    /// A stage could not start.
    #[error(transparent)]
    Stage(#[from] rdaq_stage::StageError),
    /// A stage gave up; [`StageViews::failures`] says which and why.
    #[error("a stage failed")]
    StageFailed,
    /// Captures could not start.
    #[error(transparent)]
    Capture(#[from] rdaq_capture::CaptureError),
    /// The pool would not fit in this machine.
    #[error("a pool of {} does not fit the {} of memory available; lower pool.size", bytes(*pool), bytes(*available))]
    PoolExceedsMemory {
        /// Bytes asked for.
        pool: u64,
        /// Bytes that can be had.
        available: u64,
    },
    /// CUDA was demanded of a build without it.
    #[error(
        "this build of rdaq has no CUDA back end; build it with `--features cuda`, or use `--backend cpu`"
    )]
    BuiltWithoutCuda,
    /// A kind of pool memory was demanded that the CPU back end does not have.
    #[error(
        "pool.memory `{0}` needs the CUDA back end; use `--backend cuda`, or set pool.memory to auto"
    )]
    MemoryNeedsCuda(rdaq_core::MemoryKind),
    /// The source skipped or repeated samples without saying so.
    #[error("the source went to sample {found} when {expected} was due, and reported no gap")]
    BrokenStream {
        /// The index that should have come next.
        expected: u64,
        /// The index that did.
        found: u64,
    },
    /// The loop did not take up a change.
    #[error(
        "acquisition has ended or is stuck, so it took no new settings; stop it, and try again"
    )]
    Unresponsive,
    /// The acquisition thread could not be started.
    #[error("cannot start the acquisition thread: {0}")]
    Thread(#[source] std::io::Error),
}
