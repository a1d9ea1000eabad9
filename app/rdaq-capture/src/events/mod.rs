//! The events thread: it joins hits, has their samples saved, and lets go of the past.

mod file_limit;
mod report;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use file_limit::FileLimit;
use rdaq_core::{Quota, Rate, RecordSettings, lock};
pub(crate) use report::Reply;
use report::Reporter;

use crate::control::MANUAL;
use crate::cut::{Bench, Cutter, Ordered, Outlook, Reach};
use crate::join::{Event, Finding, Joiner, Rank};
use crate::look_back::LookBack;
use crate::save::Desk;
use crate::shared::Shared;
use crate::{CaptureError, Setup};

/// How far behind a live stream one detector may hold up the events and captures of the others.
const OVERDUE: Duration = Duration::from_secs(2);
/// Past this many events that are not yet logged, a live stream's new ones are suppressed.
const MOST_PENDING: u64 = 100_000;
const RETRY_AFTER: Duration = Duration::from_secs(1);
const IDLE: Duration = Duration::from_millis(100);

pub(crate) enum Request {
    SaveLast { samples: u64, reply: Reply },
    Retune(Option<f64>),
    Limit(RecordSettings),
}

pub(crate) struct Events {
    shared: Arc<Shared>,
    rate: Rate,
    file_limit: FileLimit,
    quota: Quota,
    can_wait: bool,
    reach: Reach,
    look_back: u64,
    joiners: Vec<Joiner>,
    stream: LookBack,
    /// `None` unless events are saved.
    cutter: Option<Cutter>,
    desk: Desk,
    /// Events that wait only for those that end before them.
    ordered: BTreeMap<Rank, Ordered>,
    reporter: Reporter,
    accepted: u64,
}

impl Events {
    pub(crate) fn new(setup: &Setup, shared: Arc<Shared>, desk: Desk) -> Self {
        let Setup { settings, record, info, .. } = setup;
        let samples = |span| info.rate.samples_in(span);
        let reach = Reach {
            before: samples(settings.before),
            after: samples(settings.after),
            retry: samples(RETRY_AFTER).max(1),
        };
        let joiners = setup.triggers.iter().map(|(place, it)| Joiner::new(*place, it, info.rate));
        Self {
            reporter: Reporter::new(setup, Arc::clone(&shared)),
            shared,
            rate: info.rate,
            file_limit: FileLimit::new(*info, settings, record),
            quota: setup.quota.clone(),
            can_wait: setup.can_wait,
            reach,
            look_back: samples(setup.look_back()),
            joiners: joiners.collect(),
            stream: LookBack::new(info.center_hz),
            cutter: setup.is_armed().then(|| Cutter::new(reach)),
            desk,
            ordered: BTreeMap::new(),
            accepted: 0,
        }
    }

    pub(crate) fn run(mut self, requests: &Receiver<Request>) {
        loop {
            let is_final = self.shared.is_finishing.load(Acquire);
            self.take_hits(is_final);
            requests.try_iter().for_each(|request| self.obey(request));
            self.advance(is_final);
            let is_stalled = self.desk.is_stalled();
            self.reporter.report(is_stalled);
            if is_final && self.reporter.is_done() && (self.desk.is_idle() || is_stalled) {
                return self.reporter.flush();
            }
            thread::park_timeout(IDLE);
        }
    }

    fn take_hits(&mut self, is_final: bool) {
        let shared = Arc::clone(&self.shared);
        // Read first, so that every hit which it vouches for is already in the queue.
        let judged = |joiner: &Joiner| match is_final {
            true => u64::MAX,
            false => shared.tallies[joiner.trigger()].judged.load(Acquire),
        };
        let judged: Vec<u64> = self.joiners.iter().map(judged).collect();
        let hits = shared.hits.len();
        self.stream.catch_up(&shared);
        let is_swamped = !self.can_wait && self.accepted - self.reporter.logged() >= MOST_PENDING;
        self.joiners.iter_mut().for_each(|joiner| joiner.is_swamped = is_swamped);
        let mut findings = Vec::new();
        for hit in (0..hits).map_while(|_| shared.hits.pop()) {
            if let Some(joiner) = self.joiners.iter_mut().find(|it| it.trigger() == hit.trigger) {
                joiner.hit(hit, &mut |finding| findings.push((hit.trigger, finding)));
            }
        }
        for (joiner, index) in self.joiners.iter_mut().zip(judged) {
            let trigger = joiner.trigger();
            joiner.judged(index, &mut |finding| findings.push((trigger, finding)));
        }
        findings.into_iter().for_each(|(trigger, finding)| self.note(trigger, finding));
    }

