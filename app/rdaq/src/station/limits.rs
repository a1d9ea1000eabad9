//! What a change from afar may not do. Whoever has the page gets no further into the machine than
//! the recordings folder, and cannot lock themselves out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rdaq_config::{Config, SourceConfig};
use rdaq_core::{BackendChoice, MemoryKind, SourceKind};
use rdaq_engine::{EngineError, check_fit};
use rdaq_http::FieldError;
use rdaq_web::Declined;
use serde_json::Value;

use super::{Station, replayed_file};
use crate::source::{Misfit, OpenSource};

const AT_START_ONLY: &str = "this is set on the instrument: edit its config file and restart rdaq";
const BY_FLAG: &str = "rdaq was started with --backend, which decides this";

pub(super) fn open_source(config: &Config) -> Result<OpenSource, Misfit> {
    let message = "there must be a source: card, model or replay".to_owned();
    OpenSource::open(
        config.source.as_ref().ok_or(Misfit { field: "source.kind".to_owned(), message })?,
        config,
    )
}

impl Station {
    /// Dotted keys that cannot be changed, and why.
    pub(super) fn locked(&self) -> BTreeMap<String, String> {
        let by_flag = self.backend.map(|_| ("processing.backend", BY_FLAG));
        let keys = [("record.dir", AT_START_ONLY), ("http", AT_START_ONLY)].into_iter();
        keys.chain(by_flag).map(|(key, why)| (key.to_owned(), why.to_owned())).collect()
    }

    /// Refuses `new` if it differs from `old` in a key that is locked and for which `applies`.
    pub(super) fn check_locks(
        &self,
        (old, new): (&Config, &Config),
        applies: impl Fn(&str) -> bool,
    ) -> Result<(), Declined> {
        let [before, after] = [old, new].map(Config::to_json);
        let mut faults = Vec::new();
        for (key, why) in self.locked().into_iter().filter(|(key, _)| applies(key)) {
            let pointer = format!("/{}", key.replace('.', "/"));
            let fields = match (before.pointer(&pointer), after.pointer(&pointer)) {
                (Some(Value::Object(before)), Some(after)) => {
                    let changed = before.iter().filter(|(name, value)| after[name] != **value);
                    changed.map(|(name, _)| format!("{key}.{name}")).collect()
                }
                (before, after) => Vec::from_iter((before != after).then_some(key)),
            };
            faults
                .extend(fields.into_iter().map(|field| FieldError { field, message: why.clone() }));
        }
        if faults.is_empty() { Ok(()) } else { Err(Declined::Invalid(faults)) }
    }

    /// `patch`, with the name of a recording in `source.file` turned into its path.
    pub(super) fn with_recording_found(
        &self,
        patch: &Value,
        old: &Config,
    ) -> Result<(Value, Option<PathBuf>), Declined> {
        let mut patch = patch.clone();
        let Some(Value::String(name)) = patch.pointer_mut("/source/file") else {
            return Ok((patch, None));
        };
        if replayed_file(old).is_some_and(|path| path.to_string_lossy() == *name) {
            return Ok((patch, None));
        }
        let path = self.library.meta_path(name).map_err(|it| Declined::field("source.file", it))?;
        *name = path.to_string_lossy().into_owned();
        Ok((patch, Some(path)))
    }

    /// Refuses a file to replay, by whatever key it came, but the old one or the one `found`.
    pub(super) fn check_file(
        (old, new): (&Config, &Config),
        found: Option<&PathBuf>,
    ) -> Result<(), Declined> {
        match replayed_file(new) {
            file @ Some(_) if file != replayed_file(old) && file != found => {
                Err(Declined::field("source.file", "give the name of one of the recordings"))
            }
            _ => Ok(()),
        }
    }

    /// Finds what can be found without stopping acquisition, so that a slip costs no samples.
    pub(super) fn check_usable(&self, new: &Config) -> Result<(), Declined> {
        let source = open_source(new).map_err(|it| Declined::field(&it.field, it.message))?;
        let backend = self.backend.unwrap_or(new.processing.backend);
        let on_cpu = backend == BackendChoice::Cpu || !cfg!(feature = "cuda");
        if backend == BackendChoice::Cuda && !cfg!(feature = "cuda") {
            return Err(Declined::field("processing.backend", EngineError::BuiltWithoutCuda));
        }
        if let Some(memory) = new.pool.memory.filter(|memory| *memory != MemoryKind::Host)
            && on_cpu
        {
            return Err(Declined::field("pool.memory", EngineError::MemoryNeedsCuda(memory)));
        }
        let shown = self.shown();
        let old = shown.file.config();
        // A file may have been spoilt since it was loaded, and then there would be no going back.
        if super::settings::needs_restart(old, new) {
            let vetted = self.vet_kernels(new, &source.info, on_cpu);
            vetted.map_err(|it| Declined::field(&it.field, it.message))?;
        }
        let given_back = if shown.is_acquiring { old.pool.size_bytes } else { 0 };
        if let Err(error @ EngineError::PoolExceedsMemory { pool, available }) =
            check_fit(&source.layout)
            && pool > available.saturating_add(given_back)
            && new.pool.memory != Some(MemoryKind::Device)
        {
            return Err(Declined::field("pool.size", error));
        }
        if let Some(SourceConfig::Card(card)) = new.source
            && shown.run.monitor.info().kind != SourceKind::Card
        {
            let field = if card.device.is_some() { "source.device" } else { "source.kind" };
            rdaq_card::find(card.device).map_err(|error| Declined::field(field, error))?;
        }
        Ok(())
    }
}
