//! `rdaq run` and `rdaq demo`. Everything that can be refused is tried before the first sample.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rdaq_config::{ConfigFile, HttpConfig, Listen};
use rdaq_engine::Status;
use rdaq_http::Server;
use rdaq_store::Recovery;
use rdaq_web::Instrument;

use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::restart::{Handover, Lookout};
use crate::source::{OpenSource, expected_stream};
use crate::station::Station;
use crate::systemd::Supervisor;
use crate::{Report, allocator, console, health, panics, run_summary, signals};

const REFRESH: Duration = Duration::from_millis(20);
const REFRESHES_PER_REDRAW: u64 = 10;
const REFRESHES_PER_TRIM: u64 = 50;
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// A try can fault in a whole pool before it fails, so a costly one is repeated less often.
const REST_PER_TRY: u32 = 10;
const LONGEST_REST: Duration = Duration::from_secs(30);

pub(crate) fn demo(options: &RunOptions) -> Result<Report, Failure> {
    let path = Path::new("demo.yaml");
    acquire(ConfigFile::unsaved(include_str!("demo.yaml"), path)?, path, options)
}

pub(crate) fn run(path: &Path, options: &RunOptions) -> Result<Report, Failure> {
    acquire(ConfigFile::load(path)?, path, options)
}

fn acquire(file: ConfigFile, path: &Path, options: &RunOptions) -> Result<Report, Failure> {
    allocator::limit_heaps();
    panics::watch();
    let config = file.config();
    let source = config.source.as_ref().ok_or_else(|| {
        let cure = "add one, such as `source: {kind: model}`";
        Failure::bad_input(format!("{}: `run` needs a `source` section; {cure}", path.display()))
    })?;
    let (expected, source) = match OpenSource::open(source, config) {
        Ok(open) => (open.info, Some(open).filter(|_| !options.stay)),
        Err(_) if options.stay => (expected_stream(source)?, None),
        Err(misfit) => return Err(misfit.in_file(path)),
    };
    let stop = signals::stop_flag()?;
    let server = bind(&config.http, options.listen)?;
    let mut unrecovered = Some(config.record.dir.clone());
    unrecovered.take_if(|dir| recover(dir));

    let handover = Handover::received();
    let supervisor = Arc::new(Supervisor::from_environment(handover.is_some()));
    let handover = handover.unwrap_or_default();
    let course = handover.course.clone();
    let station = Arc::new(Station::new(file, expected, options, handover)?);
    match (course, source) {
        (Some(course), _) => station.resume(course)?,
        (None, Some(source)) => station.start(source)?,
        (None, None) => station.start_or_wait(),
    }
    let mut lookout = Lookout::post(&station, &supervisor, &stop)?;
    health::publish(&station, server.as_ref().map(Server::address));
    let mut announced = Announced::default();
    announced.catch_up(&station, console::say);
    let serving = server.map(|server| {
        server.notes().iter().for_each(|note| console::say("http", note));
        console::say("page", format!("{}/", server.url().trim_end_matches('/')));
        server.serve(rdaq_web::router(station.clone(), station.library()))
    });
    let serving = serving.transpose();
    if let Ok(server) = &serving {
        // A service that was left replaying a file must still be reachable after a restart.
        if server.is_some() && supervisor.is_present() {
            station.outlive_stream();
        }
        let retry = options.stay.then_some(|| {
            unrecovered.take_if(|dir| recover(dir));
            station.try_again();
        });
        let work = || {
            watch(&station, &mut announced, &stop, retry);
            lookout.let_it_act();
        };
        supervisor.during(|| station.sign_of_life(), work);
    }
    stop.store(true, Ordering::Relaxed);
    station.shut_down();
    drop(lookout);
    announced.catch_up(&station, console::say);
    serving.map_err(Failure::fault)?;
    let last = station.status();
    let (text, passed) = (run_summary::summary(&last), last.accounts.alarms.is_empty());
    Report::new(last, text, passed)
}

fn bind(http: &HttpConfig, listen: Option<Listen>) -> Result<Option<Server>, Failure> {
    let Listen::On(address) = listen.unwrap_or(http.listen) else { return Ok(None) };
    let settings = rdaq_http::Settings {
        address,
        tls: http.use_tls(),
        certificate: http.certificate.clone().zip(http.key.clone()),
        hosts: http.hosts.clone(),
        always_sign_in: http.always_sign_in,
        state_dir: http.state_dir.clone(),
    };
    Ok(Some(Server::bind(&settings)?))
}

/// Says whether the folder is there. An old recording that cannot be mended is no reason to miss
/// new samples.
fn recover(dir: &Path) -> bool {
    let is_there = dir.is_dir();
    if is_there {
        // A recording in use is no news, and on a disk that came late it is our own.
        match rdaq_store::recover(dir).map(|done| Recovery { in_use: Vec::new(), ..done }) {
            Ok(recovery) if recovery.is_empty() => {}
            Ok(recovery) => console::say("recovery", recovery.to_string().trim_end()),
            Err(error) => console::say("warning", error),
        }
    }
    is_there
}

/// Keeps the status line current and announces what happens, until the end.
fn watch(
    station: &Station,
    announced: &mut Announced,
    stop: &AtomicBool,
    mut retry: Option<impl FnMut()>,
) {
    let (line, mut retry_at) = (console::status_line(), Instant::now() + RETRY_AFTER);
    let say = |label: &str, message: String| line.suspend(|| console::say(label, message));
    for tick in (0..).take_while(|_| !stop.load(Ordering::Relaxed) && station.goes_on()) {
        station.run().monitor.refresh();
        if let Some(retry) = retry.as_mut().filter(|_| Instant::now() >= retry_at) {
            let began = Instant::now();
            retry();
            retry_at =
                Instant::now() + (began.elapsed() * REST_PER_TRY).clamp(RETRY_AFTER, LONGEST_REST);
        }
        if tick % REFRESHES_PER_REDRAW == 0 {
            line.set_message(run_summary::line(&announced.catch_up(station, say)));
        }
        if tick % REFRESHES_PER_TRIM == 0 {
            allocator::give_free_pages_back();
        }
        std::thread::sleep(REFRESH);
    }
    line.finish_and_clear();
}

/// What the console has been told of one run, so that it hears each thing once.
#[derive(Default)]
struct Announced {
    run: u64,
    notes: Vec<String>,
    alarms: Vec<String>,
    outages_over: u64,
    loss: bool,
}

impl Announced {
    fn catch_up(&mut self, station: &Station, say: impl Fn(&str, String)) -> Status {
        let whole = station.status();
        let (status, is_new) = (whole.accounts, whole.run != self.run);
        if is_new {
            *self = Self { run: whole.run, ..Self::default() };
            whole.card.iter().for_each(|card| say("card", card.to_string()));
            say("acquiring", run_summary::stream(&status));
        }
        let forgotten = status.outage_count - status.outages.len() as u64;
        for (number, outage) in (forgotten + 1..).zip(&status.outages) {
            if outage.resumed && number > self.outages_over {
                say("resumed", run_summary::outage(outage));
                self.outages_over = number;
            }
        }
        for (label, known, now) in
            [("note", &mut self.notes, &status.notes), ("alarm", &mut self.alarms, &status.alarms)]
        {
            now.iter().filter(|it| !known.contains(it)).for_each(|it| say(label, it.clone()));
            known.clone_from(now);
        }
        if let Some(gap) = status.gaps.first().filter(|_| !self.loss) {
            say("first gap", run_summary::gap(gap));
            self.loss = true;
        }
        status
    }
}
