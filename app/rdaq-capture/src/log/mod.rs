//! The log of events. Readers and the events thread touch only memory; a thread of its own takes
//! each new event to the disk.
//!
//! An event is shown once it is durable, so that an id which a client has seen is never given out
//! again after a power cut. Only a disk that has failed or is very slow is not waited for.

mod file;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use file::LogFile;
use rdaq_core::{Timestamp, lock};

use crate::{EventPage, EventQuery, EventRecord};

/// The most events that a log serves: on disk the latest, in memory the first.
const MOST_EVENTS: usize = 100_000;
/// How long an event is hidden while the disk has not taken it.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// The most events that are copied under the lock, and written with one sync.
const BATCH: usize = 10_000;

/// The events of one folder, or of one analysis.
#[derive(Clone)]
pub struct EventLog {
    state: Arc<Mutex<State>>,
    /// Wakes the writer, which ends with the last handle. `None` in memory.
    writer: Option<SyncSender<()>>,
}

struct Entry {
    record: EventRecord,
    time: Timestamp,
    added: Instant,
}

#[derive(Default)]
struct State {
    entries: VecDeque<Entry>,
    last_id: u64,
    /// The latest id that is on the disk.
    written: u64,
    /// The latest id that readers are not kept from.
    shown: u64,
    alarm: Option<String>,
}

impl EventLog {
    /// The log in `dir`, with the events of earlier runs. Nothing is created until there is an
    /// event. What is wrong with the disk shows as [`Self::alarm`].
    pub fn open(dir: &Path) -> Self {
        let mut file = LogFile::new(dir);
        let state = Arc::new(Mutex::new(State::read(&mut file)));
        let (wake, woken) = sync_channel(1);
        let shared = Arc::clone(&state);
        if let Err(error) = crate::spawn("rdaq-event-log", move || write(file, &shared, &woken)) {
            lock(&state).alarm = Some(error.to_string());
        }
        Self { state, writer: Some(wake) }
    }

    /// A log that keeps the first 100,000 events, none on disk, and only counts the rest.
    pub fn in_memory() -> Self {
        Self { state: Arc::default(), writer: None }
    }

    /// The events that `query` asks for.
    pub fn page(&self, query: &EventQuery) -> EventPage {
        let mut state = lock(&self.state);
        let last = state.shown().min(query.before.map_or(u64::MAX, |id| id.saturating_sub(1)));
        let place = |id| state.entries.partition_point(|it| it.record.id <= id);
        let (from, to) = (place(query.after.unwrap_or(0)), place(last));
        let found = state.entries.range(from.min(to)..to).filter(|it| it.matches(query));
        let mut found: Box<dyn Iterator<Item = &Entry>> =
            if query.after.is_some() { Box::new(found) } else { Box::new(found.rev()) };
        let mut events: Vec<_> =
            found.by_ref().take(query.limit).map(|it| it.record.clone()).collect();
        events.sort_by_key(|it| it.id);
        EventPage { events, more: found.next().is_some() }
    }

    /// The id of the latest event; 0 if there is none.
    pub fn latest_id(&self) -> u64 {
        lock(&self.state).shown()
    }

    /// Why events are not reaching the disk, and the cure.
    pub fn alarm(&self) -> Option<String> {
        lock(&self.state).alarm.clone()
    }

    /// Adds an event, whatever its `id` says, and gives the id that it got. This never waits for
    /// the disk.
    pub fn append(&self, record: EventRecord) -> u64 {
        let mut state = lock(&self.state);
        let id = state.last_id.saturating_add(1);
        if self.is_in_memory() && state.entries.len() >= MOST_EVENTS {
            state.last_id = id;
        } else {
            state.push(EventRecord { id, ..record });
        }
        match &self.writer {
            Some(writer) => drop(writer.try_send(())),
            None => state.shown = id,
        }
        id
    }

    /// Waits, for two seconds at most, until every event so far is shown.
    pub fn flush(&self) {
        let last = lock(&self.state).last_id;
        while self.latest_id() < last {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.writer.is_none()
    }
}

impl State {
    fn read(file: &mut LogFile) -> Self {
        let mut state = Self::default();
        let alarm = file.read(|record| state.push(record)).err();
        Self { written: state.last_id, shown: state.last_id, alarm, ..state }
    }

    /// Goes on from a log that has turned up: the events that no disk has taken come after its own.
    fn adopt(&mut self, found: Self) {
        if found.entries.is_empty() {
            self.alarm = found.alarm;
            return;
        }
        let old = std::mem::replace(self, found);
        let unwritten = old.entries.into_iter().filter(|it| it.record.id > old.written);
        unwritten.for_each(|it| self.push(it.record));
        (self.last_id, self.shown) = (self.last_id.max(old.last_id), self.shown.max(old.shown));
    }

    /// Raises an id that would not follow the last.
    fn push(&mut self, mut record: EventRecord) {
        if self.entries.len() >= MOST_EVENTS {
            self.entries.pop_front();
        }
        record.id = record.id.max(self.last_id.saturating_add(1));
        self.last_id = record.id;
        let time = record.time.parse().unwrap_or_default();
        self.entries.push_back(Entry { record, time, added: Instant::now() });
    }

    fn shown(&mut self) -> u64 {
        let overdue = self.entries.partition_point(|it| it.added.elapsed() >= PATIENCE);
        let overdue = overdue.checked_sub(1).map_or(0, |last| self.entries[last].record.id);
        self.shown = self.shown.max(overdue);
        self.shown
    }

    fn has_unwritten(&self) -> bool {
        self.entries.back().is_some_and(|it| it.record.id > self.written)
    }

    fn unwritten(&self) -> Vec<EventRecord> {
        let first = self.entries.partition_point(|it| it.record.id <= self.written);
        self.entries.range(first..).take(BATCH).map(|it| it.record.clone()).collect()
    }
}

impl Entry {
    fn matches(&self, query: &EventQuery) -> bool {
        let reaches =
            |from: Timestamp| from.duration_since(self.time).as_secs_f64() <= self.record.seconds;
        query.trigger.as_ref().is_none_or(|name| *name == self.record.trigger)
            && query.from.is_none_or(reaches)
            && query.to.is_none_or(|to| self.time < to)
    }
}

/// What the disk refuses stays in memory, and is written once it takes it.
fn write(mut file: LogFile, state: &Mutex<State>, woken: &Receiver<()>) {
    let mut is_wanted = true;
    while is_wanted {
        is_wanted = woken.recv_timeout(RETRY_AFTER) != Err(RecvTimeoutError::Disconnected);
        // Once there is a log, an idle drive is left in peace.
        let is_due = !file.is_known() || lock(state).has_unwritten();
        if is_due && file.is_unread() {
            let found = State::read(&mut file);
            lock(state).adopt(found);
        }
        loop {
            let batch = lock(state).unwritten();
            let Some(last) = batch.last().map(|it| it.id) else { break };
            let outcome = file.append(&batch);
            let mut state = lock(state);
            state.alarm = outcome.err();
            if state.alarm.is_some() {
                state.shown = state.last_id;
                drop(state);
                // A flood of events must not become a flood of attempts.
                std::thread::sleep(RETRY_AFTER / 10);
                break;
            }
            (state.written, state.shown) = (last, state.shown.max(last));
        }
    }
}
