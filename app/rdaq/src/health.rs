//! Tells the updater how this process is, in a file. It keeps a new release or goes back by that,
//! and holds a reboot while a recording is written.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rdaq_core::BackendChoice;
use rdaq_engine::State;
use rdaq_kernel::KernelStatus;
use rdaq_update::{Health, monotonic_ms};
use rdaq_web::Instrument;

use crate::console;
use crate::station::Station;

const WRITE_EVERY: Duration = Duration::from_millis(500);

/// Keeps the file current for as long as `station` lives, if systemd has given us a folder for it.
pub(crate) fn publish(station: &Arc<Station>, listen: Option<SocketAddr>) {
    let folders = std::env::var_os("RUNTIME_DIRECTORY").filter(|it| !it.is_empty());
    let Some(folder) = folders.and_then(|list| std::env::split_paths(&list).next()) else { return };
    let (station, thread) = (Arc::downgrade(station), std::thread::Builder::new());
    let keep = move || keep_writing(&station, listen, folder);
    if let Err(error) = thread.name("rdaq-health".to_owned()).spawn(keep) {
        console::say("warning", format!("the updater cannot be told how rdaq is: {error}"));
    }
}

fn keep_writing(station: &Weak<Station>, listen: Option<SocketAddr>, folder: PathBuf) {
    let mut has_warned = false;
    while let Some(health) = station.upgrade().map(|station| health_of(&station, listen)) {
        if let Err(error) = health.write(&folder)
            && !std::mem::replace(&mut has_warned, true)
        {
            console::say("warning", format!("{}: {error}", folder.join(Health::FILE).display()));
        }
        std::thread::sleep(WRITE_EVERY);
    }
}

fn health_of(station: &Station, listen: Option<SocketAddr>) -> Health {
    let silence_ms = station.sign_of_life().elapsed().as_millis() as u64;
    let status = station.status();
    let (accounts, has_run) = (status.accounts, status.run > 0);
    let acquiring = accounts.state == State::Running;
    let problem = accounts.alarms.last().filter(|_| !acquiring).cloned();
    let stages = &accounts.stages;
    let records_a_stage = stages.channels_out.iter().any(|channel| channel.recording.is_some())
        || acquiring && stages.kernels.iter().any(KernelStatus::is_recorded);
    Health {
        pid: std::process::id(),
        beat_ms: monotonic_ms().saturating_sub(silence_ms),
        listen: listen.map(|address| address.to_string()),
        acquiring,
        stopped: station.was_stopped_on_purpose(),
        source: Some(accounts.source.to_string()),
        backend: has_run.then(|| accounts.backend.to_string()),
        wants_cpu: station.config_in_force().processing.backend == BackendChoice::Cpu,
        fallback: std::env::var_os("RDAQ_FALLBACK").is_some_and(|it| !it.is_empty()),
        processed: status.all_runs.processed,
        recording: accounts.recorder.recording || records_a_stage,
        problem,
    }
}
