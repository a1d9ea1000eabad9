//! A bundle from the socket, streamed to SWUpdate so that the data partition holds it only once.

use std::fs;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant};

use rdaq_update::wire::{self, Answer};
use rdaq_update::{Code, MAX_BUNDLE_BYTES, Phase, Refusal, Slot};

use super::Daemon;
use super::socket::Timed;
use crate::bundle::{self, Stop};
use crate::flow::Flow;
use crate::jetson::Jetson;
use crate::process::Group;
use crate::state::Origin;
use crate::swupdate::{Errors, RESERVE_BYTES, Workspace};
use crate::{Context, Result, attempt};

pub(super) const WORKSPACE: &str = "local";

const UPLOAD_PAUSE: Duration = Duration::from_secs(60);
const UPLOAD_TIME: Duration = Duration::from_secs(6 * 3600);
/// From the last byte that SWUpdate took.
const WRITING_TIME: Duration = Duration::from_secs(3600);

impl Daemon<'_> {
    pub(super) fn install(&self, socket: &UnixStream, length: u64, force: bool) -> Answer {
        {
            let mut live = self.live();
            if live.install.is_some() {
                return Err(Code::Busy.because("another update is being installed"));
            }
            live.install = Some((Phase::Receiving, Some(0.0)));
        }
        let answer = self.admit(length).and_then(|(workspace, spare)| {
            let origin = Origin { launcher: std::process::id(), force, ..Origin::default() };
            let mut errors = Errors::default();
            let run = self.run(socket, length, &workspace, spare, origin, &mut errors);
            workspace.conclude(self.jetson, run.err(), &errors)
        });
        self.live().install = None;
        answer
    }

    /// All that can be refused before the first byte.
    fn admit(&self, length: u64) -> Result<(Workspace, Slot)> {
        let check = |flow: &Flow| {
            flow.check_box()?;
            let mib = |bytes: u64| bytes.div_ceil(1 << 20);
            if length > MAX_BUNDLE_BYTES {
                let (size, limit) = (mib(length), mib(MAX_BUNDLE_BYTES));
                let message = format!("the bundle has {size} MiB, and the limit is {limit} MiB");
                return Err(Code::TooLarge.because(message));
            }
            let workspace = Workspace::fresh(self.jetson, WORKSPACE)?;
            let (needed, free) = (length + RESERVE_BYTES, Jetson::free_bytes(workspace.path())?);
            if free < needed {
                let (needed, free) = (mib(needed), mib(free));
                let message = format!("the update needs {needed} MiB in /data, which has {free}");
                return Err(Code::NoSpace.because(message));
            }
            Ok((workspace, flow.running.other()))
        };
        self.jetson.change(|flow| {
            check(flow).inspect_err(|cause| attempt(flow.refuse(cause.clone(), None)))
        })
    }

    /// Runs SWUpdate to its end. An error is one that SWUpdate cannot know of.
    fn run(
        &self,
        socket: &UnixStream,
        length: u64,
        workspace: &Workspace,
        spare: Slot,
        origin: Origin,
        errors: &mut Errors,
    ) -> Result {
        let mut command = workspace.command(self.jetson, spare, origin);
        command.args(["-m", "-i", "/dev/stdin"]);
        let mut swupdate =
            Group::spawn(command, Stdio::piped()).context(Code::Other, "swupdate")?;
        let mut input = swupdate.child.stdin.take().ok_or(Code::Other.because("no pipe"))?;
        self.publish();
        wire::send(socket, &Answer::Ok(())).context(Code::Truncated, "the upload broke off")?;

        let (received, fault) = (&AtomicU64::new(0), &OnceLock::<Refusal>::new());
        let feed = move || {
            let from = Timed { socket, pause: UPLOAD_PAUSE, end: Instant::now() + UPLOAD_TIME };
            let count = |bytes| received.store(bytes, Relaxed);
            // The fault is on record before the pipe closes and SWUpdate draws its own conclusion.
            if let Err(Stop::Fault(cause)) = bundle::relay(from, length, &mut input, count) {
                let _ = fault.set(cause);
            }
        };
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, feed).context(Code::Other, "a thread")?;
            let mut moved = (0, Instant::now());
            let result = loop {
                let line = swupdate.output.recv_timeout(Duration::from_millis(200));
                if let Some(cause) = fault.get() {
                    break Err(cause.clone());
                }
                match line {
                    Ok(line) => drop(errors.hear(&String::from_utf8_lossy(&line))),
                    Err(RecvTimeoutError::Disconnected) => break Ok(()),
                    Err(RecvTimeoutError::Timeout) => {}
                }
                let received = received.load(Relaxed);
                if received != moved.0 {
                    moved = (received, Instant::now());
                } else if moved.1.elapsed() > WRITING_TIME {
                    break Err(Code::WriteFailed.because("SWUpdate did not finish in an hour"));
                }
                let progress = self.progress(received, length, &swupdate, workspace);
                self.live().install = Some(progress);
            };
            // The thread may be waiting at either end.
            drop(swupdate);
            let _ = socket.shutdown(Shutdown::Read);
            result
        })
    }

    fn progress(
        &self,
        received: u64,
        length: u64,
        swupdate: &Group,
        workspace: &Workspace,
    ) -> (Phase, Option<f64>) {
        if received < length {
            (Phase::Receiving, Some(received as f64 / length as f64))
        } else if Flow::open(self.jetson).is_ok_and(|flow| flow.state.ours().is_some()) {
            (Phase::Writing, written(swupdate.child.id(), workspace.path()))
        } else {
            (Phase::Checking, None)
        }
    }
}

/// How far SWUpdate has read the root image. Its own progress messages are a C structure that
/// changes from version to version.
fn written(pid: u32, workspace: &Path) -> Option<f64> {
    let is_image =
        |file: &Path| file.starts_with(workspace) && file.extension() == Some("zst".as_ref());
    let mut files = fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten();
    let image = files.find(|fd| fs::read_link(fd.path()).is_ok_and(|file| is_image(&file)))?;
    let info = fs::read_to_string(format!("/proc/{pid}/fdinfo/{}", image.file_name().display()));
    let position: u64 = info.ok()?.lines().next()?.strip_prefix("pos:")?.trim().parse().ok()?;
    Some((position as f64 / fs::metadata(image.path()).ok()?.len().max(1) as f64).min(1.0))
}
