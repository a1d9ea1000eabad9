//! Power, level and edge detectors, and pulse records.
//!
//! Whatever touches each sample is behind one trait, with a CPU and a CUDA form that add in the
//! same order and so agree to the bit. What follows from their answers is decided once, for both.

mod check;
mod comparator;
mod pulses;
mod samples;
mod triggers;
mod windows;

pub use check::{check_pulses, check_trigger};
pub use pulses::{
    HELD_PULSES, PAGE_PULSES, Pulse, PulseCounts, PulseHistogram, PulsePage, PulseRecord,
    PulseReport, PulseView, pulse_stage, write_pulses_csv,
};
pub use samples::kernel_source;
pub use triggers::trigger_stage;
