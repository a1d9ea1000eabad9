//! What the API may ask of the station, and what it may tell it to do.

use rdaq_capture::EventLog;
use rdaq_core::{SourceKind, lock};
use rdaq_doctor::Diagnosis;
use rdaq_history::History;
use rdaq_web::documents::{
    Busy, ChangedSettings, InstrumentStatus, Log, SelfTest, Settings, System,
};
use rdaq_web::{Command, Declined, Instrument, Run};
use serde_json::Value;

use super::filling::Filling;
use super::{Shown, Station, alerts, kernels, system, update};
use crate::{console, doctor, log, selftest};

impl Instrument for Station {
    fn run(&self) -> Run {
        lock(&self.shown).run.clone()
    }

    fn status(&self) -> InstrumentStatus {
        let Shown { run, card, earlier_runs, busy, failure, is_acquiring, .. } = self.shown();
        let mut accounts = run.monitor.status();
        let card = card.map(|card| card.status(&mut accounts));
        // They never clear, and the last alarm is taken as the reason why acquisition stopped.
        accounts.alarms.splice(..0, crate::panics::alarms());
        accounts.alarms.extend(failure.iter().map(|it| format!("{}{it}", alerts::NO_START)));
        accounts.alarms.extend(kernels::alarms(&accounts));
        let archive: Vec<_> = self.archive.alarms().collect();
        accounts.alarms.extend_from_slice(&archive);
        let mut status = InstrumentStatus {
            disk: self.surroundings.disk(&run.monitor.info()),
            host: self.surroundings.readings(),
            all_runs: earlier_runs.plus(&accounts),
            accounts,
            run: run.number,
            busy: busy.map(|(busy, _)| busy),
            card,
            update: update::status(),
            alerts: Vec::new(),
        };
        let filling = Filling::of(&run.monitor, &status.accounts);
        let is_stuck = is_acquiring && run.monitor.is_stuck();
        status.alerts = alerts::of(&status, &archive, filling, is_stuck, self.stays);
        status
    }

    fn obey(&self, command: Command) -> Result<(), Declined> {
        let recorder = |error| Declined::conflict("recorder", error);
        match command {
            Command::StartAcquiring => self.in_turn(Busy::Starting, |runs| {
                (self.begin_as_configured(runs))
                    .map_err(|failure| Declined::conflict("acquisition", failure.message))?;
                runs.outlives_stream = true;
                Ok(())
            }),
            Command::StopAcquiring => self.in_turn(Busy::Stopping, |runs| {
                self.end(runs);
                lock(&self.shown).failure = None;
                Ok(())
            }),
            Command::StartRecording => {
                let mut runs = lock(&self.runs);
                self.run().monitor.recorder().start().map_err(recorder)?;
                runs.wanted.source = true;
                runs.awaits_disk &= !runs.wanted.channels.is_empty();
                console::say("recording", "started on request");
                Ok(())
            }
            Command::StopRecording => {
                let mut runs = lock(&self.runs);
                runs.wanted.source = false;
                self.run().monitor.recorder().stop().map_err(recorder)?;
                console::say("recording", "stopped on request");
                Ok(())
            }
        }
    }

    fn record_channel(&self, name: &str, on: bool) -> Result<(), Declined> {
        let (mut runs, shown) = (lock(&self.runs), self.shown());
        if !on {
            runs.wanted.channels.remove(name);
        }
        match shown.run.monitor.stages().channels.as_ref().filter(|_| shown.is_acquiring) {
            Some(channels) => channels.set_recording(name, on).map_err(|it| it.to_string()),
            None if on => Err("this channel is not running; start acquisition first".to_owned()),
            None => Ok(()),
        }
        .map_err(|message| Declined::conflict("recorder", message))?;
        runs.wanted.channels.extend(on.then(|| name.to_owned()));
        Ok(())
    }

    fn events(&self) -> EventLog {
        self.archive.events.clone()
    }

    fn history(&self) -> Option<History> {
        self.archive.current_history()
    }

    fn enable_kernel(&self, name: &str) -> Result<(), Declined> {
        self.enable(name)
    }

    fn settings(&self) -> Settings {
        self.describe(&self.shown().file)
    }

    fn change_settings(&self, patch: &Value, dry_run: bool) -> Result<ChangedSettings, Declined> {
        match dry_run {
            true => self.try_patch(patch),
            false => self.in_turn(Busy::Applying, |runs| self.apply_patch(runs, patch)),
        }
    }

    fn reload_settings(&self) -> Result<ChangedSettings, Declined> {
        self.in_turn(Busy::Applying, |runs| self.reload(runs))
    }

    fn system(&self) -> System {
        system::describe(&self.status(), self.started.elapsed())
    }

    fn log(&self, after: u64) -> Log {
        log::after(after)
    }

    fn doctor(&self) -> Diagnosis {
        doctor::examine(&self.config_in_force())
    }

    fn selftest(&self) -> Result<SelfTest, Declined> {
        self.in_turn(Busy::SelfTest, |_| {
            let Shown { run, is_acquiring, .. } = self.shown();
            if is_acquiring && run.monitor.info().kind == SourceKind::Card {
                let message = "the self-test needs the card to itself; stop acquisition first";
                return Err(Declined::conflict("busy", message));
            }
            let outcome = selftest::whole_instrument(&self.config_in_force());
            console::say("self-test", if outcome.passed { "nothing failed" } else { "FAILED" });
            Ok(outcome)
        })
    }

    fn driver_state(&self) -> String {
        system::driver_state()
    }
}
