//! The event log and the spectrum history, which outlast runs.

use std::path::Path;
use std::sync::Mutex;

use rdaq_capture::EventLog;
use rdaq_core::{HistorySettings, lock};
use rdaq_history::History;

pub(super) struct Archive {
    pub(super) events: EventLog,
    history: Mutex<Option<(HistorySettings, History)>>,
}

impl Archive {
    pub(super) fn open(recordings: &Path) -> Self {
        Self { events: EventLog::open(recordings), history: None.into() }
    }

    /// The history that `settings` name. One folder must have one writer, so the handle is kept.
    pub(super) fn history(&self, settings: Option<&HistorySettings>) -> Option<History> {
        if lock(&self.history).as_ref().map(|(settings, _)| settings) != settings {
            // Opening waits for the disk, so not under the lock that the status takes.
            let opened = settings.map(|settings| (settings.clone(), History::open(settings)));
            *lock(&self.history) = opened;
        }
        self.current_history()
    }

    /// The history that was last asked for.
    pub(super) fn current_history(&self) -> Option<History> {
        lock(&self.history).as_ref().map(|(_, history)| history.clone())
    }

    /// What cannot be written, with the cure.
    pub(super) fn alarms(&self) -> impl Iterator<Item = String> + use<> {
        let history = self.current_history().and_then(|history| history.status().alarm);
        self.events.alarm().into_iter().chain(history)
    }
}
