//! One run of SWUpdate's hawkBit client, followed by what it prints.
//!
//! The client reports an outcome only as it starts, and then for whichever deployment is open. So
//! a first run only looks, and a second reports if that is still the deployment that was tried.

use std::fs;
use std::process::Stdio;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use rdaq_update::{Code, Refusal};

use super::settings::Settings;
use super::{ACTION, Link, POLL, WORKSPACE};
use crate::flow::Flow;
use crate::jetson::Jetson;
use crate::machine::Machine;
use crate::process::Group;
use crate::state::{Origin, Report};
use crate::swupdate::{Errors, RESERVE_BYTES, Workspace};
use crate::{Context, Result, files, unix_time};

/// For the client to tell the server that the bundle is installed, before it is ended.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// Between two looks at the room during a download. At 1 Gbit/s, a fifth of the reserve.
const ROOM_POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum Job {
    /// Find out whether this deployment is still open.
    Look(u64),
    Report,
    Serve,
}

pub(super) struct Session<'a, 'b> {
    link: &'a mut Link<'b>,
    workspace: Workspace,
    job: Job,
    errors: Errors,
    /// The deployment that is being installed, or is about to be.
    action: Option<u64>,
    is_installing: bool,
    has_failed: bool,
}

impl Session<'_, '_> {
    /// Returns when the client should be started anew, or left off.
    pub(super) fn run(link: &mut Link, settings: &Settings, flow: &Flow) -> Result {
        let jetson = link.jetson;
        let workspace = Workspace::fresh(jetson, WORKSPACE)?;
        let config = workspace.path().join("swupdate.cfg");
        files::create(&config, settings.for_swupdate(jetson.release()).as_bytes(), 0o600)
            .context(Code::NoData, config.display())?;

        // The numbers are SWUpdate's states: waiting, tested, failed and nothing to say.
        let open = link.seen_open.take();
        let (job, state) = match flow.state.report {
            Some(Report { action: Some(it), .. }) if open != Some(it) => (Job::Look(it), 6),
            Some(Report { success, .. }) => (Job::Report, if success { 2 } else { 3 }),
            None => (Job::Serve, 0),
        };
        let origin = Origin { launcher: std::process::id(), fleet: true, ..Origin::default() };
        let mut command = workspace.command(jetson, flow.running.other(), origin);
        // Level 4 is the first to say that the server answered. The next would print the token.
        command.arg("-f").arg(config).args(["-l", "4", "-u", &format!("-c {state}")]);
        let client = Group::spawn(command, Stdio::null()).context(Code::Other, "swupdate")?;

        let mut session = Session {
            link,
            workspace,
            job,
            errors: Errors::default(),
            action: None,
            is_installing: false,
            has_failed: false,
        };
        let result = session.follow(&client, settings);
        drop(client);
        match result {
            Err(cause) if cause.code == Code::NoSpace => session.give_up(cause),
            other => other,
        }
    }

    fn follow(&mut self, client: &Group, settings: &Settings) -> Result {
        let (mut look_at, mut end_at) = (Instant::now(), None);
        while end_at.is_none_or(|at| Instant::now() < at) {
            match client.output.recv_timeout(if self.is_installing { ROOM_POLL } else { POLL }) {
                Ok(line) if self.hear(&String::from_utf8_lossy(&line))? => break,
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let why = self.errors.latest();
                    return Err(Code::Other.because(format!("SWUpdate ended: {why}")));
                }
            }
            self.check_room()?;
            if Instant::now() < look_at {
                continue;
            }
            look_at = Instant::now() + POLL;
            let state = Flow::open(self.link.jetson)?.state;
            match state.ours() {
                // Its end could not be saved.
                Some(pending) if pending.stage.is_installing() && self.has_failed => break,
                Some(pending) if pending.stage.is_installing() => {}
                Some(_) => end_at = end_at.or(Some(Instant::now() + LAST_WORDS)),
                None if state.pending.is_some() || self.link.has_changed(settings) => break,
                // An update that was withdrawn at once.
                None if self.job == Job::Serve && state.report.is_some() => break,
                None => {}
            }
        }
        Ok(())
    }

    /// The client keeps no reserve and never says how large a bundle is, so the room is watched.
    fn check_room(&self) -> Result {
        if !self.is_installing || Jetson::free_bytes(self.workspace.path())? >= RESERVE_BYTES {
            return Ok(());
        }
        // Once the slot is being written, the download is over.
        let state = Flow::open(self.link.jetson)?.state;
        if state.pending.is_some() || state.report.is_some() {
            return Ok(());
        }
        Err(Code::NoSpace.because(format!(
            "the download was stopped: the update needs the bundle's size and {} MiB free in /data",
            RESERVE_BYTES >> 20
        )))
    }

    /// Refuses the deployment of a client that has been ended. A later run tells the server.
    fn give_up(self, cause: Refusal) -> Result {
        // The state may need the download's room.
        drop(self.workspace);
        self.link.jetson.change(|flow| {
            // If the hook got in first, that is an interrupted install, and is tried again.
            if flow.state.pending.is_none() {
                flow.state.report = Some(Report { success: false, action: self.action });
            }
            flow.refuse(cause, None)
        })
    }

    /// True if this run has done its job.
    fn hear(&mut self, line: &str) -> Result<bool> {
        if let Some(complaint) = self.errors.hear(line).map(str::to_owned) {
            if self.is_installing && line.contains("SWUPDATE failed [1]") {
                // The client tells the server itself; this is for the box's own status.
                let _ = self.workspace.conclude(self.link.jetson, None, &self.errors);
                (self.is_installing, self.has_failed) = (false, true);
            } else if complaint.contains("Channel") || complaint.contains("HTTP") {
                self.link.status.problem = Some(complaint);
                self.link.publish();
            }
            return Ok(false);
        }
        if line.contains("Software Update started") {
            (self.is_installing, self.has_failed, self.errors) = (true, false, Errors::default());
        }

        let number = line.split_once("Action ID for Update Action is ");
        let action = number.and_then(|(_, number)| number.trim().parse::<u64>().ok());
        let is_none_open = line.contains("No pending action on") || line.contains("Cancel action");
        if action.is_some() || is_none_open {
            (self.link.status.last_contact, self.link.status.problem) = (Some(unix_time()), None);
            self.link.publish();
        }
        if let Some(action) = action.filter(|_| !self.is_installing) {
            self.action = Some(action);
            let _ = fs::write(self.workspace.path().join(ACTION), action.to_string());
        }

        match self.job {
            Job::Look(tried) if action == Some(tried) => {
                self.link.seen_open = action;
                Ok(true)
            }
            Job::Look(_) if action.is_some() || is_none_open => self.drop_report().map(|()| true),
            // By the time the server is back, another deployment may be open.
            Job::Report if line.contains("until retrying") => {
                Err(Code::Other.because("the server has yet to take the outcome of the update"))
            }
            Job::Report if line.contains("entering suricatta main loop") => {
                self.job = Job::Serve;
                self.drop_report().map(|()| false)
            }
            _ => Ok(false),
        }
    }

    fn drop_report(&self) -> Result {
        self.link.jetson.change(|flow| {
            flow.state.report = None;
            flow.save()
        })
    }
}
