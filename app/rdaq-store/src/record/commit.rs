//! The thread that makes samples durable and keeps the accounts.
//!
//! It takes steps strictly in stream order, and a write comes before the checksums of what it
//! holds. So whatever order the disk works in, only an unbroken prefix is ever committed. After a
//! failure it keeps taking steps, to count them as lost and to outlast every write in flight.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use super::recording::Recording;
use super::status::Board;
use crate::StoreError;
use crate::format::sidecar::{Ending, Missed, Record};
use crate::io::writer::Completion;

/// Two steps a mebibyte: about a second's worth at the fastest.
const MAX_STEPS: usize = 16_384;
/// Each holds files open until its turn comes, so few may wait.
const MAX_WAITING_FILES: usize = 8;

/// The next thing that happened to the stream.
pub(super) enum Step {
    Open(Box<Recording>),
    Write(Completion),
    /// Samples from stream index `start`, held by the writes before this step.
    Chunk {
        start: u64,
        samples: u64,
        sum: u64,
    },
    Gap(Missed),
    Close(Ending),
    Fail(StoreError),
    /// Samples accepted after a failure.
    Unstored {
        start: u64,
        samples: u64,
    },
}

pub(super) struct CommitterHandle {
    /// `None` once joined.
    running: Option<(SyncSender<Step>, JoinHandle<Option<StoreError>>)>,
    waiting_files: SyncSender<()>,
    failed: Arc<AtomicBool>,
}

impl CommitterHandle {
    pub(super) fn send(&self, step: Step) {
        if matches!(step, Step::Open(_)) {
            let _ = self.waiting_files.send(());
        }
        if let Some((steps, _)) = &self.running {
            let _ = steps.send(step);
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Acquire)
    }

    /// Waits for the steps sent so far, and gives the first failure.
    pub(super) fn join(&mut self) -> Result<(), StoreError> {
        let Some((steps, thread)) = self.running.take() else { return Ok(()) };
        drop(steps);
        thread.join().unwrap_or_else(|_| Some(panicked())).map_or(Ok(()), Err)
    }
}

pub(super) struct Committer {
    board: Board,
    intake: Thread,
    period: Duration,
    due: Instant,
    waiting_files: Receiver<()>,
    current: Option<Recording>,
    /// The current recording's samples and losses that the board has.
    posted: (u64, u64),
    failed: Arc<AtomicBool>,
    failure: Option<StoreError>,
    /// What has gone by since the failure: in all, and the runs that the feed had accepted.
    missed: Missed,
    unstored: Vec<(u64, u64)>,
}

impl Committer {
    /// The calling thread is woken on a failure.
    pub(super) fn spawn(board: Board, period: Duration) -> Result<CommitterHandle, StoreError> {
        let (steps, inbox) = sync_channel(MAX_STEPS);
        let (announce_file, waiting_files) = sync_channel(MAX_WAITING_FILES);
        let failed = Arc::<AtomicBool>::default();
        let committer = Self {
            board,
            intake: thread::current(),
            period,
            due: Instant::now() + period,
            waiting_files,
            current: None,
            posted: (0, 0),
            failed: Arc::clone(&failed),
            failure: None,
            missed: Missed::default(),
            unstored: Vec::new(),
        };
        let thread = thread::Builder::new().name("rdaq-commit".to_owned());
        let thread = thread.spawn(move || committer.run(&inbox));
        let thread = thread.map_err(|error| StoreError::Internal(format!("no thread: {error}")))?;
        Ok(CommitterHandle { running: Some((steps, thread)), waiting_files: announce_file, failed })
    }

    fn run(mut self, steps: &Receiver<Step>) -> Option<StoreError> {
        while let Some(step) = self.wait_for(steps) {
            self.take(step);
        }
        self.salvage();
        self.failure
    }

    /// Commits on time while it waits. `None` if the sender is gone.
    fn wait_for<T>(&mut self, receiver: &Receiver<T>) -> Option<T> {
        loop {
            let now = Instant::now();
            if now >= self.due {
                self.with_current(Recording::checkpoint);
                // A disk slower than the period still gets time for writes between syncs.
                self.due = (now + self.period).max(Instant::now() + self.period / 4);
            }
            match receiver.recv_timeout(self.due.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return received.ok(),
            }
        }
    }

