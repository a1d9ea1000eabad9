//! The vocabulary that every other rdaq crate shares: what a sample is, when it was taken, where
//! it lives, and how its loss is stated.

mod format;
mod gap;
mod keyword;
mod pace;
pub mod path_text;
mod pool;
mod settings;
mod source;
mod time;
pub mod units;

pub use format::{Align, Datatype, Encoding, FormatError, IntegerLayout, SampleFormat};
pub use gap::{Gap, GapCause};
pub use jiff::Timestamp;
pub use keyword::UnknownKeyword;
pub use pace::Pace;
pub use pool::{
    Block, Budget, EmptyBlock, Filler, HostPages, Lease, MemoryError, MemoryKind, PAGE_BYTES, Pool,
    PoolError, PoolLayout, PoolMemory, Quota,
};
pub use settings::{
    BackendChoice, FftSize, GpuAccess, Overlap, PowerTrigger, RecordMode, RecordSettings,
    SettingError, Signal, SpectrumSettings, Window,
};
pub use source::{MAX_SAMPLE_INDEX, Source, SourceError, SourceEvent, SourceKind, StreamInfo};
pub use time::{Anchor, Rate, RateError};
