//! `rdaq run` and `rdaq demo`. Everything that can be refused is tried before the first sample.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rdaq_config::{Config, Listen};
use rdaq_engine::{Acquisition, Compute, Monitor};
use rdaq_web::Server;

use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::instrument::LiveInstrument;
use crate::source::{OpenSource, compute_request};
use crate::{Report, console, run_summary, signals};

const REFRESH: Duration = Duration::from_millis(20);
const REFRESHES_PER_REDRAW: u64 = 10;

pub(crate) fn demo(options: &RunOptions) -> Result<Report, Failure> {
    let path = Path::new("demo.yaml");
    acquire(&Config::parse(include_str!("demo.yaml"), path)?, path, options)
}

pub(crate) fn run(path: &Path, options: &RunOptions) -> Result<Report, Failure> {
    acquire(&Config::load(path)?, path, options)
}

fn acquire(config: &Config, path: &Path, options: &RunOptions) -> Result<Report, Failure> {
    let source = config.source.as_ref().ok_or_else(|| {
        let cure = "add one, such as `source: {kind: model}`";
        Failure::bad_input(format!("{}: `run` needs a `source` section; {cure}", path.display()))
    })?;
    let mut source = OpenSource::open(source, config, path)?;
    source.check_available()?;
    let stop = signals::stop_flag()?;
    let server = match options.listen.unwrap_or(config.listen) {
        Listen::On(address) => Some(Server::bind(address).map_err(Failure::fault)?),
        Listen::Off => None,
    };
    recover_at_start(&config.record.dir);

    let (info, budget) = (source.info, source.budget);
    let request = compute_request(config, info.format, (source.layout, budget), options.backend);
    let mut compute = Compute::new(&request)?;
    let notes = &mut compute.placement.notes;
    notes.append(&mut source.notes);
    if !config.triggers.is_empty() {
        notes.push(
            "triggers are not evaluated live; `rdaq analyze --config` finds them in a recording"
                .into(),
        );
    }
    notes.iter().for_each(|note| console::say("note", note));

    let source = source.into_source(compute.pool.clone())?;
    let limit = options.duration.map_or(u64::MAX, |duration| info.rate.samples_in(duration));
    let acquisition = Acquisition::start(
        source,
        compute,
        config.spectrum,
        &config.record,
        budget.recorder,
        limit,
    )?;
    let monitor = acquisition.monitor();
    console::say("acquiring", run_summary::stream(&monitor.status()));

    let serving = server.map(|server| {
        console::say("page", format!("http://{}/", server.address()));
        server.serve(Arc::new(LiveInstrument(Arc::clone(&monitor))))
    });
    let serving = serving.transpose();
    let ended = || serving.is_err() || acquisition.has_ended() || stop.load(Ordering::Relaxed);
    let announced = watch(&monitor, ended);
    let status = acquisition.finish();
    announce(&status.alarms, &announced);
    serving.map_err(Failure::fault)?;
    let (text, passed) = (run_summary::summary(&status), status.alarms.is_empty());
    Report::new(status, text, passed)
}

/// An old recording that cannot be mended is no reason to miss new samples.
fn recover_at_start(dir: &Path) {
    if dir.is_dir() {
        match rdaq_store::recover(dir) {
            Ok(recovery) if recovery.is_empty() => {}
            Ok(recovery) => console::say("recovery", recovery.to_string().trim_end()),
            Err(error) => console::say("warning", error),
        }
    }
}

/// Keeps the status line current, and announces each alarm and the first loss, until `ended`.
/// Gives the alarms last announced.
fn watch(monitor: &Monitor, ended: impl Fn() -> bool) -> Vec<String> {
    let line = console::status_line();
    let (mut alarms, mut loss_announced) = (Vec::new(), false);
    for tick in (0..).take_while(|_| !ended()) {
        monitor.refresh();
        if tick % REFRESHES_PER_REDRAW == 0 {
            let status = monitor.status();
            line.set_message(run_summary::line(&status));
            if status.alarms != alarms {
                line.suspend(|| announce(&status.alarms, &alarms));
            }
            if let Some(gap) = status.gaps.first().filter(|_| !loss_announced) {
                line.suspend(|| console::say("first gap", run_summary::gap(gap)));
                loss_announced = true;
            }
            alarms = status.alarms;
        }
        std::thread::sleep(REFRESH);
    }
    line.finish_and_clear();
    alarms
}

fn announce(alarms: &[String], known: &[String]) {
    alarms.iter().filter(|it| !known.contains(it)).for_each(|it| console::say("alarm", it));
}
