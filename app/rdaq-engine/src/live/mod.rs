//! A pipeline on its own thread, watched from others.
//!
//! The acquisition thread fills a report and, a few dozen times a second, swaps it for an empty
//! one through lock-free queues. If nobody has emptied one, it goes on filling the one it has. So
//! a slow watcher sees coarser steps but never loses a count, and never holds the loop up.

mod gap_log;
mod monitor;
mod report;
mod status;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

pub use monitor::Monitor;
use rdaq_core::{Quota, RecordSettings, Source, SpectrumSettings};
use rdaq_store::Recorder;
pub use status::{LiveSpectrum, PoolStatus, State, Status};

use self::report::{Exchange, Report, Reporter};
use crate::{Compute, EngineError, Pipeline};

/// A running acquisition.
pub struct Acquisition {
    thread: JoinHandle<(Box<Report>, Result<(), EngineError>)>,
    stop: Arc<AtomicBool>,
    recorder: Recorder,
    monitor: Arc<Monitor>,
}

impl Acquisition {
    /// Starts acquiring from `source`, which fills `compute`'s pool, for `sample_limit` samples.
    /// The recorder may hold `recorder_quota` blocks.
    pub fn start(
        source: Box<dyn Source>,
        compute: Compute,
        spectrum: SpectrumSettings,
        record: &RecordSettings,
        recorder_quota: usize,
        sample_limit: u64,
    ) -> Result<Self, EngineError> {
        let (info, Compute { pool, processor, placement }) = (source.info(), compute);
        let (recorder, feed) = Recorder::spawn(record, info, &pool, Quota::new(recorder_quota))?;
        let pipeline =
            Pipeline::new(source, processor).with_recorder(feed).with_sample_limit(sample_limit);

        let (exchange, mut reporter) = Exchange::with_reporter(&info.format, &spectrum);
        let monitor = Monitor::new(info, spectrum, placement, pool, recorder.control(), exchange);
        let stop = Arc::new(AtomicBool::new(false));
        let stop_seen = Arc::clone(&stop);
        let thread = std::thread::Builder::new().name("rdaq-acquire".to_owned()).spawn(move || {
            let outcome = pipeline.run(&mut reporter, &stop_seen);
            (Reporter::into_last(reporter), outcome)
        });
        Ok(Self {
            thread: thread.map_err(EngineError::Thread)?,
            stop,
            recorder,
            monitor: monitor.into(),
        })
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
        self.monitor.close(last, fault, self.recorder.finish());
        self.monitor.status()
    }
}
