//! The instrument as the page sees it: one acquisition after another, and the settings for them.
//!
//! Commands take turns under one lock, which they may hold for seconds. What watchers need is
//! under another, which is never held for longer than a copy takes.

mod alerts;
mod archive;
mod filling;
mod instrument;
mod kernels;
mod limits;
mod runs;
mod settings;
mod staying;
mod surroundings;
mod system;
mod update;
mod wanted;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdaq_config::{Config, ConfigFile, SourceConfig};
use rdaq_core::{BackendChoice, StreamInfo, lock};
use rdaq_engine::Monitor;
use rdaq_kernel::Quarantine;
use rdaq_library::Library;
use rdaq_web::Run;
use rdaq_web::documents::{Busy, Counts};

use self::archive::Archive;
use self::runs::Runs;
use self::surroundings::Surroundings;
use self::wanted::Wanted;
use crate::card::view::CardView;
use crate::cli::RunOptions;
use crate::failure::Failure;
use crate::restart::Handover;
use crate::source::OpenSource;

/// Compiling kernels or closing a recording takes less. A command that takes longer has hung.
const LONGEST_COMMAND: Duration = Duration::from_secs(120);

pub(crate) struct Station {
    /// From the command line, which comes before the config.
    backend: Option<BackendChoice>,
    /// `--stay`.
    stays: bool,
    runs: Mutex<Runs>,
    shown: Arc<Mutex<Shown>>,
    library: Arc<Library>,
    archive: Archive,
    quarantine: Quarantine,
    surroundings: Surroundings,
    started: Instant,
}

#[derive(Clone)]
struct Shown {
    file: Arc<ConfigFile>,
    run: Run,
    card: Option<Arc<CardView>>,
    earlier_runs: Counts,
    /// The file that the latest run replays. A run begins before its settings are shown.
    replayed: Option<PathBuf>,
    /// The run's thread should be alive.
    is_acquiring: bool,
    busy: Option<(Busy, Instant)>,
    /// Why the last start failed, if it did.
    failure: Option<String>,
}

fn replayed_file(config: &Config) -> Option<&PathBuf> {
    match &config.source {
        Some(SourceConfig::Replay(replay)) => Some(&replay.file),
        _ => None,
    }
}

impl Shown {
    /// Whether the recording with this metadata file is being written, or is the source.
    fn needs(&self, meta: &Path) -> bool {
        let recorder = self.run.monitor.recorder().status();
        let written = recorder.recordings.last().filter(|_| recorder.recording);
        let replayed = replayed_file(self.file.config()).into_iter().chain(&self.replayed);
        let identity = |path: &Path| Some(path.canonicalize().ok()?.with_extension(""));
        written.is_some_and(|path| path.file_name() == meta.file_name())
            || replayed.filter_map(|path| identity(path)).any(|it| Some(it) == identity(meta))
    }
}

impl Station {
    /// A station that has not begun, and meanwhile shows the stream `expected`.
    pub(crate) fn new(
        file: ConfigFile,
        expected: StreamInfo,
        options: &RunOptions,
        handover: Handover,
    ) -> Result<Self, Failure> {
        let (config, started) = (file.config(), Instant::now());
        let surroundings = Surroundings::watch(&config.record.dir)?;
        let dir = config.record.dir.clone();
        let quarantine = kernels::quarantine(config, handover.unsaved);
        let archive = Archive::open(&dir);
        archive.history(config.history.as_ref());
        let monitor = Monitor::before_start(expected, config.spectrum).into();
        let shown = Shown {
            file: file.into(),
            run: Run { number: 0, monitor },
            card: None,
            earlier_runs: Counts::default(),
            replayed: None,
            is_acquiring: false,
            busy: None,
            failure: None,
        };
        let shown = Arc::new(Mutex::new(shown));
        let seen = Arc::clone(&shown);
        let in_use = move |meta: &Path| Shown::needs(&{ lock(&seen).clone() }, meta);
        let library = Arc::new(Library::new(dir, in_use));
        Ok(Self {
            backend: options.backend,
            stays: options.stay,
            runs: Runs::lasting(options.duration, handover.stop).into(),
            shown,
            library,
            archive,
            quarantine,
            surroundings,
            started,
        })
    }

    /// Begins the first run, from `source`, which was opened for the config.
    pub(crate) fn start(&self, source: OpenSource) -> Result<(), Failure> {
        let file = self.shown().file;
        self.begin_from(
            &mut lock(&self.runs),
            Ok(source),
            file.config(),
            &Wanted::by(file.config()),
        )
    }

    /// Has the process serve on when a replayed file ends.
    pub(crate) fn outlive_stream(&self) {
        lock(&self.runs).outlives_stream = true;
    }

    pub(crate) fn library(&self) -> Arc<Library> {
        Arc::clone(&self.library)
    }

    fn shown(&self) -> Shown {
        lock(&self.shown).clone()
    }

    /// The config, with what the command line overrides.
    pub(crate) fn config_in_force(&self) -> Config {
        let mut config = self.shown().file.config().clone();
        config.processing.backend = self.backend.unwrap_or(config.processing.backend);
        config
    }

    /// Waits for the commands before it, and shows `busy` while `command` runs.
    fn in_turn<T>(&self, busy: Busy, command: impl FnOnce(&mut Runs) -> T) -> T {
        let mut runs = lock(&self.runs);
        self.showing(busy, || command(&mut runs))
    }

    fn showing<T>(&self, busy: Busy, work: impl FnOnce() -> T) -> T {
        lock(&self.shown).busy = Some((busy, Instant::now()));
        let outcome = work();
        lock(&self.shown).busy = None;
        outcome
    }

    /// The latest time at which all was known to be well. While a run should be going, only its
    /// own thread can vouch for that.
    pub(crate) fn sign_of_life(&self) -> Instant {
        match self.shown() {
            Shown { is_acquiring: true, run, .. } => run.monitor.heard_at(),
            Shown { busy: Some((_, since)), .. } if since.elapsed() > LONGEST_COMMAND => since,
            _ => Instant::now(),
        }
    }
}
