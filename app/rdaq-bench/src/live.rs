//! A job on the live engine, from a source that keeps to the clock and drops blocks as a card does.

use std::time::Duration;

use rdaq_capture::EventLog;
use rdaq_core::{Budget, Pace, Pool, PoolError, RecordSettings, Signal, StreamInfo};
use rdaq_engine::{Acquisition, Compute, ComputeRequest, Outlets, StagePlan, Status};
use rdaq_model::{Fill, ModelSource};
use tempfile::TempDir;

use crate::{Failure, Options};

/// How often the status is read, as a page would.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// What a config asks for.
#[derive(Debug, Clone)]
pub struct Job {
    /// The stream.
    pub info: StreamInfo,
    /// What it carries, if the config says.
    pub signal: Option<Signal>,
    /// The pool and the spectrum. The quota follows from the plan.
    pub request: ComputeRequest,
    /// The other stages.
    pub plan: StagePlan,
    /// What is recorded. Files go to a scratch folder instead of its own.
    pub record: RecordSettings,
}

/// What a run leaves.
pub(crate) struct Aftermath {
    pub(crate) status: Status,
    pub(crate) log: EventLog,
    pub(crate) files: TempDir,
}

impl Job {
    pub(crate) fn block_samples(&self) -> usize {
        Pace::block_fill(self.info.rate, self.request.layout.block_samples())
    }

    pub(crate) fn budget(&self) -> Result<Budget, PoolError> {
        let demand = self.plan.demand(&self.info, &self.request.spectrum, self.block_samples());
        Budget::live_with(&self.request.layout, demand)
    }

    /// Runs for `duration`, or until `goes_on` says otherwise.
    pub(crate) fn run<F: Fill + 'static>(
        &self,
        duration: Duration,
        samples: impl FnOnce(&Pool) -> Result<F, Failure>,
        options: &Options,
        mut goes_on: impl FnMut(&Status) -> bool,
    ) -> Result<Aftermath, Failure> {
        let budget = self.budget()?;
        let compute = Compute::new(&ComputeRequest { quota: budget.processing, ..self.request })?;
        let pool = compute.pool.clone();
        let source = Box::new(ModelSource::new(self.info, samples(&pool)?, 0, pool, budget.source));
        let (files, outlets) = (options.scratch()?, Outlets::default());
        let record = RecordSettings { dir: files.path().to_owned(), ..self.record.clone() };
        let (log, limit) = (outlets.log.clone(), self.info.rate.samples_in(duration));
        let acquisition =
            Acquisition::start(source, compute, &record, budget, limit, &self.plan, outlets)?;
        while !acquisition.has_ended()
            && options.check_interrupted().is_ok()
            && goes_on(&acquisition.monitor().status())
        {
            std::thread::sleep(WATCH_INTERVAL);
        }
        let status = acquisition.finish();
        options.check_interrupted()?;
        Ok(Aftermath { status, log, files })
    }
}

/// What each consumer has lost, in words.
pub(crate) fn losses(status: &Status) -> Vec<String> {
    let stages = &status.stages;
    let losses = status.losses.iter().map(|it| format!("{} samples ({})", it.samples, it.cause));
    let behind = stages.stages.iter().filter(|it| it.lost > 0);
    let behind = behind.map(|it| format!("{} samples (stage {})", it.lost, it.name));
    let channels = stages.channels_out.iter().filter(|it| it.lost > 0);
    let channels = channels.map(|it| format!("{} samples (channel {})", it.lost, it.name));
    let captures = stages.captures.iter().filter(|it| it.shortened + it.lost > 0);
    let captures = captures.map(|it| format!("all or part of {} captures", it.shortened + it.lost));
    losses.chain(behind).chain(channels).chain(captures).collect()
}
