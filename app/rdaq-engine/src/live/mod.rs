//! A pipeline on its own thread, watched from others.
//!
//! The acquisition thread fills a report and, a few dozen times a second, swaps it for an empty
//! one through lock-free queues. If nobody has emptied one, it goes on filling the one it has. So
//! a slow watcher sees coarser steps but never loses a count, and never holds the loop up.

mod chronicle;
mod excerpt;
mod gap_log;
mod monitor;
mod outages;
mod report;
mod spectra;
mod status;
mod totals;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub use excerpt::{Histogram, Trace};
pub use monitor::{Monitor, Plots};
pub use outages::Outage;
use rdaq_core::{
    Budget, Pool, Quota, RecordSettings, Source, SpectrumSettings, StreamInfo, Trigger,
};
use rdaq_store::Recorder;
pub use spectra::Curves;
pub use status::{LiveSpectrum, Loss, Origin, PoolStatus, State, Status};

use self::chronicle::Chronicle;
use self::report::{Exchange, Report, Reporter, Succession};
use self::spectra::Spectra;
use crate::{Compute, ComputeRequest, EngineError, Outlets, Pipeline, Setting, StagePlan, Stages};

/// How long the loop has to pick up a new processor.
const SUCCESSION_PATIENCE: Duration = Duration::from_secs(5);
const SUCCESSION_POLL: Duration = Duration::from_millis(2);

/// A running acquisition.
pub struct Acquisition {
    thread: JoinHandle<(Box<Report>, Result<(), EngineError>)>,
    stop: Arc<AtomicBool>,
    recorder: Recorder,
    stages: Stages,
    triggers: Vec<Trigger>,
    monitor: Arc<Monitor>,
    exchange: Arc<Exchange>,
    pool: Pool,
    request: ComputeRequest,
    /// Unknown after an order that timed out, which the recorder may yet obey.
    file_limits: Option<FileLimits>,
}

type FileLimits = (Option<u64>, Option<Duration>);

fn file_limits(record: &RecordSettings) -> FileLimits {
    (record.max_file_bytes, record.max_file_duration)
}

impl Acquisition {
    /// Starts acquiring from `source`, which fills `compute`'s pool, for `sample_limit` samples,
    /// with the stages of `plan` and the shares of `budget`.
    pub fn start(
        source: Box<dyn Source>,
        mut compute: Compute,
        record: &RecordSettings,
        budget: Budget,
        sample_limit: u64,
        plan: &StagePlan,
        outlets: Outlets,
    ) -> Result<Self, EngineError> {
        let (info, can_wait) = (source.info(), source.can_wait());
        let setting = Setting {
            info,
            can_wait,
            budget,
            record: Some(record),
            publish: true,
            pulse_table: None,
        };
        let (stages, feeds) = Stages::start(plan, setting, &outlets, &mut compute)?;
        let Compute { pool, processor, placement, request } = compute;
        let (recorder, feed) =
            match Recorder::spawn(record, info, &pool, Quota::new(budget.recorder)) {
                Ok(started) => started,
                Err(error) => {
                    // The next try will want the same ports.
                    drop(feeds);
                    stages.finish();
                    return Err(error.into());
                }
            };
        let pipeline = Pipeline::new(source, processor).with_recorder(feed).with_stages(feeds);
        let pipeline = pipeline.with_sample_limit(sample_limit);
        let chronicle = outlets.history.map(Chronicle::spawn).transpose();
        let chronicle = chronicle.map_err(EngineError::Thread)?;

        let (exchange, mut reporter) = Exchange::with_reporter(&info.format, &request.spectrum);
        let spectra = Spectra::new(&info, request.spectrum, placement.path, Arc::clone(&exchange));
        let (held, control) = ((pool.clone(), budget.look_back), recorder.control());
        let monitor =
            Monitor::new(info, spectra, placement, held, control, stages.views(), chronicle);
        let stop = Arc::new(AtomicBool::new(false));
        let stop_seen = Arc::clone(&stop);
        let thread = std::thread::Builder::new().name("rdaq-acquire".to_owned()).spawn(move || {
            let outcome = pipeline.run(&mut reporter, &stop_seen);
            (Reporter::into_last(reporter), outcome)
        });
        let (thread, monitor) = (thread.map_err(EngineError::Thread)?, monitor.into());
        let (file_limits, triggers) = (Some(file_limits(record)), plan.triggers.clone());
        Ok(Self {
            thread,
            stop,
            recorder,
            stages,
            triggers,
            monitor,
            exchange,
            pool,
            request,
            file_limits,
        })
    }

    /// Makes spectra another way from some block on. No sample is missed, and after an error
    /// nothing has changed.
    pub fn set_spectrum(&mut self, spectrum: SpectrumSettings) -> Result<(), EngineError> {
        if spectrum == self.request.spectrum {
            return Ok(());
        }
        let request = ComputeRequest { spectrum, ..self.request };
        let info = self.monitor.info();
        let masks = (&self.triggers[..], info.rate);
        let Compute { processor, placement, .. } =
            Compute::beside(&request, masks, self.pool.clone(), self.monitor.backend())?;
        let (exchange, reporter) = Exchange::with_reporter(&request.format, &spectrum);
        self.monitor.expect(Spectra::new(&info, spectrum, placement.path, Arc::clone(&exchange)));
        self.exchange.succession.force_push(Succession { processor, reporter });

        // Once taken, it waits only for blocks in flight, and the back end has its own deadline.
        let deadline = Instant::now() + SUCCESSION_PATIENCE;
        while self.exchange.retired.pop().is_none() {
            let withdrawn = Instant::now() > deadline && self.exchange.succession.pop().is_some();
            if withdrawn || self.has_ended() && !self.exchange.is_closed() {
                self.exchange.succession.pop();
                return Err(EngineError::Unresponsive);
            }
            std::thread::sleep(SUCCESSION_POLL);
        }
        (self.exchange, self.request) = (exchange, request);
        self.monitor.refresh();
        Ok(())
    }

    /// Gives recordings the file limits of `record`, and the stream this centre frequency. A
    /// recording under way goes on in a new file.
    pub fn relabel(
        &mut self,
        record: &RecordSettings,
        center_hz: Option<f64>,
    ) -> Result<(), EngineError> {
        let (info, limits) = (self.monitor.info(), Some(file_limits(record)));
        if (limits, center_hz) != (self.file_limits, info.center_hz) {
            self.file_limits = None;
            self.recorder.adopt(record, StreamInfo { center_hz, ..info }, &self.pool)?;
            self.file_limits = limits;
            self.monitor.set_center(center_hz);
            self.monitor.stages().captures.iter().for_each(|it| it.set_file_limits(record));
        }
        Ok(())
    }

    /// The view for other threads. It outlives the acquisition.
    pub fn monitor(&self) -> Arc<Monitor> {
        Arc::clone(&self.monitor)
    }

    /// Whether the stream has ended, by itself or in a fault.
    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Stops the source, finishes what is in flight, closes the recording and gives the final
    /// accounts.
    pub fn finish(self) -> Status {
        self.stop.store(true, Ordering::Relaxed);
        let (last, fault) = match self.thread.join() {
            Ok((last, outcome)) => (Some(last), outcome.err().map(|error| error.to_string())),
            Err(_) => (None, Some("the acquisition thread panicked".to_owned())),
        };
        let recorder = self.recorder.finish();
        self.stages.finish();
        // A fault in one CUDA stream shows in all, so a stage's own account comes first.
        let fault = self.monitor.stages().failures().next().or(fault);
        self.monitor.close(last, fault, recorder);
        self.monitor.status()
    }
}
