//! The thread that writes captures. A file that fails keeps what is safe of it and ignores its
//! other orders; the next file starts afresh, so saving resumes by itself.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::Thread;
use std::time::{Duration, Instant};

use rdaq_core::{StreamInfo, lock};
use rdaq_store::{Clip, ClipEnding, ClipEvent, ClipStart, ClipSummary, GuardedFolder, StoreError};

use super::quota::{Full, Keeper};
use super::{Order, Receipt};
use crate::control::Names;
use crate::look_back::Held;
use crate::shared::Shared;
use crate::{CaptureError, Setup};

/// With the time that a commit takes, a power cut loses less than a second.
const COMMIT_EVERY: Duration = Duration::from_millis(400);
const PREPARE_EVERY: Duration = Duration::from_secs(1);
const MOST_RECENT: usize = 100;

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("a capture is not saved whole: {0}")]
    Store(#[from] StoreError),
    #[error(transparent)]
    Quota(#[from] Full),
}

struct Open {
    receipt: Arc<Receipt>,
    clip: Clip,
    center_hz: Option<f64>,
    due: Instant,
}

pub(super) struct Saver {
    shared: Arc<Shared>,
    done: Arc<AtomicU64>,
    events: Arc<OnceLock<Thread>>,
    info: StreamInfo,
    names: Names,
    folder: GuardedFolder,
    /// When to try the folder, until that has worked once.
    prepare_at: Option<Instant>,
    keeper: Keeper,
    /// Finished files whose events may not all be logged yet.
    finished: VecDeque<Weak<Receipt>>,
    /// Unlimited in an analysis, whose report names every capture.
    most_recent: usize,
    /// A take's file, and perhaps one that was asked for by hand.
    open: Vec<Open>,
    /// Device memory on its way to the disk.
    download: Vec<u8>,
}

impl Saver {
    pub(super) fn new(
        setup: &Setup,
        shared: &Arc<Shared>,
        done: &Arc<AtomicU64>,
        events: &Arc<OnceLock<Thread>>,
    ) -> Result<Self, CaptureError> {
        Ok(Self {
            shared: Arc::clone(shared),
            done: Arc::clone(done),
            events: Arc::clone(events),
            info: setup.info,
            names: Names::new(setup),
            folder: GuardedFolder::new(setup.record.dir.clone()),
            prepare_at: setup.is_armed().then(Instant::now),
            keeper: Keeper::new(setup)?,
            finished: VecDeque::new(),
            most_recent: if setup.log.is_in_memory() { usize::MAX } else { MOST_RECENT },
            open: Vec::new(),
            download: Vec::new(),
        })
    }

    pub(super) fn run(mut self, orders: &Receiver<(Arc<Receipt>, Order)>) {
        loop {
            self.commit_what_is_due();
            let next = orders.try_recv().or_else(|_| {
                if self.open.is_empty() {
                    self.prepare_if_due();
                    self.keeper.tidy();
                    self.post_space();
                }
                self.wake();
                orders.recv_timeout(COMMIT_EVERY / 4)
            });
            match next {
                Ok((receipt, order)) => {
                    self.obey(&receipt, order);
                    self.done.fetch_add(1, Release);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// An unusable folder is an alarm before an event needs it, and its drive is known from the start.
    fn prepare_if_due(&mut self) {
        if self.prepare_at.is_some_and(|due| due <= Instant::now()) {
            let failure = self.folder.prepare().err();
            self.prepare_at = failure.is_some().then(|| Instant::now() + PREPARE_EVERY);
            let alarm = failure.map(|error| format!("captures cannot be saved: {error}"));
            set_alarm(&mut lock(&self.shared.status).alarm, alarm);
        }
    }

    fn obey(&mut self, receipt: &Arc<Receipt>, order: Order) {
        let place = self.open.iter().position(|it| Arc::ptr_eq(&it.receipt, receipt));
        match (order, place) {
            (Order::Open { trigger, start, epoch, is_late, follows }, _) => {
                let is_cut = |it: Arc<Receipt>| it.cut_at.get().is_some_and(|end| *end < start);
                let is_late = is_late || follows.is_some_and(is_cut);
                let info = StreamInfo { center_hz: epoch.center_hz, ..self.info };
                let (trigger, anchor) = (self.names.of(trigger).to_owned(), epoch.anchor);
                match self.create(ClipStart { info, anchor, index: start, trigger, is_late }) {
                    Ok(clip) => {
                        receipt.name.get_or_init(|| clip.name());
                        let (receipt, due) = (Arc::clone(receipt), Instant::now() + COMMIT_EVERY);
                        self.open.push(Open { receipt, clip, center_hz: info.center_hz, due });
                    }
                    Err(failure) => self.conclude(receipt, None, Some(failure)),
                }
            }
            (_, None) => {}
            (Order::Samples(block, samples), Some(place)) => {
                if let Err(failure) = self.append(place, &block, samples) {
                    self.abandon(place, failure);
                }
            }
            (Order::Gap(samples, cause), Some(place)) => self.open[place].clip.gap(samples, cause),
            (Order::Annotate(event), Some(place)) => {
                let Open { clip, center_hz, .. } = &mut self.open[place];
                clip.annotate(&ClipEvent {
                    label: self.names.of(event.trigger),
                    span: event.start..event.end,
                    peak_dbfs: event.peak(),
                    peak_hz: event.peak_offset_hz.map(|hz| hz + center_hz.unwrap_or(0.0)),
                });
            }
            (Order::Close(ending), Some(place)) => {
                let (summary, error) = self.open.swap_remove(place).clip.close(ending);
                self.conclude(receipt, summary, error.map(Failure::Store));
            }
        }
    }

    fn create(&mut self, start: ClipStart) -> Result<Clip, Failure> {
        self.make_room(0)?;
        let clip = Clip::create(&mut self.folder, start)?;
        self.prepare_at = None;
        Ok(clip)
    }

    fn append(&mut self, place: usize, block: &Held, samples: Range<u64>) -> Result<(), Failure> {
        let (format, count) = (self.info.format, (samples.end - samples.start) as usize);
        self.make_room((count * format.storable().sample_bytes()) as u64)?;
        let from = (samples.start - block.span().start) as usize * format.sample_bytes();
        let range = from..from + count * format.sample_bytes();
        let bytes = match block {
            Held::Copied(_, bytes) => &bytes[range],
            Held::Pooled(lease) => match lease.bytes() {
                Some(bytes) => &bytes[range],
                None => {
                    self.download.resize(range.len(), 0);
                    lease.read(from, &mut self.download).map_err(StoreError::Memory)?;
                    &self.download
                }
            },
        };
        Ok(self.open[place].clip.append(bytes)?)
    }

    fn make_room(&mut self, more_bytes: u64) -> Result<(), Full> {
        let bytes: u64 = self.open.iter().map(|it| it.clip.bytes()).sum();
        let outcome = self.keeper.make_room(bytes, more_bytes);
        self.post_space();
        outcome
    }

    fn commit_what_is_due(&mut self) {
        while let Some(place) = self.open.iter().position(|it| it.due <= Instant::now()) {
            let open = &mut self.open[place];
            let outcome = open.clip.checkpoint();
            // Two files that are slow to commit must not keep each other due for ever.
            self.open
                .iter_mut()
                .for_each(|it| it.due = it.due.max(Instant::now() + COMMIT_EVERY / 4));
            self.open[place].due = Instant::now() + COMMIT_EVERY;
            match outcome {
                Ok(true) => self.open[place].receipt.settle(self.done.load(Relaxed)),
                Ok(false) => {}
                Err(error) => self.abandon(place, error.into()),
            }
            self.post_space();
            self.wake();
        }
    }

    fn abandon(&mut self, place: usize, failure: Failure) {
        let Open { receipt, clip, .. } = self.open.swap_remove(place);
        let summary = match &failure {
            Failure::Store(error) => clip.salvage(error),
            Failure::Quota(_) => clip.close(ClipEnding::NoRoom).0,
        };
        self.conclude(&receipt, summary, Some(failure));
    }

    /// The status comes before the receipt, so that whoever sees the event finds it up to date.
    fn conclude(
        &mut self,
        receipt: &Arc<Receipt>,
        kept: Option<ClipSummary>,
        failure: Option<Failure>,
    ) {
        if let (Some(name), Some(_)) = (receipt.name(), &kept) {
            self.keeper.add(name);
            while self.finished.front().is_some_and(|it| it.strong_count() == 0) {
                self.finished.pop_front();
            }
            self.finished.push_back(Arc::downgrade(receipt));
        }
        self.post_space();
        if failure.is_some() {
            receipt.cut_at.get_or_init(|| kept.as_ref().map_or(0, |it| it.stored_to));
        }
        let mut status = lock(&self.shared.status);
        let failure = failure.map(|it| it.to_string());
        status.last_failure = failure.clone().or(status.last_failure.take());
        set_alarm(&mut status.alarm, failure);
        if let Some(ClipSummary { meta, is_shortened, .. }) = kept {
            status.captures += 1;
            status.shortened += u64::from(is_shortened);
            status.recent.push(meta);
            if status.recent.len() > self.most_recent {
                status.recent.remove(0);
            }
        }
        drop(status);
        receipt.settle(u64::MAX);
        self.wake();
    }

    fn post_space(&mut self) {
        let removed = self.keeper.take_removed();
        for name in &removed {
            let mut receipts = self.finished.iter().filter_map(Weak::upgrade);
            let receipt = receipts.find(|it| it.name() == Some(name));
            receipt.into_iter().for_each(|it| it.is_removed.store(true, Release));
        }
        let open: u64 = self.open.iter().map(|it| it.clip.bytes()).sum();
        let mut status = lock(&self.shared.status);
        status.bytes = self.keeper.bytes() + open;
        status.removed += removed.len() as u64;
    }

    fn wake(&self) {
        self.events.get().into_iter().for_each(Thread::unpark);
    }
}

/// Each new text is logged, so one that differs only in its file is not worth having.
fn set_alarm(alarm: &mut Option<String>, new: Option<String>) {
    let cure = |alarm: &Option<String>| alarm.as_ref()?.rsplit("; ").next().map(str::to_owned);
    if cure(&new) != cure(alarm) {
        *alarm = new;
    }
}
