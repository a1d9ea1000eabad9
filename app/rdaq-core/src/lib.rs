//! The vocabulary that every other rdaq crate shares: what a sample is, when it was taken, where
//! it lives, and how its loss is stated.

mod card;
pub mod drives;
mod format;
mod gap;
mod gpu_facts;
mod hit;
#[doc(hidden)]
pub mod keyword;
mod lock;
mod pace;
pub mod path_text;
mod pattern;
mod pci_address;
mod pool;
mod settings;
mod source;
mod stage_settings;
mod time;
mod trigger;
pub mod units;

pub use card::{CardName, CardNameError, CardSignal, StartOn};
pub use format::{Align, Datatype, Encoding, FormatError, IntegerLayout, SampleFormat};
pub use gap::{Gap, GapCause};
pub use gpu_facts::{DataPath, GpuFacts, Pinning, WAYS, Way, WriteFlush};
pub use hit::{Hit, HitSink};
pub use jiff::Timestamp;
pub use keyword::UnknownKeyword;
pub use lock::lock;
pub use pace::Pace;
pub use pattern::{Mismatch, Pattern};
pub use pci_address::{PciAddress, PciAddressError};
pub use pool::{
    Block, Budget, Demand, EmptyBlock, Filler, HostPages, Lease, MemoryError, MemoryKind,
    PAGE_BYTES, Pool, PoolError, PoolLayout, PoolMemory, Quota,
};
pub use settings::{
    BackendChoice, FftSize, GpuAccess, Overlap, RecordMode, RecordSettings, SettingError, Signal,
    SpectrumSettings, Window,
};
pub use source::{
    MAX_EDGES, MAX_SAMPLE_INDEX, Source, SourceError, SourceEvent, SourceKind, StreamEnd,
    StreamInfo,
};
pub use stage_settings::{
    ChannelOut, Coincidence, HistorySettings, KernelSettings, PulseSettings, ZeroMqSettings,
};
pub use time::{Anchor, Rate, RateError};
pub use trigger::{CaptureSettings, Condition, Mask, Slope, Threshold, Trigger, TriggerKind};
#[doc(hidden)]
pub use utoipa;
