//! The watchers' side of the exchange. Whoever looks first takes in the waiting reports, under a
//! lock that the acquisition thread never touches.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rdaq_core::{Pool, SpectrumSettings, StreamInfo};
use rdaq_dsp::{Integration, SpectrumScale};
use rdaq_store::{RecorderControl, RecorderStatus};

use super::gap_log::GapLog;
use super::report::{Exchange, Report};
use super::status::{LiveSpectrum, PoolStatus, State, Status};
use crate::{ChannelFigures, LevelFigures, Placement, SpectrumFigures};

const RATE_WINDOW: Duration = Duration::from_secs(2);
/// With no report for this long, the loop is stuck.
const SILENCE: Duration = Duration::from_secs(5);

/// The state of an acquisition, for any thread.
pub struct Monitor {
    info: StreamInfo,
    settings: SpectrumSettings,
    scale: SpectrumScale,
    placement: Placement,
    pool: Pool,
    recorder: RecorderControl,
    exchange: Arc<Exchange>,
    started: Instant,
    totals: Mutex<Totals>,
}

struct Totals {
    processed: u64,
    lost: u64,
    gaps: GapLog,
    since_reset: Integration,
    /// The last report that had a frame, and how many such there have been.
    latest: Integration,
    sequence: u64,
    /// `processed` at the time of each recent report that raised it.
    progress: VecDeque<(Instant, u64)>,
    reported_at: Instant,
    ending: Option<Ending>,
}

struct Ending {
    fault: Option<String>,
    recorder: RecorderStatus,
}

impl Totals {
    fn take_in(&mut self, report: &mut Report) {
        self.processed += report.sums.samples;
        self.lost += std::mem::take(&mut report.lost);
        self.gaps.take_from(&mut report.gaps);
        self.since_reset.add(&report.sums);
        self.reported_at = report.closed_at;
        if report.sums.samples > 0 {
            self.progress.push_back((report.closed_at, self.processed));
        }
        self.progress.retain(|(at, _)| report.closed_at - *at <= RATE_WINDOW);
        if report.sums.frames > 0 {
            std::mem::swap(&mut self.latest, &mut report.sums);
            self.sequence += 1;
        }
        report.sums.clear();
    }

    fn recent_rate_hz(&self) -> f64 {
        match (self.progress.front(), self.progress.back()) {
            (Some((from, before)), Some((to, after))) if to > from => {
                (after - before) as f64 / (*to - *from).as_secs_f64()
            }
            _ => 0.0,
        }
    }
}

impl Monitor {
    pub(super) fn new(
        info: StreamInfo,
        settings: SpectrumSettings,
        placement: Placement,
        pool: Pool,
        recorder: RecorderControl,
        exchange: Arc<Exchange>,
    ) -> Self {
        let started = Instant::now();
        let totals = Mutex::new(Totals {
            processed: 0,
            lost: 0,
            gaps: GapLog::new(),
            since_reset: Integration::new(&info.format, &settings),
            latest: Integration::new(&info.format, &settings),
            sequence: 0,
            progress: VecDeque::new(),
            reported_at: started,
            ending: None,
        });
        let scale = SpectrumScale::new(&info.format, info.rate, &settings);
        Self { info, settings, scale, placement, pool, recorder, exchange, started, totals }
    }

