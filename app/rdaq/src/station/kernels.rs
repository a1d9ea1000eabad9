//! The owner's kernels across runs: which are left out, letting one back in, and both ends of the
//! restart that follows a fault.

use std::path::Path;
use std::time::{Duration, Instant};

use rdaq_config::Config;
use rdaq_core::{Anchor, Gap, KernelSettings, StreamInfo, lock};
use rdaq_engine::{Acquisition, BackendKind, Status};
use rdaq_http::TokenFile;
use rdaq_kernel::{KernelState, KernelStatus, Note, Quarantine};
use rdaq_stage::StageError;
use rdaq_web::Declined;
use rdaq_web::documents::Busy;

use super::Station;
use super::wanted::Wanted;
use crate::console;
use crate::failure::Failure;
use crate::restart::{Course, Stop};
use crate::source::Misfit;

/// How every alarm about a kernel begins.
pub(super) const ALARM: &str = "kernel ";
/// The loop meets the broken GPU with its next block, and a block takes half a second at most.
const TIME_TO_NOTICE: Duration = Duration::from_secs(2);

/// The notes are kept beside the tokens.
pub(super) fn quarantine(config: &Config, unsaved: Vec<Note>) -> Quarantine {
    let tokens = TokenFile::find(config.http.state_dir.as_deref()).map(|it| it.path()).ok();
    Quarantine::new(tokens.as_deref().and_then(Path::parent), unsaved)
}

pub(super) fn alarms(accounts: &Status) -> Vec<String> {
    let alarms_of = |KernelStatus { name, cause, alarm, .. }: &KernelStatus| {
        let cure = "mend its file or parameters, then enable it again";
        let disabled = cause.as_ref().map(|it| format!("{ALARM}{name} is disabled: {it}; {cure}"));
        let unrecorded = alarm.as_ref().map(|it| format!("{ALARM}{name} is not recorded: {it}"));
        disabled.into_iter().chain(unrecorded)
    };
    accounts.stages.kernels.iter().flat_map(alarms_of).collect()
}

/// Finds what would keep `kernel` from loading, short of loading it.
fn vet(kernel: &KernelSettings, info: &StreamInfo, on_cpu: bool) -> Result<(), StageError> {
    rdaq_kernel::check(kernel, Some(info))?;
    if on_cpu { Err(rdaq_kernel::needs_gpu(kernel)) } else { Ok(()) }
}

impl Station {
    pub(crate) fn quarantine(&self) -> Quarantine {
        self.quarantine.clone()
    }

    /// Finds what would keep any kernel of `config` from loading, unless it is disabled anyway.
    pub(super) fn vet_kernels(
        &self,
        config: &Config,
        info: &StreamInfo,
        on_cpu: bool,
    ) -> Result<(), Misfit> {
        let kernels = config.kernels.iter().enumerate();
        kernels.filter(|(_, it)| !self.quarantine.holds(it)).try_for_each(|(place, kernel)| {
            let field = format!("kernels[{place}].file");
            vet(kernel, info, on_cpu).map_err(|error| Misfit { field, message: error.to_string() })
        })
    }

    /// Starts the run again with the kernel, unless it is in it already.
    pub(super) fn enable(&self, name: &str) -> Result<(), Declined> {
        self.in_turn(Busy::Applying, |runs| {
            let shown = self.shown();
            let (config, monitor) = (shown.file.config(), &shown.run.monitor);
            let view = monitor.stages().kernels.iter().find(|view| {
                let status = view.status();
                status.name == name && status.state == KernelState::Disabled
            });
            let kernel = config.kernels.iter().find(|kernel| kernel.name == name);
            if let Some(kernel) = kernel.filter(|_| view.is_some() && shown.is_acquiring) {
                let on_cpu = monitor.status().backend == BackendKind::Cpu;
                vet(kernel, &monitor.info(), on_cpu)
                    .map_err(|it| Declined::conflict("kernel", it))?;
            }
            self.quarantine.release(name).map_err(|error| Declined::conflict("kernel", error))?;
            let Some(view) = view else { return Ok(()) };
            view.forget_fault();
            console::say("kernel", format!("{name} is enabled on request"));
            if !shown.is_acquiring {
                return Ok(());
            }
            let wanted = runs.wanted.clone();
            runs.outlives_stream = true;
            self.end(runs);
            let begun = self.begin_even_without_disk(runs, config, &wanted);
            begun.map_err(|failure| Declined::conflict("kernel", failure.message))
        })
    }

    /// Ends the run after a kernel's fault, and lets no other begin.
    pub(crate) fn end_for_restart(&self) -> Course {
        self.in_turn(Busy::Stopping, |runs| {
            // A run that ends by itself has its recording say that a fault ended it.
            let deadline = Instant::now() + TIME_TO_NOTICE;
            while !runs.current.as_ref().is_none_or(Acquisition::has_ended)
                && Instant::now() < deadline
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            let acquiring =
                runs.current.is_some() || runs.is_closed || self.shown().failure.is_some();
            self.end(runs);
            runs.is_closed = true;
            Course {
                acquiring,
                recording: runs.wanted.source,
                channels: runs.wanted.channels.clone(),
                outlives_stream: runs.outlives_stream,
                time_left: runs.time_left,
            }
        })
    }

    /// Where the latest run's stream has got to, if it has begun.
    pub(crate) fn stopped_at(&self, reason: String) -> Option<Stop> {
        let monitor = self.shown().run.monitor;
        let Status { origin, gaps, .. } = monitor.status();
        // The blocks that the GPU never finished are gaps.
        let index = gaps.iter().map(Gap::end).fold(monitor.plots(0).end_index, u64::max);
        let anchor = origin.map(|it| Anchor { index: it.index, time: it.time })?;
        Some(Stop { index, time: anchor.time_of(index, monitor.info().rate).to_string(), reason })
    }

    /// Begins as the process before this one left off.
    pub(crate) fn resume(&self, course: Course) -> Result<(), Failure> {
        let (mut runs, file) = (lock(&self.runs), self.shown().file);
        (runs.outlives_stream, runs.time_left) = (course.outlives_stream, course.time_left);
        let wanted = Wanted { source: course.recording, channels: course.channels };
        // The file may have been edited since the last process read it.
        let wanted = wanted.after_change(file.config(), file.config());
        runs.wanted = wanted.clone();
        let begin = || self.begin_even_without_disk(&mut runs, file.config(), &wanted);
        // With `--stay` a failure is an alarm, and is tried again.
        course.acquiring.then(begin).filter(|_| !self.stays).unwrap_or(Ok(()))
    }
}
