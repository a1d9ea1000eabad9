//! The acquisition thread's side of the exchange.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_queue::ArrayQueue;
use rdaq_core::{Gap, GapCause, SampleFormat, SpectrumSettings};
use rdaq_dsp::{Finished, Integration};

use super::gap_log::GapLog;
use crate::Observer;

const REPORT_EVERY: Duration = Duration::from_millis(40);
/// One being filled, one waiting and one being read.
const REPORTS: usize = 3;

/// What has happened since the last report.
pub(super) struct Report {
    pub(super) sums: Integration,
    pub(super) lost: u64,
    pub(super) gaps: GapLog,
    pub(super) closed_at: Instant,
}

pub(super) struct Exchange {
    pub(super) filled: ArrayQueue<Box<Report>>,
    pub(super) emptied: ArrayQueue<Box<Report>>,
}

impl Exchange {
    pub(super) fn with_reporter(
        format: &SampleFormat,
        spectrum: &SpectrumSettings,
    ) -> (Arc<Self>, Reporter) {
        let report = || {
            let sums = Integration::new(format, spectrum);
            Box::new(Report { sums, lost: 0, gaps: GapLog::new(), closed_at: Instant::now() })
        };
        let (filled, emptied) = (ArrayQueue::new(REPORTS), ArrayQueue::new(REPORTS));
        for _ in 1..REPORTS {
            emptied.force_push(report());
        }
        let exchange = Arc::new(Self { filled, emptied });
        let due = Instant::now() + REPORT_EVERY;
        (Arc::clone(&exchange), Reporter { exchange, current: report(), due })
    }
}

pub(super) struct Reporter {
    exchange: Arc<Exchange>,
    current: Box<Report>,
    due: Instant,
}

impl Reporter {
    pub(super) fn into_last(mut self) -> Box<Report> {
        self.current.closed_at = Instant::now();
        self.current
    }
}

impl Observer for Reporter {
    fn sums(&mut self) -> &mut Integration {
        &mut self.current.sums
    }

    /// The sums carry the count.
    fn processed(&mut self, _: Finished) {}

    fn gap(&mut self, gap: Gap) {
        if gap.cause != GapCause::Recorder {
            self.current.lost += gap.samples;
        }
        self.current.gaps.push(gap);
    }

    fn tick(&mut self) {
        let now = Instant::now();
        if now >= self.due
            && let Some(empty) = self.exchange.emptied.pop()
        {
            self.current.closed_at = now;
            // The queue has room for every report.
            self.exchange.filled.force_push(std::mem::replace(&mut self.current, empty));
            self.due = now + REPORT_EVERY;
        }
    }
}
