//! A change of settings, whole or not at all: it is checked, written beside the config file,
//! applied, and only then put in that file's place. If a step fails, the old settings run again.

use std::sync::Arc;

use rdaq_config::{Config, ConfigFile, SaveError, SourceConfig};
use rdaq_core::{BackendChoice, lock};
use rdaq_http::FieldError;
use rdaq_web::Declined;
use rdaq_web::documents::{ChangedSettings, Settings};
use serde_json::Value;

use super::Station;
use super::limits::open_source;
use super::runs::Runs;
use super::wanted::Wanted;
use crate::console;
use crate::failure::Failure;
use crate::source::stage_plan;

/// Characters of a setting that the log shows.
const LONGEST_VALUE: usize = 300;

/// Whether `new` needs another source, pool, back end or stage than `old`.
pub(super) fn needs_restart(old: &Config, new: &Config) -> bool {
    let without_center = |config: &Config| {
        let mut source = config.source.clone();
        match &mut source {
            Some(SourceConfig::Card(card)) => card.stream.center_hz = None,
            Some(SourceConfig::Model { stream, .. }) => stream.center_hz = None,
            Some(SourceConfig::Replay(replay)) => replay.center_hz = None,
            None => {}
        }
        // The recorders of channels and kernels take their limits only at the start.
        let has_recorders = !config.channels_out.is_empty() || !config.kernels.is_empty();
        let limits = (config.record.max_file_bytes, config.record.max_file_duration);
        let stages = (stage_plan(config), has_recorders.then_some(limits));
        (source, config.pool, config.processing, stages, config.history.clone())
    };
    without_center(old) != without_center(new)
}

/// `key: old -> new` for each value that differs.
fn differences(key: &str, old: &Value, new: &Value) -> Vec<String> {
    match new.as_object() {
        Some(keys) => (keys.iter())
            .flat_map(|(name, value)| {
                differences(format!("{key}.{name}").trim_start_matches('.'), &old[name], value)
            })
            .collect(),
        None => {
            Vec::from_iter((old != new).then(|| format!("{key}: {} -> {}", cut(old), cut(new))))
        }
    }
}