    fn take(&mut self, step: Step) {
        let healthy = self.current.as_mut().filter(|_| self.failure.is_none());
        match (step, healthy) {
            (Step::Open(recording), _) => self.open(*recording),
            (Step::Write(completion), _) => {
                if let Err(error) = self.wait_for(&completion).unwrap_or_else(|| Err(panicked())) {
                    self.fail(error);
                }
            }
            (Step::Chunk { samples, sum, .. }, Some(recording)) => {
                recording.add(Record::Chunk { samples, sum });
            }
            (Step::Chunk { start, samples, .. } | Step::Unstored { start, samples }, _) => {
                self.missed.recorder += samples;
                self.unstored.push((start, samples));
            }
            (Step::Gap(missed), Some(recording)) => recording.add(Record::Gap(missed)),
            (Step::Gap(missed), None) => self.missed.add(missed),
            (Step::Close(ending), _) => {
                self.with_current(Recording::reserve);
                self.with_current(|recording| recording.close(ending));
                self.current.take_if(|_| self.failure.is_none());
            }
            (Step::Fail(error), _) => self.fail(error),
        }
    }

    fn open(&mut self, recording: Recording) {
        let _ = self.waiting_files.try_recv();
        if self.failure.is_some() {
            // Recovery sweeps up what cannot be removed now.
            let _ = guarded(|| recording.discard());
            return;
        }
        let meta = recording.names().meta();
        (self.current, self.posted) = (Some(recording), (0, 0));
        self.with_current(Recording::begin);
        if self.failure.is_none() {
            self.board.list(meta);
        }
    }

    /// Does nothing after a failure.
    fn with_current(&mut self, act: impl FnOnce(&mut Recording) -> Result<(), StoreError>) {
        let Some(recording) = self.current.as_mut().filter(|_| self.failure.is_none()) else {
            return;
        };
        let outcome = guarded(|| act(recording));
        self.post_totals();
        if let Err(error) = outcome {
            self.fail(error);
        }
    }

    fn post_totals(&mut self) {
        let Some(ledger) = self.current.as_ref().map(Recording::ledger) else { return };
        let (samples, lost) = std::mem::replace(&mut self.posted, (ledger.samples, ledger.lost()));
        let status = &mut self.board.lock().status;
        status.recorded += ledger.samples - samples;
        status.bytes += (ledger.samples - samples) * ledger.description.sample_bytes;
        status.lost += ledger.lost() - lost;
    }

    fn fail(&mut self, error: StoreError) {
        if self.failure.is_none() {
            // First, so that whoever sees the alarm and starts again gets a new session.
            self.failed.store(true, Ordering::Release);
            self.board.raise_alarm(&error);
            self.failure = Some(error);
            self.intake.unpark();
        }
    }

    /// Saves what can be saved of a recording that was not closed, and accounts for the rest.
    fn salvage(&mut self) {
        let full = self.failure.as_ref().is_some_and(StoreError::is_disk_full);
        let ending = if full { Ending::DiskFull } else { Ending::Fault };
        let mut unstored = Vec::new();
        let mut lost = self.missed.total();
        if let Some(recording) = &mut self.current {
            if guarded(|| recording.rescue()).is_err() {
                unstored = recording.abandon_batch();
            }
            recording.add(Record::Gap(self.missed));
            let empty = recording.ledger().samples == 0;
            let end = || if empty { recording.discard() } else { recording.close(ending) };
            if let Err(error) = guarded(end) {
                tracing::warn!("{error}; then run `rdaq recover` to finish the recording");
            }
            lost = recording.uncommitted_span();
            if empty {
                let meta = recording.names().meta();
                self.board.lock().status.recordings.retain(|listed| *listed != meta);
            }
        }
        // Before the totals, so that whoever sees the loss can already take its gaps.
        for (start, samples) in unstored.into_iter().chain(self.unstored.drain(..)) {
            self.board.report_unstored(start, samples);
        }
        self.post_totals();
        self.board.lock().status.lost += lost;
    }
}

/// Turns a panic into a failure like any other, so that the accounts are still kept.
fn guarded(act: impl FnOnce() -> Result<(), StoreError>) -> Result<(), StoreError> {
    catch_unwind(AssertUnwindSafe(act)).unwrap_or_else(|_| Err(panicked()))
}

fn panicked() -> StoreError {
    StoreError::Internal("one of its threads panicked".to_owned())
}
