//! Beginning and ending runs, and whether the end of one is the end of the process.

use std::net::TcpListener;
use std::sync::{Arc, TryLockError};
use std::time::Duration;

use rdaq_config::Config;
use rdaq_core::{BackendChoice, Quota, RecordSettings, lock};
use rdaq_engine::{Acquisition, BackendKind, Outlets, State, Status};
use rdaq_store::Recorder;
use rdaq_web::Run;
use rdaq_web::documents::Busy;

use super::limits::open_source;
use super::wanted::Wanted;
use super::{Station, replayed_file};
use crate::card::view::CardView;
use crate::console::{self, grouped};
use crate::failure::Failure;
use crate::restart::{Resumed, Stop};
use crate::source::{Connected, OpenSource, compute_request, stage_plan};

pub(super) struct Runs {
    pub(super) current: Option<Acquisition>,
    count: u64,
    /// What is left of `--duration`.
    pub(super) time_left: Option<Duration>,
    /// Where the process before this one stopped, until a run has gone on from there.
    stop: Option<Stop>,
    /// What is to be recorded, even if that has failed.
    pub(super) wanted: Wanted,
    /// Somebody will want the page when the stream has ended.
    pub(super) outlives_stream: bool,
    /// Recording is wanted, but its disk has not been usable since the run began.
    pub(super) awaits_disk: bool,
    /// The process is ending.
    pub(super) is_closed: bool,
}

impl Runs {
    pub(super) fn lasting(time_left: Option<Duration>, stop: Option<Stop>) -> Self {
        Self {
            current: None,
            count: 0,
            time_left,
            stop,
            wanted: Wanted::default(),
            outlives_stream: false,
            awaits_disk: false,
            is_closed: false,
        }
    }

    fn begin(
        &mut self,
        source: OpenSource,
        config: &Config,
        backend: Option<BackendChoice>,
        wanted: &Wanted,
        outlets: Outlets,
    ) -> Result<(Run, Option<Arc<CardView>>), Failure> {
        let (info, budget) = (source.info, source.budget);
        let request = compute_request(config, info.format, (source.layout, budget), backend);
        let Connected { source, compute, card, doorbell } = source.connect(&request)?;
        let source = Resumed::after(self.stop.as_ref(), source);
        let outlets = Outlets { doorbell, ..outlets };
        let limit = self.time_left.map_or(u64::MAX, |left| info.rate.samples_in(left));
        let record = RecordSettings { mode: wanted.mode(), ..config.record.clone() };
        let mut plan = stage_plan(config);
        plan.channels_out.iter_mut().for_each(|it| it.record = wanted.channels.contains(&it.name));
        let acquisition =
            Acquisition::start(source, compute, &record, budget, limit, &plan, outlets)?;
        (self.count, self.wanted, self.awaits_disk) = (self.count + 1, wanted.clone(), false);
        let run = Run { number: self.count, monitor: acquisition.monitor() };
        (self.current, self.stop) = (Some(acquisition), None);
        Ok((run, card.map(Arc::new)))
    }

    fn end(&mut self) -> Option<Status> {
        let acquisition = self.current.take()?;
        let rate = acquisition.monitor().info().rate;
        let last = acquisition.finish();
        if let Some(left) = &mut self.time_left {
            self.is_closed |= last.produced >= rate.samples_in(*left);
            *left = left.saturating_sub(rate.duration_of(last.produced));
        }
        Some(last)
    }
}

impl Station {
    /// Begins a run, unless one is going.
    pub(super) fn begin(
        &self,
        runs: &mut Runs,
        config: &Config,
        wanted: &Wanted,
    ) -> Result<(), Failure> {
        if runs.current.is_some() {
            return Ok(());
        } else if runs.is_closed {
            return Err(Failure::fault("rdaq is exiting"));
        }
        self.begin_from(runs, open_source(config).map_err(Failure::from), config, wanted)
    }

