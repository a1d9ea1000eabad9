//! Whatever the source does, each sample ends up processed or in exactly one gap.
#![allow(unsafe_code, clippy::unwrap_used)]

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rdaq_core::{
    Anchor, Datatype, Gap, GapCause, HostPages, MemoryError, MemoryKind, Pool, PoolLayout,
    PoolMemory, Rate, SampleFormat, Source, SourceError, SourceEvent, SourceKind, SpectrumSettings,
    StreamInfo, Timestamp,
};
use rdaq_dsp::{Finished, Integration, Processor};
use rdaq_engine::{EngineError, Observer, Pipeline};

const FORMAT: SampleFormat = SampleFormat::single(Datatype::CI16_LE);
const FIRST: u64 = (1 << 53) - 3000;

#[derive(Debug, Clone, Copy)]
enum Step {
    Block(usize),
    Gap(u64),
    /// Moves the index on without saying so.
    Cheat,
    Fail,
}

struct Scripted {
    pool: Pool,
    steps: VecDeque<Step>,
    index: u64,
    can_wait: bool,
}

impl Source for Scripted {
    fn info(&self) -> StreamInfo {
        let (kind, rate) = (SourceKind::Model, Rate::whole(1000));
        StreamInfo { kind, modelled: true, format: FORMAT, rate, center_hz: None }
    }

    fn can_wait(&self) -> bool {
        self.can_wait
    }

    fn start(&mut self) -> Result<Anchor, SourceError> {
        Ok(Anchor { index: FIRST, time: Timestamp::UNIX_EPOCH })
    }

    fn next(&mut self, _: Duration) -> Result<SourceEvent, SourceError> {
        let start = self.index;
        let (samples, event) = match self.steps.pop_front() {
            Some(Step::Block(samples)) => {
                // The source's share is one block, and it must always be there.
                (
                    samples as u64,
                    SourceEvent::Block(self.pool.take().unwrap().publish(start, samples)),
                )
            }
            Some(Step::Gap(samples)) => {
                (samples, SourceEvent::Gap(Gap { start, samples, cause: GapCause::Card }))
            }
            Some(Step::Cheat) => (1, SourceEvent::Idle),
            Some(Step::Fail) => return Err(MemoryError("scripted".into()).into()),
            None => (0, SourceEvent::End),
        };
        self.index += samples;
        Ok(event)
    }

    fn stop(&mut self) {}
}

/// Host pages that kill the processing thread that touches them.
struct Poisoned(HostPages);

// SAFETY: it gives the addresses of the pages inside it, or none.
unsafe impl PoolMemory for Poisoned {
    fn kind(&self) -> MemoryKind {
        self.0.kind()
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn host_address(&self) -> Option<std::ptr::NonNull<u8>> {
        assert_ne!(std::thread::current().name(), Some("rdaq-dsp"), "a planted failure");
        self.0.host_address()
    }
}

/// Every run of samples reported, with who missed it if anybody did.
struct Ledger(Integration, Vec<(u64, u64, Option<GapCause>)>);

impl Observer for Ledger {
    fn sums(&mut self) -> &mut Integration {
        &mut self.0
    }

    fn processed(&mut self, run: Finished) {
        self.1.push((run.start, run.samples, None));
    }

    fn gap(&mut self, gap: Gap) {
        self.1.push((gap.start, gap.samples, Some(gap.cause)));
    }
}

impl Ledger {
    fn samples(&self, cause: Option<GapCause>) -> u64 {
        self.1.iter().filter(|run| run.2 == cause).map(|run| run.1).sum()
    }

