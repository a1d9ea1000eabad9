//! The watchers' side of the exchange. Whoever looks first takes in the waiting reports, under a
//! lock that the acquisition thread never touches.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rdaq_core::{DataPath, MemoryKind, Pool, SpectrumSettings, StreamInfo, Timestamp, lock};
use rdaq_dsp::SpectrumScale;
use rdaq_store::{RecorderControl, RecorderStatus};

use super::chronicle::Chronicle;
use super::report::{Exchange, Report};
use super::spectra::{Curves, Spectra};
use super::status::{LiveSpectrum, Origin, PoolStatus, State, Status};
use super::totals::Totals;
use crate::stages::Yardstick;
use crate::{BackendKind, Placement, StageViews};

/// With no report for this long, the loop is stuck.
const SILENCE: Duration = Duration::from_secs(5);

/// The state of an acquisition, for any thread.
pub struct Monitor {
    placement: Placement,
    recorder: RecorderControl,
    stages: StageViews,
    block_samples: usize,
    started: Instant,
    seen: Mutex<Seen>,
}

struct Seen {
    totals: Totals,
    life: Life,
}

enum Life {
    /// With the blocks that the look-back is meant to hold.
    Going(Pool, usize),
    /// The pool is let go, so that the next acquisition can have its memory.
    Ended { fault: Option<String>, recorder: RecorderStatus, pool: PoolStatus },
}

/// One channel as it is to be drawn now.
#[derive(Debug, Clone)]
pub struct Plots {
    /// The same allocation for as long as nothing in it changes.
    pub curves: Arc<Curves>,
    /// Rises with each new integration.
    pub sequence: u64,
    /// When the latest one ended.
    pub integrated_at: Instant,
    /// Whether it is running.
    pub state: State,
    /// The stream.
    pub info: StreamInfo,
    /// How the spectra are made.
    pub settings: SpectrumSettings,
    /// Their axis.
    pub scale: SpectrumScale,
    /// Stream index just past the last sample processed.
    pub end_index: u64,
    /// The time of that index, once the stream has begun.
    pub time: Option<Timestamp>,
    /// As in the status.
    pub lost: u64,
    /// As in the status.
    pub gap_count: u64,
}

impl Seen {
    fn state(&self) -> State {
        match (&self.life, self.totals.outages.is_out()) {
            (Life::Going(..), false) => State::Running,
            (Life::Going(..), true) => State::Interrupted,
            (Life::Ended { fault: None, .. }, false) => State::Stopped,
            (Life::Ended { .. }, _) => State::Fault,
        }
    }

    fn pool(&self) -> PoolStatus {
        match &self.life {
            Life::Going(pool, look_back) => PoolStatus {
                memory: pool.kind(),
                blocks: pool.layout().blocks(),
                free: pool.free_blocks(),
                look_back: *look_back,
            },
            Life::Ended { pool, .. } => *pool,
        }
    }
}

impl Monitor {
    pub(super) fn new(
        info: StreamInfo,
        spectra: Spectra,
        placement: Placement,
        (pool, look_back): (Pool, usize),
        recorder: RecorderControl,
        stages: StageViews,
        chronicle: Option<Chronicle>,
    ) -> Self {
        let (started, block_samples) = (Instant::now(), pool.layout().block_samples());
        let mut totals = Totals::new(info, spectra, started);
        totals.chronicle = chronicle;
        let seen = Seen { totals, life: Life::Going(pool, look_back) }.into();
        Self { placement, recorder, stages, block_samples, started, seen }
    }

    /// What there is to show of `info` before any acquisition: stopped, with no pool and no counts.
    pub fn before_start(info: StreamInfo, settings: SpectrumSettings) -> Self {
        let (started, path) = (Instant::now(), DataPath::Host);
        let (exchange, _) = Exchange::with_reporter(&info.format, &settings);
        let totals = Totals::new(info, Spectra::new(&info, settings, path, exchange), started);
        let pool = PoolStatus { memory: MemoryKind::Host, blocks: 0, free: 0, look_back: 0 };
        let life = Life::Ended { fault: None, recorder: RecorderStatus::default(), pool };
        let placement =
            Placement { backend: BackendKind::Cpu, path, device: None, notes: Vec::new() };
        let (recorder, stages) = (RecorderControl::of_none(), StageViews::default());
        let seen = Seen { totals, life }.into();
        Self { placement, recorder, stages, block_samples: 0, started, seen }
    }

