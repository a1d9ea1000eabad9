//! Where frames fall in a stream that arrives in pieces.
//!
//! A batch is seen as one run of samples: first those *carried* from earlier batches, then its
//! own *fresh* ones. Frame `f` starts `f` hops into that run, and what the next frame will need
//! is carried on. A gap empties the carry, so no frame spans one.

use std::ops::Range;

use rdaq_core::SpectrumSettings;

/// The frames of one batch. Positions count from the first carried sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Plan {
    pub(crate) carried: usize,
    pub(crate) fresh: usize,
    pub(crate) frames: usize,
    points: usize,
    hop: usize,
}

impl Plan {
    pub(crate) fn total(&self) -> usize {
        self.carried + self.fresh
    }

    pub(crate) fn frame(&self, frame: usize) -> Range<usize> {
        frame * self.hop..frame * self.hop + self.points
    }

    /// The first position that nothing before frame `frame` has seen. Levels count each sample
    /// when it is first seen, and so exactly once.
    pub(crate) fn unseen_from(&self, frame: usize) -> usize {
        frame.checked_sub(1).map_or(self.carried, |previous| self.frame(previous).end)
    }

    /// Fresh samples that no frame of this batch reaches.
    pub(crate) fn unframed(&self) -> Range<usize> {
        self.unseen_from(self.frames)..self.total()
    }

    /// What the next batch needs.
    pub(crate) fn kept(&self) -> Range<usize> {
        self.frames * self.hop..self.total()
    }
}

/// Plans batch after batch.
#[derive(Debug)]
pub(crate) struct Framer {
    points: usize,
    hop: usize,
    carried: usize,
    next_index: u64,
}

impl Framer {
    pub(crate) fn new(settings: &SpectrumSettings) -> Self {
        Self { points: settings.fft.points(), hop: settings.hop(), carried: 0, next_index: 0 }
    }

    /// The plan for `fresh` samples from stream index `start`.
    pub(crate) fn plan(&mut self, start: u64, fresh: usize) -> Plan {
        let carried = if start == self.next_index { self.carried } else { 0 };
        let beyond_first = (carried + fresh).checked_sub(self.points);
        let frames = beyond_first.map_or(0, |beyond| beyond / self.hop + 1);
        let plan = Plan { carried, fresh, frames, points: self.points, hop: self.hop };
        self.carried = plan.kept().len();
        self.next_index = start.saturating_add(fresh as u64);
        plan
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rdaq_core::{FftSize, Overlap};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn frames_fall_where_they_would_in_each_unbroken_run(
            overlap in prop::sample::select(Overlap::ALL),
            first in prop::sample::select(vec![0, (1u64 << 32) - 100, (1 << 53) - 100]),
            pieces in prop::collection::vec((prop::bool::weighted(0.15), 1usize..300), 1..60),
        ) {
            let fft = FftSize::new(64).unwrap();
            let settings = SpectrumSettings { fft, overlap, ..SpectrumSettings::default() };
            let mut framer = Framer::new(&settings);
            let (mut index, mut runs) = (first, Vec::<Range<u64>>::new());
            let (mut frames, mut counted) = (Vec::new(), Vec::new());
            for (after_gap, fresh) in pieces {
                index += u64::from(after_gap);
                let plan = framer.plan(index, fresh);
                let at = |position: usize| index + position as u64 - plan.carried as u64;
                for frame in 0..plan.frames {
                    frames.push(at(plan.frame(frame).start));
                    counted.extend((plan.unseen_from(frame)..plan.frame(frame).end).map(at));
                }
                counted.extend(plan.unframed().map(at));
                prop_assert!(plan.kept().len() < 64);

                match runs.last_mut() {
                    Some(run) if run.end == index => run.end += fresh as u64,
                    _ => runs.push(index..index + fresh as u64),
                }
                index += fresh as u64;
            }
            let starts = |run: &Range<u64>| {
                let end = run.end;
                run.clone().step_by(settings.hop()).filter(move |start| start + 64 <= end)
            };
            prop_assert_eq!(frames, runs.iter().flat_map(starts).collect::<Vec<_>>());
            prop_assert_eq!(counted, runs.into_iter().flatten().collect::<Vec<_>>());
        }
    }
}