    /// Where the runs end, having checked that they tile the stream.
    fn end(&mut self) -> u64 {
        self.1.sort_by_key(|run| run.0);
        assert_eq!(self.0.samples, self.samples(None));
        self.1.iter().fold(FIRST, |next, run| {
            assert!(run.0 == next && run.1 > 0, "{run:?} does not follow {next}");
            next + run.1
        })
    }
}

type Outcome = (Ledger, Result<(), EngineError>);

fn layout(quota: usize) -> PoolLayout {
    PoolLayout::new(&FORMAT, 64 << 10, (quota as u64 + 1) << 16).unwrap()
}

fn run_in(pool: &Pool, steps: &[Step], can_wait: bool, limit: u64) -> Outcome {
    let (quota, settings) = (pool.layout().blocks() - 1, SpectrumSettings::default());
    let processor = Processor::on_cpu(FORMAT, settings, pool, quota, 2).unwrap();
    let steps = steps.iter().copied().collect();
    let source = Scripted { pool: pool.clone(), steps, index: FIRST, can_wait };
    let mut ledger = Ledger(Integration::new(&FORMAT, &settings), Vec::new());
    let pipeline = Pipeline::new(Box::new(source), processor).with_sample_limit(limit);
    let outcome = pipeline.run(&mut ledger, &AtomicBool::new(false));
    (ledger, outcome)
}

fn run(steps: &[Step], quota: usize, can_wait: bool, limit: u64) -> Outcome {
    let pool = Pool::on_host(layout(quota)).unwrap();
    let outcome = run_in(&pool, steps, can_wait, limit);
    assert_eq!(pool.free_blocks(), quota + 1);
    outcome
}

#[test]
fn what_was_in_flight_when_processing_died_becomes_a_gap() {
    let memory = Poisoned(HostPages::new(layout(3).total_bytes()).unwrap());
    let pool = Pool::new(layout(3), Box::new(memory)).unwrap();
    let (mut ledger, outcome) = run_in(&pool, &[Step::Block(5000); 9], true, u64::MAX);
    assert!(matches!(outcome, Err(EngineError::Processing(_))));
    let lost = ledger.samples(Some(GapCause::Processing));
    assert!(lost >= 5000 && ledger.end() == FIRST + lost);
}

#[test]
fn a_source_that_outruns_processing_is_not_held_back() {
    let (mut ledger, outcome) = run(&[Step::Block(16_384); 5000], 2, false, u64::MAX);
    assert!(outcome.is_ok() && ledger.samples(Some(GapCause::Processing)) > 0);
    assert_eq!(ledger.end(), FIRST + 5000 * 16_384);
}

#[test]
fn a_fault_or_a_silent_skip_ends_the_run_with_its_accounts_whole() {
    let (mut ledger, outcome) =
        run(&[Step::Block(9000), Step::Fail, Step::Block(1)], 2, true, u64::MAX);
    assert!(matches!(outcome, Err(EngineError::Source(_))));
    assert_eq!((ledger.end(), ledger.samples(None)), (FIRST + 9000, 9000));

    let (mut ledger, outcome) =
        run(&[Step::Block(5), Step::Cheat, Step::Block(5)], 2, true, u64::MAX);
    assert!(matches!(outcome, Err(EngineError::BrokenStream { found, .. }) if found == FIRST + 6));
    assert_eq!(ledger.end(), FIRST + 5);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn produced_is_processed_plus_lost(
        steps in prop::collection::vec(
            prop_oneof![4 => (1usize..=16_384).prop_map(Step::Block), 1 => (1u64..99_999).prop_map(Step::Gap)],
            0..80,
        ),
        quota in 1usize..9,
        can_wait: bool,
        limit in 0u64..1_500_000,
    ) {
        let (mut produced, mut dropped) = (0, 0);
        for step in &steps {
            let (samples, is_gap) = match *step {
                Step::Gap(samples) => (samples, true),
                Step::Block(samples) => (samples as u64, false),
                _ => (0, false),
            };
            let within = samples.min(limit - produced);
            (produced, dropped) = (produced + within, dropped + within * u64::from(is_gap));
        }
        let (mut ledger, outcome) = run(&steps, quota, can_wait, limit);
        prop_assert!(outcome.is_ok());
        prop_assert_eq!(ledger.end(), FIRST + produced);
        prop_assert_eq!(ledger.samples(Some(GapCause::Card)), dropped);
        prop_assert!(!can_wait || ledger.samples(Some(GapCause::Processing)) == 0);
    }
}