    fn current(&self) -> MutexGuard<'_, Totals> {
        let mut totals = self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(mut report) = self.exchange.filled.pop() {
            totals.take_in(&mut report);
            self.exchange.emptied.force_push(report);
        }
        self.recorder.take_gaps().into_iter().for_each(|gap| totals.gaps.push(gap));
        totals
    }

    pub(super) fn close(
        &self,
        last: Option<Box<Report>>,
        fault: Option<String>,
        recorder: RecorderStatus,
    ) {
        let mut totals = self.current();
        if let Some(mut last) = last {
            totals.take_in(&mut last);
        }
        totals.ending = Some(Ending { fault, recorder });
    }

    /// Takes in the waiting reports. Call it a few dozen times a second to keep the view fresh.
    pub fn refresh(&self) {
        drop(self.current());
    }

    /// Starts and stops recordings.
    pub fn recorder(&self) -> &RecorderControl {
        &self.recorder
    }

    /// Whether the loop is running and has been heard from lately.
    pub fn is_healthy(&self) -> bool {
        let totals = self.current();
        totals.ending.is_none() && totals.reported_at.elapsed() < SILENCE
    }

    /// Starts the average, the max-hold and the levels afresh.
    pub fn reset_spectrum(&self) {
        self.current().since_reset.clear();
    }

    /// The accounts now.
    pub fn status(&self) -> Status {
        let totals = self.current();
        let elapsed_s = (totals.reported_at - self.started).as_secs_f64();
        let (state, fault, recorder, rate) = match &totals.ending {
            None => (State::Running, None, self.recorder.status(), totals.recent_rate_hz()),
            Some(Ending { fault, recorder }) => (
                if fault.is_some() { State::Fault } else { State::Stopped },
                fault.clone(),
                recorder.clone(),
                totals.processed as f64 / elapsed_s.max(1e-9),
            ),
        };
        let sums = &totals.since_reset;
        let levels = sums.channels.iter().map(|it| LevelFigures::new(&it.levels, sums.samples));
        Status {
            state,
            source: self.info.kind,
            backend: self.placement.backend,
            path: self.placement.path,
            produced: totals.processed + totals.lost,
            processed: totals.processed,
            lost: totals.lost,
            gaps: totals.gaps.in_stream_order(),
            gap_count: totals.gaps.count(),
            recordings: recorder.recordings.clone(),
            modelled: self.info.modelled,
            format: self.info.format.datatype(),
            channels: self.info.format.channels(),
            sample_rate_hz: self.info.rate.hz(),
            center_hz: self.info.center_hz,
            elapsed_s,
            processed_rate_hz: rate.round(),
            device: self.placement.device.clone(),
            levels: levels.collect(),
            pool: PoolStatus {
                memory: self.pool.kind(),
                blocks: self.pool.layout().blocks(),
                free: self.pool.free_blocks(),
            },
            alarms: fault.into_iter().chain(recorder.alarm.clone()).collect(),
            recorder,
            notes: self.placement.notes.clone(),
        }
    }

    /// The spectra of one channel, or of all; `None` if there is no such channel.
    pub fn spectrum(&self, channel: Option<usize>) -> Option<LiveSpectrum> {
        let count = self.info.format.channels();
        let wanted = match channel {
            Some(channel) => (channel < count).then(|| channel..channel + 1)?,
            None => 0..count,
        };
        let (totals, scale) = (self.current(), &self.scale);
        let (latest, all) = (&totals.latest, &totals.since_reset);
        let figures = |channel: usize| {
            let (recent, held) = (&latest.channels[channel], &all.channels[channel]);
            // A count of clipped samples is only useful if it does not vanish 40 ms later.
            let (clipped, invalid) = (held.levels.clipped, held.levels.invalid);
            let levels = LevelFigures::new(&recent.levels, latest.samples);
            let spectrum = SpectrumFigures::new(
                scale,
                latest.frames,
                scale.average_db(recent, latest.frames),
                Some(scale.average_db(held, all.frames)),
                scale.max_hold_db(held, all.frames),
            );
            ChannelFigures {
                channel,
                levels: LevelFigures { clipped, invalid, ..levels },
                spectrum,
            }
        };
        Some(LiveSpectrum {
            sequence: totals.sequence,
            modelled: self.info.modelled,
            center_hz: self.info.center_hz,
            sample_rate_hz: self.info.rate.hz(),
            settings: self.settings,
            first_hz: scale.first_hz(),
            step_hz: scale.step_hz(),
            channels: wanted.map(figures).collect(),
        })
    }
}
