//! The handles that start, watch and end the events thread.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread::{JoinHandle, Thread};
use std::time::Duration;

use rdaq_core::{
    CaptureSettings, Quota, Rate, RecordMode, RecordSettings, StreamInfo, Trigger, lock,
};
use rdaq_library::Library;

use crate::events::{Events, Request};
use crate::save::Desk;
use crate::shared::Shared;
use crate::{
    CaptureError, CaptureFeed, CaptureStatus, EventKind, EventLog, EventRecord, HitSender,
    TriggerStatus,
};

/// Stands for a trigger's place in events that were made by hand.
pub(crate) const MANUAL: usize = usize::MAX;

/// What events and captures are made from.
pub struct Setup {
    /// The triggers that make events, each with its place in the config's list.
    pub triggers: Vec<(usize, Trigger)>,
    /// How much is saved and kept.
    pub settings: CaptureSettings,
    /// The folder and the file limits. Events are saved only in triggered mode.
    pub record: RecordSettings,
    /// That folder, where the process has recordings in it that the quota must leave alone.
    pub library: Option<Arc<Library>>,
    /// The stream.
    pub info: StreamInfo,
    /// How many of its blocks may be held. With none there are events only.
    pub quota: Quota,
    /// Where events go.
    pub log: EventLog,
    /// The loop waits for [`CaptureFeed::has_room`], so nothing need be given up.
    pub can_wait: bool,
}

impl Setup {
    pub(crate) fn is_armed(&self) -> bool {
        self.record.mode == RecordMode::Triggered && self.quota.limit() > 0
    }

    pub(crate) fn look_back(&self) -> Duration {
        let span = self.settings.look_back.max(self.settings.before);
        if self.quota.limit() > 0 { span } else { Duration::ZERO }
    }
}

/// What the triggers are called.
#[derive(Clone)]
pub(crate) struct Names(Arc<[(usize, Trigger)]>);

impl Names {
    pub(crate) fn new(setup: &Setup) -> Self {
        Self(setup.triggers.as_slice().into())
    }

    pub(crate) fn of(&self, place: usize) -> &str {
        self.find(place).map_or(EventKind::Manual.name(), |it| &it.name)
    }

    pub(crate) fn kind_and_channel(&self, place: usize) -> (EventKind, usize) {
        self.find(place)
            .map_or((EventKind::Manual, 0), |it| (it.condition.kind().into(), it.channel))
    }

    fn find(&self, place: usize) -> Option<&Trigger> {
        self.0.iter().find(|(at, _)| *at == place).map(|(_, trigger)| trigger)
    }
}

/// Owns the events thread. Dropping it does what [`Captures::finish`] does.
pub struct Captures {
    control: CaptureControl,
    thread: Option<JoinHandle<()>>,
}

impl Captures {
    /// Starts the threads. Unless events are saved, nothing is written until there is one.
    pub fn spawn(setup: Setup) -> Result<(Self, CaptureFeed), CaptureError> {
        let (shared, waker) = (Arc::new(Shared::new(&setup)), Arc::new(OnceLock::new()));
        let state = Events::new(&setup, Arc::clone(&shared), Desk::open(&setup, &shared, &waker)?);
        let (requests, inbox) = channel();
        let thread = crate::spawn("rdaq-events", move || state.run(&inbox))?;
        let events = waker.get_or_init(|| thread.thread().clone()).clone();
        let feed = CaptureFeed::new(&setup, Arc::clone(&shared), events.clone());
        let (names, rate, look_back) = (Names::new(&setup), setup.info.rate, setup.look_back());
        let log = setup.log;
        let control = CaptureControl { shared, requests, events, log, names, rate, look_back };
        Ok((Self { control, thread: Some(thread) }, feed))
    }

    /// A way in for one detector's hits.
    pub fn hit_sender(&self) -> HitSender {
        HitSender::new(Arc::clone(&self.control.shared), self.control.events.clone())
    }

    /// A handle for other threads.
    pub fn control(&self) -> CaptureControl {
        self.control.clone()
    }

    /// Ends the open events, saves and logs them, and gives back every block. Call it once the feed
    /// and the senders are done. A disk that has stalled is left to `rdaq recover`, with an alarm.
    pub fn finish(mut self) -> CaptureStatus {
        self.shut_down();
        self.control.status()
    }

    fn shut_down(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        self.control.shared.is_finishing.store(true, Release);
        self.control.events.unpark();
        // A panic has raised its own alarm.
        let _ = thread.join();
    }
}

impl Drop for Captures {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Watches triggers and captures, and saves by hand, from any thread but the acquisition thread.
#[derive(Clone)]
pub struct CaptureControl {
    shared: Arc<Shared>,
    requests: Sender<Request>,
    events: Thread,
    log: EventLog,
    names: Names,
    rate: Rate,
    look_back: Duration,
}

impl CaptureControl {
    /// Each trigger's counts, in the config's order.
    pub fn triggers(&self) -> Vec<TriggerStatus> {
        let status = |(place, trigger): &(usize, Trigger)| {
            let tally = &self.shared.tallies[*place];
            let [accepted, suppressed] =
                [&tally.accepted, &tally.suppressed].map(|count| count.load(Relaxed));
            TriggerStatus {
                name: trigger.name.clone(),
                kind: trigger.condition.kind(),
                channel: trigger.channel,
                seen: accepted + suppressed,
                accepted,
                suppressed,
                last_time: lock(&tally.last_time).map(|time| format!("{time:.9}")),
            }
        };
        self.names.0.iter().map(status).collect()
    }

    /// The state now. This never waits for the disk.
    pub fn status(&self) -> CaptureStatus {
        lock(&self.shared.status).clone()
    }

    /// Saves the last `span` of the stream, and returns once that is on the disk and in the log.
    pub fn save_last(&self, span: Duration) -> Result<EventRecord, CaptureError> {
        let samples = self.rate.samples_in(span);
        if self.look_back.is_zero() {
            return Err(CaptureError::NoLookBack);
        }
        if samples == 0 || samples > self.rate.samples_in(self.look_back) {
            return Err(CaptureError::Span { asked: span, most: self.look_back });
        }
        let (reply, answer) = channel();
        self.ask(Request::SaveLast { samples, reply });
        let record = answer.recv().map_err(|_| CaptureError::Ended)??;
        self.log.flush();
        Ok(record)
    }

    /// From now on 0 Hz stands for `center_hz`. A capture under way goes on in a new file.
    pub fn set_center(&self, center_hz: Option<f64>) {
        self.ask(Request::Retune(center_hz));
    }

    /// From now on the file limits are those of `record`, for a capture under way too.
    pub fn set_file_limits(&self, record: &RecordSettings) {
        self.ask(Request::Limit(record.clone()));
    }

    fn ask(&self, request: Request) {
        // Once the thread has ended the request is dropped, and its reply with it.
        let _ = self.requests.send(request);
        self.events.unpark();
    }
}