    /// A disk that takes no recording is no reason to stay stopped. Its alarm says what is amiss.
    pub(super) fn begin_even_without_disk(
        &self,
        runs: &mut Runs,
        config: &Config,
        wanted: &Wanted,
    ) -> Result<(), Failure> {
        match self.begin(runs, config, wanted) {
            Err(_) if !wanted.is_nothing() => {
                self.begin(runs, config, &Wanted::default())?;
                runs.awaits_disk = !wanted.start_in(&self.shown().run.monitor);
                runs.wanted = wanted.clone();
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub(super) fn begin_from(
        &self,
        runs: &mut Runs,
        source: Result<OpenSource, Failure>,
        config: &Config,
        wanted: &Wanted,
    ) -> Result<(), Failure> {
        let history = self.archive.history(config.history.as_ref());
        let (log, quarantine) = (self.archive.events.clone(), self.quarantine());
        let library = Some(self.library());
        let outlets = Outlets { log, library, history, quarantine, doorbell: None };
        lock(&self.shown).replayed = replayed_file(config).cloned();
        let begun = source.and_then(|it| runs.begin(it, config, self.backend, wanted, outlets));
        let mut shown = lock(&self.shown);
        shown.failure = begun.as_ref().err().map(|failure| failure.message.clone());
        let earlier_runs = shown.earlier_runs.plus(&shown.run.monitor.status());
        (shown.run, shown.card) = begun?;
        shown.earlier_runs = earlier_runs;
        shown.is_acquiring = true;
        Ok(())
    }

    /// Does all that a start would but take samples, so that what is saved is known to start.
    pub(super) fn rehearse(&self, config: &Config) -> Result<(), Failure> {
        let source = open_source(config)?;
        let (info, pool) = (source.info, (source.layout, source.budget));
        let connected =
            source.connect(&compute_request(config, info.format, pool, self.backend))?;
        let record = RecordSettings { mode: Wanted::by(config).mode(), ..config.record.clone() };
        Recorder::spawn(&record, info, &connected.compute.pool, Quota::new(1))?;
        for listen in config.channels_out.iter().filter_map(|it| Some(it.zeromq?.listen)) {
            let taken = |error| Failure::bad_input(format!("cannot publish on {listen}: {error}"));
            TcpListener::bind(listen).map_err(taken)?;
        }
        let on_cpu = connected.compute.placement.backend == BackendKind::Cpu;
        Ok(self.vet_kernels(config, &info, on_cpu)?)
    }

    /// Ends the run, if one is going. The next one starts new accounts, so the log keeps these.
    pub(super) fn end(&self, runs: &mut Runs) -> Option<State> {
        // A thread that is stuck already gets no more time for being told to stop.
        lock(&self.shown).is_acquiring &= runs.current.as_ref().is_some_and(is_stuck);
        let last = runs.end();
        lock(&self.shown).is_acquiring = false;
        let Status { state, produced, lost, recorder, alarms, .. } = last?;
        let [produced, lost, recorded, missed] =
            [produced, lost, recorder.recorded, recorder.lost].map(grouped);
        let counts =
            format!("produced {produced}, lost {lost}; recorded {recorded}, missed {missed}");
        let label = if alarms.is_empty() { "stopped" } else { "warning" };
        let stood: String =
            alarms.iter().map(|alarm| format!("; with the alarm: {alarm}")).collect();
        console::say(label, format!("run {}: {counts}{stood}", runs.count));
        Some(state)
    }

    /// Closes a run that has ended by itself, and says whether the process has more to do. After
    /// a fault it has not: only a new process cures some.
    pub(crate) fn goes_on(&self) -> bool {
        let mut runs = match self.runs.try_lock() {
            Ok(runs) => runs,
            Err(TryLockError::WouldBlock) => return true,
            Err(TryLockError::Poisoned(_)) => return false,
        };
        if runs.current.as_ref().is_some_and(Acquisition::has_ended) {
            let state = self.showing(Busy::Stopping, || self.end(&mut runs));
            runs.is_closed |= state == Some(State::Fault) || !runs.outlives_stream;
        }
        !runs.is_closed
    }

    /// Ends the run, and lets no other begin.
    pub(crate) fn shut_down(&self) {
        self.in_turn(Busy::Stopping, |runs| {
            self.end(runs);
            runs.is_closed = true;
        });
    }
}

fn is_stuck(acquisition: &Acquisition) -> bool {
    acquisition.monitor().is_stuck()
}
