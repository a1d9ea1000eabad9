//! The results, shared between the stage and its readers.
//!
//! The stage measures a batch without the lock and adds it whole, so a reader always finds the
//! counts, the histogram and the average in step.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use rdaq_core::{PulseSettings, Rate, Timestamp, lock};

use super::gate::Tally;
use super::{Pulse, PulseCounts, PulseHistogram, PulsePage, PulseRecord, PulseReport};

/// How many of the latest pulses are held.
pub const HELD_PULSES: usize = 1_000_000;
/// The most pulses in a page, which bounds how long a reader holds the stage up.
pub const PAGE_PULSES: usize = 100_000;

const KEPT_RECORDS: usize = 1000;
const KEPT_SAMPLES: usize = 1 << 21;

/// How many records of `length` are held whole.
pub(super) fn most_kept(length: usize) -> usize {
    (KEPT_SAMPLES / length).min(KEPT_RECORDS)
}

/// What the stage adds at a time.
pub(super) struct Batch<'a> {
    /// [`PulseView::resets`] when it was begun.
    pub(super) resets: u64,
    pub(super) tally: Tally,
    pub(super) pulses: &'a [Pulse],
    /// Of every record since that reset, these too.
    pub(super) sums: &'a [f64],
    pub(super) kept: Vec<PulseRecord>,
    pub(super) latest: Option<PulseRecord>,
}

/// Reads the results of a pulse stage, during its run and after it.
#[derive(Debug, Clone)]
pub struct PulseView(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    trigger: String,
    settings: PulseSettings,
    rate: Rate,
    series: i64,
    results: Mutex<Results>,
}

#[derive(Debug)]
struct Results {
    resets: u64,
    /// The number of the latest pulse.
    number: u64,
    tally: Tally,
    piled_up: u64,
    clipped: u64,
    sums: Vec<f64>,
    histogram: PulseHistogram,
    pulses: VecDeque<Pulse>,
    kept: VecDeque<Arc<PulseRecord>>,
    latest: Option<PulseRecord>,
}

impl Results {
    fn new(settings: &PulseSettings, resets: u64, number: u64) -> Self {
        Self {
            resets,
            number,
            tally: Tally::default(),
            piled_up: 0,
            clipped: 0,
            sums: vec![0.0; settings.length],
            histogram: PulseHistogram::new(settings.range, settings.bins),
            pulses: VecDeque::new(),
            kept: VecDeque::new(),
            latest: None,
        }
    }
}

impl PulseView {
    pub(super) fn new(trigger: &str, settings: &PulseSettings, rate: Rate) -> Self {
        let results = Mutex::new(Results::new(settings, 0, 0));
        Self(Arc::new(Shared {
            trigger: trigger.to_owned(),
            settings: settings.clone(),
            rate,
            series: Timestamp::now().as_microsecond(),
            results,
        }))
    }

    /// What became of the edges.
    pub fn counts(&self) -> PulseCounts {
        self.counts_of(&self.results())
    }

    /// The counts, the average and the histogram, all of the same pulses.
    pub fn report(&self) -> PulseReport {
        let (settings, results) = (&self.0.settings, self.results());
        let averaged = results.tally.accepted;
        let baseline =
            results.sums[..settings.baseline].iter().sum::<f64>() / settings.baseline as f64;
        let mean = |sum: &f64| (sum - baseline) / averaged.max(1) as f64;
        PulseReport {
            counts: self.counts_of(&results),
            sample_rate_hz: self.0.rate.hz(),
            before: settings.before,
            average: results.sums.iter().map(mean).collect(),
            averaged,
            histogram: results.histogram.clone(),
            latest_record: results.latest.clone(),
        }
    }

    /// Up to `limit` pulses, and [`PAGE_PULSES`] at most, whose numbers follow `after`. With 0, or
    /// a number that this run has not reached, they start at the last reset.
    pub fn pulses(&self, after: u64, limit: usize) -> PulsePage {
        let results = self.results();
        let known = (1..=results.number).contains(&after);
        let after = if known { after } else { results.number - results.tally.accepted };
        let gone = results.number - results.pulses.len() as u64;
        let from = after.max(gone);
        let held = results.pulses.range((from - gone) as usize..);
        let pulses: Vec<_> = held.take(limit.min(PAGE_PULSES)).copied().collect();
        let (missed, next) = (from - after, from + pulses.len() as u64);
        PulsePage { pulses, missed, next, series: self.series() }
    }

    /// What tells this run's numbers from another's.
    pub fn series(&self) -> i64 {
        self.0.series
    }

    /// The latest of the records that were kept whole, oldest first.
    pub fn records(&self) -> Vec<PulseRecord> {
        let kept = self.results().kept.clone();
        kept.iter().map(|record| PulseRecord::clone(record)).collect()
    }

    /// Forgets every count, time, sum, pulse and record.
    pub fn reset(&self) {
        let mut results = self.results();
        *results = Results::new(&self.0.settings, results.resets + 1, results.number);
    }

    pub(super) fn resets(&self) -> u64 {
        self.results().resets
    }

    pub(super) fn add(&self, batch: Batch<'_>) {
        let results = &mut *self.results();
        results.number += batch.pulses.len() as u64;
        if batch.resets != results.resets {
            // Its samples came before the reset.
            return;
        }
        results.tally.add(&batch.tally);
        for pulse in batch.pulses {
            results.piled_up += u64::from(pulse.piled_up);
            results.clipped += u64::from(pulse.clipped);
            results.histogram.add(pulse.height);
            push_within(HELD_PULSES, &mut results.pulses, *pulse);
        }
        for record in batch.kept {
            push_within(most_kept(self.0.settings.length), &mut results.kept, Arc::new(record));
        }
        if batch.latest.is_some() {
            results.sums.copy_from_slice(batch.sums);
            results.latest = batch.latest;
        }
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        lock(&self.0.results)
    }

    fn counts_of(&self, results: &Results) -> PulseCounts {
        let Tally { accepted, held_off, no_coincidence, incomplete, unstamped, real, live } =
            results.tally;
        let suppressed = held_off + no_coincidence + incomplete + unstamped;
        let seconds = |samples: u64| samples as f64 / self.0.rate.hz();
        PulseCounts {
            trigger: self.0.trigger.clone(),
            seen: accepted + suppressed,
            accepted,
            suppressed,
            held_off,
            no_coincidence,
            incomplete,
            unstamped,
            piled_up: results.piled_up,
            clipped: results.clipped,
            real_seconds: seconds(real),
            live_seconds: seconds(live),
            rate_hz: if live == 0 { 0.0 } else { accepted as f64 / seconds(live) },
        }
    }
}

fn push_within<T>(most: usize, queue: &mut VecDeque<T>, item: T) {
    if queue.len() == most {
        queue.pop_front();
    }
    queue.push_back(item);
}