    fn note(&mut self, trigger: usize, finding: Finding) {
        let tally = &self.shared.tallies[trigger];
        match (finding, &mut self.cutter) {
            (Finding::Accepted { start }, _) => {
                let time = self.stream.epoch(start).0.anchor.time_of(start, self.rate);
                *lock(&tally.last_time) = Some(time);
                tally.accepted.fetch_add(1, Relaxed);
                self.accepted += 1;
            }
            (Finding::Suppressed, _) => drop(tally.suppressed.fetch_add(1, Relaxed)),
            (Finding::Whole(event), Some(cutter)) => cutter.add(event),
            (Finding::Whole(event), None) => {
                self.ordered.insert(event.by_end(), Ordered::unsaved(event));
            }
        }
    }

    fn obey(&mut self, request: Request) {
        self.stream.catch_up(&self.shared);
        match request {
            Request::Retune(center_hz) => self.stream.retune(center_hz),
            Request::Limit(record) => self.file_limit.adopt(&record),
            Request::SaveLast { samples, reply } => match self.save_last(samples) {
                Ok(ordered) => self.reporter.expect(ordered, &self.stream, Some(reply)),
                Err(error) => drop(reply.send(Err(error))),
            },
        }
    }

    /// A take of its own, which is whole from the start.
    fn save_last(&mut self, samples: u64) -> Result<Ordered, CaptureError> {
        if self.reporter.is_busy() {
            return Err(CaptureError::Busy);
        }
        let end = self.stream.head;
        let start = self.stream.first_held(end.saturating_sub(samples));
        let start = start.ok_or(CaptureError::NothingHeld)?;
        let mut cutter =
            Cutter::new(Reach { before: samples - (end - start), after: 0, ..self.reach });
        let (peak_dbfs, peak_offset_hz) = (None, None);
        cutter.add(Event { trigger: MANUAL, number: 0, start, end, peak_dbfs, peak_offset_hz });
        let mut ordered = BTreeMap::new();
        let (stream, desk, file_span) = (&self.stream, &mut self.desk, self.file_limit.samples());
        cutter.advance(
            &Outlook::FINAL,
            &mut Bench { stream, desk, ordered: &mut ordered, file_span },
        );
        ordered.into_values().next().ok_or(CaptureError::NothingHeld)
    }

    fn advance(&mut self, is_final: bool) {
        let head = self.stream.head;
        let growing: Vec<Event> = self.joiners.iter().filter_map(Joiner::growing).collect();
        let least = |of: fn(&Joiner) -> u64| self.joiners.iter().map(of).fold(u64::MAX, u64::min);
        let patience = if self.can_wait { u64::MAX } else { self.rate.samples_in(OVERDUE) };
        let overdue = head.saturating_sub(patience);
        let outlook =
            Outlook { known_to: least(Joiner::known_to), growing: &growing, overdue, is_final };
        let mut whole_to = least(Joiner::whole_to).max(overdue);
        let mut keep_from = if is_final { u64::MAX } else { head.saturating_sub(self.look_back) };
        if let Some(cutter) = &mut self.cutter {
            let (stream, desk, ordered) = (&self.stream, &mut self.desk, &mut self.ordered);
            let file_span = self.file_limit.samples();
            cutter.advance(&outlook, &mut Bench { stream, desk, ordered, file_span });
            whole_to = whole_to.min(cutter.whole_to());
            keep_from = keep_from.min(cutter.needs_from(&outlook));
        }
        while let Some(first) = self.ordered.first_entry()
            && (first.get().event.end < whole_to || is_final)
        {
            self.reporter.expect(first.remove(), &self.stream, None);
        }
        self.stream.release(keep_from);
        if !self.can_wait {
            self.stream.shorten(&self.quota);
        } else if !self.quota.has_room() && self.desk.is_idle() {
            self.stream.spill();
        }
        let held = self.stream.first_held(0).map_or(0, |first| head - first);
        lock(&self.shared.status).look_back_seconds = held as f64 / self.rate.hz();
    }
}

impl Drop for Events {
    /// After a panic too, nobody waits for this thread and the pool gets its blocks back.
    fn drop(&mut self) {
        self.shared.is_gone.store(true, Relaxed);
        while self.shared.blocks.pop().is_some() {}
        if thread::panicking() {
            let text = "the events thread failed; restart rdaq, and report it if this recurs";
            lock(&self.shared.status).alarm = Some(text.to_owned());
        }
    }
}
