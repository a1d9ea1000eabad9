//! The recorder's main thread: it obeys start and stop, and passes blocks to the session.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::thread;

use nix::sys::signal::{SigSet, Signal};

use super::feed::Gate;
use super::folder::Folder;
use super::plan::Plan;
use super::session::Session;
use super::status::Board;
use crate::StoreError;
use crate::format::sidecar::Ending;

pub(super) enum Order {
    Start,
    Adopt(Box<Plan>),
    Stop,
    Quit,
}

pub(super) struct Request {
    pub(super) order: Order,
    pub(super) reply: Sender<Result<(), StoreError>>,
}

pub(super) struct Intake {
    plan: Plan,
    folder: Folder,
    gate: Arc<Gate>,
    board: Board,
    session: Option<Session>,
}

impl Intake {
    pub(super) fn new(plan: Plan, dir: PathBuf, gate: Arc<Gate>, board: Board) -> Self {
        let mut folder = Folder::new(plan.disk.clone(), dir);
        if let Some(derivation) = &plan.derivation {
            folder.end_names_with(&derivation.name);
        }
        Self { folder, plan, gate, board, session: None }
    }

    pub(super) fn run(mut self, requests: &Receiver<Request>) {
        // Past `ulimit -f` this signal would kill the process; blocked, the write gets EFBIG.
        // The threads started from here inherit the mask.
        let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
        while !self.gate.has_ended() {
            let request = requests.try_recv().ok();
            if self.session.as_ref().is_some_and(Session::has_failed) {
                // The committer has raised the alarm.
                self.gate.set_failed(true);
                let _ = self.stop(Ending::Fault);
                // Waiting on a channel parks too, and may have used up a wake-up meant for us.
                thread::current().unpark();
            }
            let Some(Request { order, reply }) = request else {
                self.pass_on_a_block();
                continue;
            };
            let quits = matches!(order, Order::Quit);
            let _ = reply.send(match order {
                Order::Start => self.start(),
                Order::Adopt(plan) => {
                    self.adopt(*plan);
                    Ok(())
                }
                Order::Stop => {
                    self.gate.set_failed(false);
                    self.stop(Ending::Stop)
                }
                Order::Quit => self.stop(self.gate.ending()),
            });
            if quits {
                return;
            }
        }
        let _ = self.stop(self.gate.ending());
    }

    fn pass_on_a_block(&mut self) {
        let Some(session) = &mut self.session else { return thread::park() };
        let interrupted = self.gate.is_interrupted();
        match self.gate.queue.pop() {
            Some(arrival) => session.store(arrival, &mut self.folder),
            None if interrupted && session.has_open_file() => session.interrupt(),
            None => session.flush_due().map_or_else(thread::park, thread::park_timeout),
        }
        session.tend();
    }

    fn start(&mut self) -> Result<(), StoreError> {
        if self.session.is_some() {
            return Ok(());
        }
        let started = self.folder.prepare().and_then(|method| {
            let name = self.plan.describe(&method.name);
            Ok((Session::start(self.plan.clone(), method, self.board.clone())?, name))
        });
        let (session, method) = started.inspect_err(|error| self.board.raise_alarm(error))?;
        self.session = Some(session);
        self.gate.open();
        self.gate.set_failed(false);
        let status = &mut self.board.lock().status;
        (status.recording, status.method, status.alarm) = (true, Some(method), None);
        Ok(())
    }

    fn adopt(&mut self, plan: Plan) {
        if let Some(session) = &mut self.session {
            // What is queued was taken under the old settings.
            for arrival in (0..self.gate.queue.len()).map_while(|_| self.gate.queue.pop()) {
                session.store(arrival, &mut self.folder);
            }
            session.adopt(plan.clone());
        }
        self.plan = plan;
        // Storing may have used up a wake-up meant for the loop.
        thread::current().unpark();
    }

    fn stop(&mut self, ending: Ending) -> Result<(), StoreError> {
        let Some(mut session) = self.session.take() else { return Ok(()) };
        let missed = self.gate.close();
        self.board.lock().status.recording = false;
        while let Some(arrival) = self.gate.queue.pop() {
            session.store(arrival, &mut self.folder);
        }
        if self.gate.is_interrupted() {
            session.interrupt();
        }
        session.end(missed, ending)
    }
}

impl Drop for Intake {
    /// After a panic the pool still gets its blocks back, and the status stays true.
    fn drop(&mut self) {
        if thread::panicking() {
            self.gate.set_failed(true);
            let mut lost = self.gate.close().total();
            while let Some(arrival) = self.gate.queue.pop() {
                let samples = arrival.lease.samples() as u64;
                self.board.report_unstored(arrival.lease.start(), samples);
                lost += arrival.missed.total() + samples;
            }
            self.board.lock().status.lost += lost;
            self.board.raise_alarm(&StoreError::Internal("its thread panicked".to_owned()));
        }
    }
}
