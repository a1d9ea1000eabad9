//! The sample clock of a source that has none of its own: the monotonic clock, counted in samples.

use std::time::{Duration, Instant};

use crate::Rate;

/// Longest that a paced block may take to fill. The recorder can only save what it has been
/// handed, so this is part of its promise to lose at most a second.
const LONGEST_FILL: Duration = Duration::from_millis(500);
/// What a block holds instead, when filling it would take longer than that.
const SLOW_FILL: Duration = Duration::from_millis(100);

/// Says how many samples are due.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    rate: Rate,
    started: Instant,
}

impl Pace {
    /// A clock whose first sample is now.
    pub fn start(rate: Rate) -> Self {
        Self { rate, started: Instant::now() }
    }

    /// Samples that have been taken so far.
    pub fn due(&self) -> u64 {
        self.rate.samples_in(self.started.elapsed())
    }

    /// Sleeps until `samples` have been taken, but no longer than `patience`.
    pub fn wait_for(&self, samples: u64, patience: Duration) {
        // One more nanosecond, because `duration_of` may round down.
        let at = self.rate.duration_of(samples).saturating_add(Duration::from_nanos(1));
        std::thread::sleep(at.saturating_sub(self.started.elapsed()).min(patience));
    }

    /// Samples to put in each block of `capacity`: all of it, unless the rate is so low that the
    /// display and the recorder would wait too long.
    pub fn block_fill(rate: Rate, capacity: usize) -> usize {
        if rate.duration_of(capacity as u64) <= LONGEST_FILL {
            return capacity;
        }
        // A power of two keeps whole pages where there are enough samples to fill them.
        1 << rate.samples_in(SLOW_FILL).max(1).ilog2()
    }
}