    fn current(&self) -> MutexGuard<'_, Seen> {
        let mut seen = lock(&self.seen);
        seen.totals.catch_up();
        self.recorder.take_gaps().into_iter().for_each(|gap| seen.totals.add_gap(gap));
        seen
    }

    pub(super) fn close(
        &self,
        last: Option<Box<Report>>,
        fault: Option<String>,
        recorder: RecorderStatus,
    ) {
        let mut seen = self.current();
        if let Some(mut last) = last {
            seen.totals.take_in(&mut last);
        }
        seen.life = Life::Ended { fault, recorder, pool: seen.pool() };
        let chronicle = seen.totals.chronicle.take();
        drop(seen);
        chronicle.into_iter().for_each(Chronicle::finish);
    }

    pub(super) fn expect(&self, spectra: Spectra) {
        self.current().totals.next_spectra = Some(spectra);
    }

    pub(super) fn set_center(&self, center_hz: Option<f64>) {
        self.stages.set_center(center_hz);
        let totals = &mut self.current().totals;
        if std::mem::replace(&mut totals.info.center_hz, center_hz) != center_hz {
            totals.spectra.reset();
        }
    }

    pub(super) fn backend(&self) -> BackendKind {
        self.placement.backend
    }

    /// The stream.
    pub fn info(&self) -> StreamInfo {
        self.current().totals.info
    }

    /// Takes in the waiting reports. Call it a few dozen times a second to keep the view fresh.
    pub fn refresh(&self) {
        drop(self.current());
    }

    /// Starts and stops recordings.
    pub fn recorder(&self) -> &RecorderControl {
        &self.recorder
    }

    /// What the stages have found.
    pub fn stages(&self) -> &StageViews {
        &self.stages
    }

    /// When the loop last reported. It does so with or without samples.
    pub fn heard_at(&self) -> Instant {
        self.current().totals.reported_at
    }

    /// Whether the loop should be reporting, and has not for seconds.
    pub fn is_stuck(&self) -> bool {
        let seen = self.current();
        matches!(seen.life, Life::Going(..)) && seen.totals.reported_at.elapsed() >= SILENCE
    }

    /// Whether the loop is running, has its source, and has been heard from lately.
    pub fn is_healthy(&self) -> bool {
        let state = self.current().state();
        state == State::Running && !self.is_stuck()
    }

    /// Starts the average, the max-hold and the levels afresh.
    pub fn reset_spectrum(&self) {
        self.current().totals.spectra.reset();
    }

    /// The accounts now.
    pub fn status(&self) -> Status {
        let seen = self.current();
        let (totals, info) = (&seen.totals, seen.totals.info);
        let elapsed_s = (totals.reported_at - self.started).as_secs_f64();
        let (fault, recorder, rate) = match &seen.life {
            Life::Going(..) => (None, self.recorder.status(), totals.recent_rate_hz()),
            Life::Ended { fault, recorder, .. } => {
                (fault.clone(), recorder.clone(), totals.processed as f64 / elapsed_s.max(1e-9))
            }
        };
        let losses = totals.losses();
        let (backend, block_samples) = (self.placement.backend, self.block_samples);
        let yardstick = Yardstick { backend, rate: info.rate, block_samples };
        let stages = self.stages.status(yardstick, totals.work());
        let alarms = totals.outages.alarms().chain(fault).chain(recorder.alarm.clone());
        Status {
            state: seen.state(),
            source: info.kind,
            backend: self.placement.backend,
            path: totals.spectra.path,
            produced: totals.processed + totals.lost,
            processed: totals.processed,
            lost: totals.lost,
            gaps: totals.gaps.in_stream_order(),
            gap_count: totals.gaps.count(),
            last_gap_at: losses.iter().map(|loss| loss.last_at).max(),
            losses,
            origin: totals.anchor.map(|it| Origin { index: it.index, time: it.time }),
            outages: totals.outages.latest(),
            outage_count: totals.outages.count(),
            recordings: recorder.recordings.clone(),
            modelled: info.modelled,
            format: info.format.datatype(),
            channels: info.format.channels(),
            sample_rate_hz: info.rate.hz(),
            center_hz: info.center_hz,
            stream_bytes_per_s: info.rate.hz() * info.format.sample_bytes() as f64,
            spectrum: totals.spectra.settings,
            elapsed_s,
            processed_rate_hz: rate.round(),
            device: self.placement.device.clone(),
            levels: totals.spectra.levels_since_reset(),
            pool: seen.pool(),
            alarms: alarms.chain(self.stages.alarms()).collect(),
            recorder,
            stages,
            notes: self.placement.notes.clone(),
        }
    }

    /// The spectra of one channel, or of all; `None` if there is no such channel.
    pub fn spectrum(&self, channel: Option<usize>) -> Option<LiveSpectrum> {
        let seen = self.current();
        let Totals { info, spectra, sequence, .. } = &seen.totals;
        let count = info.format.channels();
        let wanted = match channel {
            Some(channel) => (channel < count).then(|| channel..channel + 1)?,
            None => 0..count,
        };
        let figures: Vec<_> = wanted.map(|channel| spectra.figures(channel)).collect();
        let axis = LiveSpectrum {
            sequence: *sequence,
            modelled: info.modelled,
            center_hz: info.center_hz,
            sample_rate_hz: info.rate.hz(),
            settings: spectra.settings,
            first_hz: spectra.scale.first_hz(),
            step_hz: spectra.scale.step_hz(),
            channels: Vec::new(),
        };
        drop(seen);
        Some(LiveSpectrum {
            channels: figures.into_iter().map(|finish| finish()).collect(),
            ..axis
        })
    }

    /// What is drawn of `channel`, or of the last one if there are fewer. Asking again costs
    /// little until there is something new.
    pub fn plots(&self, channel: usize) -> Plots {
        let mut seen = self.current();
        let (state, totals) = (seen.state(), &mut seen.totals);
        let channel = channel.min(totals.info.format.channels() - 1);
        let end_index = totals.end_index.or(totals.anchor.map(|it| it.index)).unwrap_or(0);
        Plots {
            curves: totals.spectra.curves(channel, &mut totals.excerpts),
            sequence: totals.sequence,
            integrated_at: totals.integrated_at,
            state,
            info: totals.info,
            settings: totals.spectra.settings,
            scale: totals.spectra.scale,
            end_index,
            time: totals.anchor.map(|anchor| anchor.time_of(end_index, totals.info.rate)),
            lost: totals.lost,
            gap_count: totals.gaps.count(),
        }
    }
}
