//! Records around each edge of a trigger: their measures, their average and their histogram.

mod csv;
mod documents;
mod gate;
mod histogram;
mod stage;
mod view;

pub use csv::write_pulses_csv;
pub use documents::{Pulse, PulseCounts, PulseHistogram, PulsePage, PulseRecord, PulseReport};
pub use stage::pulse_stage;
pub use view::{HELD_PULSES, PAGE_PULSES, PulseView};
