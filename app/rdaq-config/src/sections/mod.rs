//! What each key means, what it defaults to, and which keys must agree.

mod source;
mod triggers;

use std::ops::RangeInclusive;
use std::path::Path;

use rdaq_core::{
    BackendChoice, Budget, Datatype, Encoding, MemoryKind, PAGE_BYTES, PoolError, PoolLayout,
    RecordMode, RecordSettings, SampleFormat, SpectrumSettings,
};

use crate::config::VERSION;
use crate::error::Problem;
use crate::fields::Section;
use crate::yaml::Node;
use crate::{Config, PoolConfig, ProcessingConfig, quantity};

const MAX_THREADS: u64 = 64;

/// `budget` is what `rdaq check --json` adds to its output, and is ignored on the way back in.
const KEYS: &[&str] = &[
    "version",
    "source",
    "pool",
    "spectrum",
    "processing",
    "triggers",
    "record",
    "http",
    "budget",
];

pub(crate) fn read(root: &Node, folder: &Path) -> Result<Config, Problem> {
    let top = Section::root(root)?;
    // First, because a newer config is likely to have keys that are unknown here.
    top.get("version", version)?;
    top.allow(KEYS)?;
    let source = match top.has("source") {
        true => source::read(&top.section("source")?, folder)?,
        false => None,
    };
    let http = top.section("http")?;
    http.allow(&["listen"])?;
    let format = source.as_ref().and_then(source::known_format);
    let processing = processing(&top.section("processing")?)?;
    Ok(Config {
        pool: pool(&top.section("pool")?, format, processing.backend)?,
        spectrum: spectrum(&top.section("spectrum")?)?,
        processing,
        triggers: triggers::read(&top, source.as_ref().and_then(source::known_channels))?,
        record: record(&top, folder)?,
        listen: http.word("listen")?.unwrap_or_default(),
        source,
    })
}

fn version(text: &str) -> Result<(), String> {
    match quantity::count(text) {
        Ok(1..=VERSION) => Ok(()),
        Ok(newer) if newer > VERSION => Err(format!(
            "this config is version {newer}, but this rdaq reads only up to version {VERSION}; \
             update rdaq"
        )),
        _ => Err(format!("not a config version; write {VERSION}, or leave the key out")),
    }
}

/// A reader of counts that lie in `range`.
fn count_in(range: RangeInclusive<u64>) -> impl Fn(&str) -> Result<u64, String> {
    move |text| match quantity::count(text).map_err(|error| error.to_string())? {
        count if range.contains(&count) => Ok(count),
        count => Err(format!("{count} is out of range; use {} to {}", range.start(), range.end())),
    }
}

fn pool(
    section: &Section,
    format: Option<SampleFormat>,
    backend: BackendChoice,
) -> Result<PoolConfig, Problem> {
    section.allow(&["block", "size", "memory", "gpu_access"])?;
    let default = PoolConfig::default();
    let pool = PoolConfig {
        block_bytes: section.get("block", quantity::size)?.unwrap_or(default.block_bytes),
        size_bytes: section.get("size", quantity::size)?.unwrap_or(default.size_bytes),
        memory: section.unless_auto("memory", str::parse)?,
        gpu_access: section.word("gpu_access")?.unwrap_or(default.gpu_access),
    };
    check_pool(&pool, format).map_err(|error| {
        let block = matches!(error, PoolError::BlockTooSmall { .. } | PoolError::BlockTooLarge(_));
        section.problem(if block || !section.has("size") { "block" } else { "size" }, error)
    })?;
    if let Some(conflict) = pool.memory.and_then(|memory| pool.gpu_access.conflict_with(memory)) {
        return Err(section.problem("gpu_access", conflict));
    }
    if backend == BackendChoice::Cpu && pool.memory.is_some_and(|it| it != MemoryKind::Host) {
        let cure = "this memory needs CUDA, but processing.backend is cpu; change one of them";
        return Err(section.problem("memory", cure));
    }
    Ok(pool)
}

fn check_pool(pool: &PoolConfig, format: Option<SampleFormat>) -> Result<(), PoolError> {
    let layout = |format| PoolLayout::new(&format, pool.block_bytes, pool.size_bytes);
    if let Some(format) = format {
        Budget::live(&layout(format)?)?;
    } else if let Ok(smallest) = SampleFormat::new(Datatype::new(true, Encoding::I8, false), 1) {
        // A pool that cannot hold the least demanding format holds none.
        layout(smallest)?;
    }
    Ok(())
}

fn spectrum(section: &Section) -> Result<SpectrumSettings, Problem> {
    section.allow(&["fft", "window", "overlap"])?;
    let default = SpectrumSettings::default();
    Ok(SpectrumSettings {
        fft: section.get("fft", quantity::fft)?.unwrap_or(default.fft),
        window: section.word("window")?.unwrap_or(default.window),
        overlap: section.get("overlap", quantity::overlap)?.unwrap_or(default.overlap),
    })
}

fn processing(section: &Section) -> Result<ProcessingConfig, Problem> {
    section.allow(&["backend", "threads"])?;
    Ok(ProcessingConfig {
        backend: section.word("backend")?.unwrap_or(ProcessingConfig::default().backend),
        threads: section.unless_auto("threads", count_in(1..=MAX_THREADS))?.map(|it| it as usize),
    })
}

fn record(top: &Section, folder: &Path) -> Result<RecordSettings, Problem> {
    let section = top.section("record")?;
    section.allow(&["dir", "mode", "max_file_size", "max_file_duration"])?;
    let default = Config::default().record;
    let usual_mode = if top.has("record") { RecordMode::Continuous } else { default.mode };
    let record = RecordSettings {
        dir: section.path("dir", folder)?.unwrap_or_else(|| folder.join(default.dir)),
        mode: section.get("mode", record_mode)?.unwrap_or(usual_mode),
        max_file_bytes: section.get("max_file_size", quantity::size)?,
        max_file_duration: section.get("max_file_duration", quantity::duration)?,
    };
    if record.max_file_bytes.is_some_and(|bytes| bytes < PAGE_BYTES as u64) {
        let cure = "too small; use 4 KiB or more, or for no limit leave the key out";
        return Err(section.problem("max_file_size", cure));
    }
    if record.max_file_duration.is_some_and(|span| span.is_zero()) {
        let cure = "a file cannot be empty; for no limit leave the key out";
        return Err(section.problem("max_file_duration", cure));
    }
    Ok(record)
}

fn record_mode(text: &str) -> Result<RecordMode, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "triggered" => {
            Err("triggered recording is not in this version; use continuous or off".into())
        }
        // Tools that speak YAML 1.1 rewrite `off` as `false`.
        "false" => Ok(RecordMode::Off),
        _ => text.parse::<RecordMode>().map_err(|error| error.to_string()),
    }
}