/// A mask of a thousand points would flood the log.
fn cut(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

fn not_saved(error: &SaveError) -> Declined {
    let code = if error.is_changed_on_disk() { "config_changed" } else { "not_applied" };
    Declined::conflict(code, error)
}

impl Station {
    pub(super) fn describe(&self, file: &ConfigFile) -> Settings {
        let mut choices = rdaq_config::choices(file.config());
        if let Some(backends) = choices.get_mut("processing.backend") {
            backends.retain(|it| cfg!(feature = "cuda") || it != BackendChoice::Cuda.name());
        }
        Settings {
            values: file.config().to_json(),
            file: file.path().map(|path| path.display().to_string()),
            file_changed: self.shown().file.changed_on_disk(),
            locked: self.locked(),
            choices,
        }
    }

    fn patched(&self, patch: &Value) -> Result<ConfigFile, Declined> {
        let old = self.shown().file;
        let (patch, found) = self.with_recording_found(patch, old.config())?;
        let new = old.patched(&patch).map_err(|problems| {
            let fields = problems.into_iter();
            Declined::Invalid(
                fields.map(|it| FieldError { field: it.field, message: it.message }).collect(),
            )
        })?;
        let both = (old.config(), new.config());
        self.check_locks(both, |_| true)?;
        Self::check_file(both, found.as_ref())?;
        self.check_usable(new.config())?;
        Ok(new)
    }

    pub(super) fn try_patch(&self, patch: &Value) -> Result<ChangedSettings, Declined> {
        let (shown, new) = (self.shown(), self.patched(patch)?);
        let restarted = shown.is_acquiring && needs_restart(shown.file.config(), new.config());
        Ok(ChangedSettings { settings: self.describe(&new), restarted })
    }

    pub(super) fn apply_patch(
        &self,
        runs: &mut Runs,
        patch: &Value,
    ) -> Result<ChangedSettings, Declined> {
        let new = self.patched(patch)?;
        let draft = new.draft().map_err(|error| not_saved(&error))?;
        self.adopt(runs, new, || draft.commit().map_err(|error| not_saved(&error)))
    }

    pub(super) fn reload(&self, runs: &mut Runs) -> Result<ChangedSettings, Declined> {
        let old = self.shown().file;
        let new = match old.path() {
            Some(path) => {
                ConfigFile::load(path).map_err(|it| Declined::conflict("not_applied", it))?
            }
            None => ConfigFile::clone(&old),
        };
        // The flag would override the file after a restart too.
        self.check_locks((old.config(), new.config()), |key| key != "processing.backend")?;
        self.check_usable(new.config())?;
        self.adopt(runs, new, || Ok(()))
    }

    fn adopt(
        &self,
        runs: &mut Runs,
        file: ConfigFile,
        save: impl FnOnce() -> Result<(), Declined>,
    ) -> Result<ChangedSettings, Declined> {
        let shown = self.shown();
        let (old, new) = (shown.file.config(), file.config());
        let restarted = shown.is_acquiring && needs_restart(old, new);
        let (before, wanted) = (runs.wanted.clone(), runs.wanted.after_change(old, new));
        let applied = if restarted {
            runs.outlives_stream = true;
            let lacked_disk = runs.awaits_disk && wanted.source == before.source;
            self.end(runs);
            match lacked_disk {
                true => self.begin_even_without_disk(runs, new, &wanted),
                false => self.begin(runs, new, &wanted),
            }
        } else if shown.is_acquiring {
            retune(runs, new, &wanted)
        } else if needs_restart(old, new) || new.record.mode != old.record.mode {
            self.rehearse(new)
        } else {
            Ok(())
        };
        let applied = applied.map_err(|failure| {
            Declined::conflict("not_applied", format!("{}; the old settings stay", failure.message))
        });
        if let Err(declined) = applied.and_then(|()| save()) {
            if let Declined::Conflict { message, .. } = &declined {
                console::say("warning", format!("a change of settings failed: {message}"));
            }
            let undone = match restarted {
                true => {
                    self.end(runs);
                    runs.wanted = before.clone();
                    self.begin_even_without_disk(runs, old, &before)
                }
                false => retune(runs, old, &before),
            };
            return Err(undone.err().map_or(declined, |Failure { message, .. }| {
                let message = format!("the change failed, and so did going back: {message}");
                Declined::conflict("not_applied", message)
            }));
        }
        runs.wanted = wanted;
        let changes = differences("", &old.to_json(), &new.to_json());
        changes.iter().for_each(|change| console::say("setting", change));
        self.archive.history(new.history.as_ref());
        lock(&self.shown).file = Arc::new(file);
        Ok(ChangedSettings { settings: self.describe(&self.shown().file), restarted })
    }
}

/// Changes a run as it goes. Each step does nothing if it has been done, so that this can also
/// take back a change that got only part of the way.
fn retune(runs: &mut Runs, to: &Config, wanted: &Wanted) -> Result<(), Failure> {
    let Some(acquisition) = &mut runs.current else { return Ok(()) };
    let monitor = acquisition.monitor();
    // A file's own centre frequency applies where the config has none.
    let center_hz = open_source(to)?.info.center_hz;
    acquisition.set_spectrum(to.spectrum)?;
    acquisition.relabel(&to.record, center_hz)?;
    // Noted first, since a recorder that does not answer in time may yet obey.
    match (std::mem::replace(&mut runs.wanted.source, wanted.source), wanted.source) {
        (false, true) => Ok(monitor.recorder().start()?),
        (true, false) => Ok(monitor.recorder().stop()?),
        _ => Ok(()),
    }
}
