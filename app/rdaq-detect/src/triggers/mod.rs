//! The stage that reports where power, level and edge triggers are met.
//!
//! A stretch that outlasts a run is reported in pieces that adjoin. Joining them, like every other
//! rule that makes events of hits, is the sink's work.

mod power;

use std::ops::Range;

use rdaq_core::units::decibels;
use rdaq_core::{Condition, Hit, HitSink, Pool, SampleFormat, StreamInfo, Trigger};
use rdaq_stage::{End, Place, Run, Stage, StageError};

use self::power::Power;
use crate::check::check_trigger;
use crate::comparator::{Comparator, Latch};
use crate::samples::{self, Samples};
use crate::windows::{PIECE, Windows};

/// The stage for the power, level and edge triggers among `triggers`, each with its place in the
/// config's list. It passes over the other kinds.
pub fn trigger_stage(
    triggers: &[(usize, Trigger)],
    info: &StreamInfo,
    pool: &Pool,
    place: Place<'_>,
    sink: Box<dyn HitSink + Send>,
) -> Result<Box<dyn Stage>, StageError> {
    let (mut detectors, mut channels) = (Vec::new(), Vec::new());
    for (number, trigger) in triggers {
        check_trigger(*number, trigger, &info.format)?;
        if let Some(detector) = Detector::of(trigger, &info.format) {
            detectors.push((*number, detector));
            channels.push(trigger.channel);
        }
    }
    let samples = samples::open(place, pool, info.format, &channels, PIECE as usize)?;
    Ok(Box::new(TriggerStage { samples, detectors, sink }))
}

/// Samples that met a condition, and the highest mean power among them if that is measured.
type Found = (Range<u64>, Option<f64>);

enum Detector {
    Power(Power),
    Level(Comparator, Latch),
    Edge(Comparator, Latch),
}

impl Detector {
    fn of(trigger: &Trigger, format: &SampleFormat) -> Option<Self> {
        let comparator = Comparator::of(trigger, format);
        match trigger.condition {
            Condition::Power { window, above_dbfs } => {
                let windows = Windows { channel: trigger.channel, length: window };
                Some(Self::Power(Power::new(windows, above_dbfs)))
            }
            Condition::Level(_) => comparator.map(|it| Self::Level(it, Latch::Unknown)),
            Condition::Edge(_) => comparator.map(|it| Self::Edge(it, Latch::Unknown)),
            Condition::Mask(_) | Condition::External => None,
        }
    }

    /// Reads `run`, which `samples` has loaded.
    fn read(&mut self, run: &Run<'_>, samples: &mut dyn Samples) -> Result<Vec<Found>, StageError> {
        match self {
            Self::Power(power) => power.read(run, samples),
            Self::Level(comparator, latch) => {
                let stretches = comparator.stretches(latch, run, samples)?;
                let each_sample = Windows { channel: comparator.channel, length: 1 };
                power::with_peaks(&each_sample, stretches, samples)
            }
            Self::Edge(comparator, latch) => {
                Ok(comparator.edges(latch, run, samples)?.map(|at| (at..at + 1, None)).collect())
            }
        }
    }

    /// The earliest that a later hit can start, once the stream has been read up to `end`.
    fn judged(&self, end: u64) -> u64 {
        match self {
            Self::Power(power) => power.open_window_start().min(end),
            Self::Level(..) | Self::Edge(..) => end,
        }
    }
}

struct TriggerStage {
    samples: Box<dyn Samples>,
    detectors: Vec<(usize, Detector)>,
    sink: Box<dyn HitSink + Send>,
}

impl Stage for TriggerStage {
    fn process(&mut self, run: &Run<'_>) -> Result<(), StageError> {
        for part in samples::parts(run, self.samples.blocks_at_once()) {
            self.samples.load(&part)?;
            for (trigger, detector) in &mut self.detectors {
                for (Range { start, end }, peak) in detector.read(&part, &mut *self.samples)? {
                    let peak_dbfs = peak.map(|it| decibels(it) as f32);
                    let trigger = *trigger;
                    self.sink.hit(Hit { trigger, start, end, peak_dbfs, peak_offset_hz: None });
                }
                self.sink.judged(*trigger, detector.judged(part.end()));
            }
        }
        Ok(())
    }

    fn finish(&mut self, end: End) -> Result<(), StageError> {
        self.detectors.iter().for_each(|(trigger, _)| self.sink.judged(*trigger, end.index));
        Ok(())
    }
}
