//! The handles that start, stop and watch the recorder. Every wait has a deadline, because a dead
//! disk must not take the API or the exit with it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use rdaq_core::{Gap, Pool, Quota, RecordMode, RecordSettings, StreamInfo};

use super::Tuning;
use super::feed::{Gate, RecorderFeed};
use super::intake::{Intake, Order, Request};
use super::plan::Plan;
use super::status::{Board, RecorderStatus};
use crate::StoreError;
use crate::io::disk::Disk;

/// Owns the recorder's threads. Dropping it does what [`Recorder::finish`] does.
pub struct Recorder {
    control: RecorderControl,
    thread: Option<JoinHandle<()>>,
    disk: Disk,
    tuning: Tuning,
}

impl Recorder {
    /// Starts the recorder for a stream whose blocks come from `pool`, of which it holds at most
    /// `quota`. In continuous mode it is recording when this returns; otherwise it touches no disk
    /// until it is started.
    pub fn spawn(
        settings: &RecordSettings,
        info: StreamInfo,
        pool: &Pool,
        quota: Quota,
    ) -> Result<(Recorder, RecorderFeed), StoreError> {
        Self::spawn_on(Disk::default(), Tuning::default(), settings, info, pool, quota)
    }

    pub(crate) fn spawn_on(
        disk: Disk,
        tuning: Tuning,
        settings: &RecordSettings,
        info: StreamInfo,
        pool: &Pool,
        quota: Quota,
    ) -> Result<(Recorder, RecorderFeed), StoreError> {
        Self::follow(Plan::new(disk, tuning, settings, info, pool)?, settings, quota)
    }

    pub(super) fn follow(
        plan: Plan,
        settings: &RecordSettings,
        quota: Quota,
    ) -> Result<(Recorder, RecorderFeed), StoreError> {
        let (disk, tuning) = (plan.disk.clone(), plan.tuning);
        let (gate, board) = (Arc::new(Gate::new(&quota)), Board::default());
        let (requests, inbox) = channel();
        let parts = (settings.dir.clone(), Arc::clone(&gate), board.clone());
        let thread = thread::Builder::new()
            .name("rdaq-record".to_owned())
            .spawn(move || Intake::new(plan, parts.0, parts.1, parts.2).run(&inbox))
            .map_err(|error| StoreError::Internal(format!("no thread: {error}")))?;
        let intake = thread.thread().clone();
        let feed = RecorderFeed {
            gate: Arc::clone(&gate),
            quota,
            intake: intake.clone(),
            anchor: None,
            outage_reason: None,
        };
        let (dir, patience) = (settings.dir.clone(), tuning.patience);
        let control = RecorderControl { requests, intake, gate, board, dir, patience };
        let mut recorder = Recorder { control, thread: Some(thread), disk, tuning };
        if settings.mode == RecordMode::Continuous {
            // With the feed gone the thread ends by itself, so a stalled disk is not waited for twice.
            recorder.control.start().inspect_err(|_| recorder.thread = None)?;
        }
        Ok((recorder, feed))
    }

    /// Takes the file limits of `settings` and the centre frequency of `info`. A recording under
    /// way goes on in a new file, and misses nothing.
    pub fn adopt(
        &self,
        settings: &RecordSettings,
        info: StreamInfo,
        pool: &Pool,
    ) -> Result<(), StoreError> {
        let plan = Plan::new(self.disk.clone(), self.tuning, settings, info, pool)?;
        self.switch_to(plan)
    }

    pub(super) fn switch_to(&self, plan: Plan) -> Result<(), StoreError> {
        self.control.ask(Order::Adopt(Box::new(plan)))
    }

    /// A handle for other threads.
    pub fn control(&self) -> RecorderControl {
        self.control.clone()
    }

    /// Stores what the feed has accepted, closes the files and ends the threads. If the disk has
    /// stalled, it gives up with an alarm and leaves the recording to [`crate::recover`].
    pub fn finish(mut self) -> RecorderStatus {
        self.shut_down();
        self.control.status()
    }

    fn shut_down(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        match self.control.ask(Order::Quit) {
            Err(error @ StoreError::Stalled { .. }) => self.control.board.raise_alarm(&error),
            // Any other failure, a panic included, has raised its own alarm.
            _ => drop(thread.join()),
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Starts, stops and watches the recorder from any thread but the acquisition thread.
#[derive(Clone)]
pub struct RecorderControl {
    requests: Sender<Request>,
    intake: Thread,
    gate: Arc<Gate>,
    board: Board,
    dir: PathBuf,
    patience: Duration,
}

impl RecorderControl {
    /// The handle of no recorder, which behaves as one that has ended.
    pub fn of_none() -> Self {
        Self {
            requests: channel().0,
            intake: thread::current(),
            gate: Arc::new(Gate::new(&Quota::new(1))),
            board: Board::default(),
            dir: PathBuf::new(),
            patience: Duration::ZERO,
        }
    }

    /// Records from the next block on, unless already recording.
    pub fn start(&self) -> Result<(), StoreError> {
        self.ask(Order::Start)
    }

    /// Ends the recording, if there is one, and waits until its files are complete.
    pub fn stop(&self) -> Result<(), StoreError> {
        match self.ask(Order::Stop) {
            Err(StoreError::Ended) => Ok(()),
            other => other,
        }
    }

    /// The state now. This never waits for the disk.
    pub fn status(&self) -> RecorderStatus {
        let status = self.board.lock().status.clone();
        RecorderStatus { lost: status.lost + self.gate.missed_while_failed(), ..status }
    }

    /// The samples that the feed accepted but that could not be stored, each reported once.
    pub fn take_gaps(&self) -> Vec<Gap> {
        std::mem::take(&mut self.board.lock().unstored)
    }

    fn ask(&self, order: Order) -> Result<(), StoreError> {
        let (reply, answer) = channel();
        self.requests.send(Request { order, reply }).map_err(|_| StoreError::Ended)?;
        self.intake.unpark();
        self.wait(&answer)
    }

    /// A slow disk is waited for, since the quota bounds what is left to write. A still one is not.
    fn wait(&self, answer: &Receiver<Result<(), StoreError>>) -> Result<(), StoreError> {
        let recorded = || self.board.lock().status.recorded;
        loop {
            let before = recorded();
            match answer.recv_timeout(self.patience) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(StoreError::Ended),
                Err(RecvTimeoutError::Timeout) if recorded() == before => {
                    let (dir, waited) = (self.dir.clone(), self.patience);
                    return Err(StoreError::Stalled { dir, waited });
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}
