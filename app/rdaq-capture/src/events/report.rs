//! Logs each event once the disk has said what became of its samples, so that an event never
//! names a capture which is not there to be read.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use rdaq_core::{StreamInfo, lock};
use rdaq_store::StoreError;

use crate::control::Names;
use crate::cut::Ordered;
use crate::look_back::{Epoch, LookBack};
use crate::save::PATIENCE;
use crate::shared::Shared;
use crate::{CaptureError, EventLog, EventRecord, Setup};

const MOST_BY_HAND: usize = 4;

/// Where the answer to a capture by hand goes.
pub(crate) type Reply = Sender<Result<EventRecord, CaptureError>>;

struct Expected {
    ordered: Ordered,
    epoch: Epoch,
}

impl Expected {
    fn is_settled(&self) -> bool {
        self.ordered.parts.iter().all(|(_, file)| file.is_settled(self.ordered.order))
    }
}

pub(super) struct Reporter {
    shared: Arc<Shared>,
    log: EventLog,
    info: StreamInfo,
    names: Names,
    stall: String,
    triggered: VecDeque<Expected>,
    by_hand: VecDeque<(Expected, Reply)>,
    logged: u64,
}

impl Reporter {
    pub(super) fn new(setup: &Setup, shared: Arc<Shared>) -> Self {
        Self {
            shared,
            log: setup.log.clone(),
            info: setup.info,
            names: Names::new(setup),
            stall: StoreError::Stalled { dir: setup.record.dir.clone(), waited: PATIENCE }
                .to_string(),
            triggered: VecDeque::new(),
            by_hand: VecDeque::new(),
            logged: 0,
        }
    }

    /// How many triggered events have been logged.
    pub(super) fn logged(&self) -> u64 {
        self.logged
    }

    pub(super) fn is_busy(&self) -> bool {
        self.by_hand.len() >= MOST_BY_HAND
    }

    pub(super) fn is_done(&self) -> bool {
        self.triggered.is_empty() && self.by_hand.is_empty()
    }

    pub(super) fn expect(&mut self, ordered: Ordered, stream: &LookBack, reply: Option<Reply>) {
        let expected = Expected { epoch: stream.epoch(ordered.event.start).0, ordered };
        match reply {
            Some(reply) => self.by_hand.push_back((expected, reply)),
            None => self.triggered.push_back(expected),
        }
    }

    /// With a disk that has stalled, events are logged as shortened, since they may be.
    pub(super) fn report(&mut self, is_stalled: bool) {
        if is_stalled {
            lock(&self.shared.status).alarm = Some(self.stall.clone());
        }
        while let Some(next) = self.triggered.front().filter(|it| is_stalled || it.is_settled()) {
            let record = self.record(next);
            if record.shortened && record.capture.is_none() {
                lock(&self.shared.status).lost += 1;
            }
            self.log.append(record);
            self.logged += 1;
            self.triggered.pop_front();
        }
        while let Some((next, reply)) = self.by_hand.front()
            && (is_stalled || next.is_settled())
        {
            let record = self.record(next);
            let _ = reply.send(if record.capture.is_some() && next.is_settled() {
                Ok(EventRecord { id: self.log.append(record.clone()), ..record })
            } else {
                let alarm = lock(&self.shared.status).alarm.clone();
                Err(CaptureError::NotSaved(alarm.unwrap_or("the disk refused; try again".into())))
            });
            self.by_hand.pop_front();
        }
    }

    pub(super) fn flush(&self) {
        self.log.flush();
    }

    fn record(&self, expected: &Expected) -> EventRecord {
        let Expected { ordered, epoch } = expected;
        let (event, rate) = (&ordered.event, self.info.rate);
        let stored = ordered.parts.iter().map(|(sent, file)| (file.stored(sent), file));
        let stored: Vec<_> = stored.filter(|(part, _)| !part.is_empty()).collect();
        let samples: u64 = stored.iter().map(|(part, _)| part.end - part.start).sum();
        let home = stored.iter().find(|(part, _)| part.end > event.start).or(stored.last());
        let (kind, channel) = self.names.kind_and_channel(event.trigger);
        EventRecord {
            id: 0,
            trigger: self.names.of(event.trigger).to_owned(),
            kind,
            channel,
            start: event.start,
            end: event.end,
            time: format!("{:.9}", epoch.anchor.time_of(event.start, rate)),
            seconds: (event.end - event.start) as f64 / rate.hz(),
            peak_dbfs: event.peak(),
            peak_hz: event.peak_offset_hz.map(|hz| hz + epoch.center_hz.unwrap_or(0.0)),
            capture: home.and_then(|(_, file)| file.name()).map(str::to_owned),
            shortened: samples < ordered.wanted || !expected.is_settled(),
            modelled: self.info.modelled,
        }
    }
}
