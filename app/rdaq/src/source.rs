//! From a config's `source` section to a running source. The pool's shape depends on the sample
//! format, and a file tells its own, so the source is opened first and given its pool later.

use std::path::Path;

use rdaq_config::{Config, ReplayConfig, SourceConfig};
use rdaq_core::{
    BackendChoice, Budget, Pace, Pool, PoolError, PoolLayout, SampleFormat, Source, SourceKind,
    StreamInfo,
};
use rdaq_engine::{ComputeRequest, Replay, ReplayOptions};
use rdaq_files::{Overrides, Reader};
use rdaq_model::{Generator, ModelSource};

use crate::failure::Failure;

const NO_CARD: &str = "source.kind is `card`, but this version of rdaq has no driver for one; use `model` or `replay`";

/// A source that knows its stream and waits for a pool.
pub(crate) struct OpenSource {
    pub(crate) info: StreamInfo,
    pub(crate) layout: PoolLayout,
    pub(crate) budget: Budget,
    pub(crate) notes: Vec<String>,
    origin: Origin,
}

enum Origin {
    Card,
    Model { generator: Box<Generator>, first_sample: u64 },
    Replay { reader: Box<Reader>, options: ReplayOptions },
}

impl OpenSource {
    /// Opens `source`, from the config at `path`. This touches no hardware.
    pub(crate) fn open(
        source: &SourceConfig,
        config: &Config,
        path: &Path,
    ) -> Result<Self, Failure> {
        let in_config = |error: &dyn std::fmt::Display| {
            Failure::bad_input(format!("{}: {error}", path.display()))
        };
        let described = |kind, stream: &rdaq_config::StreamConfig| {
            let (format, rate, center_hz) = (stream.format, stream.rate, stream.center_hz);
            StreamInfo { kind, modelled: kind == SourceKind::Model, format, rate, center_hz }
        };
        let (info, origin, notes) = match source {
            SourceConfig::Card(stream) => {
                (described(SourceKind::Card, stream), Origin::Card, Vec::new())
            }
            SourceConfig::Model { stream, signal, first_sample } => {
                let generator = Generator::new(*signal, stream.format, stream.rate);
                let generator = Box::new(generator.map_err(|error| in_config(&error))?);
                let origin = Origin::Model { generator, first_sample: *first_sample };
                (described(SourceKind::Model, stream), origin, Vec::new())
            }
            SourceConfig::Replay(replay) => {
                let reader = Reader::open(&replay.file, &overrides(replay));
                let reader = reader.map_err(|error| in_config(&format!("source.file: {error}")))?;
                let (info, notes) =
                    (Replay::stream_info(reader.info()), reader.info().notes.clone());
                let options = ReplayOptions {
                    paced: replay.paced,
                    repeat: replay.repeat,
                    block_samples: None,
                };
                (info, Origin::Replay { reader: Box::new(reader), options }, notes)
            }
        };
        let (layout, budget) =
            live_pool(config, &info.format).map_err(|error| in_config(&error))?;
        Ok(Self { info, layout, budget, notes, origin })
    }

    /// Samples that it will put in each block.
    pub(crate) fn block_fill(&self) -> usize {
        match self.origin {
            Origin::Card | Origin::Replay { options: ReplayOptions { paced: false, .. }, .. } => {
                self.layout.block_samples()
            }
            _ => Pace::block_fill(self.info.rate, self.layout.block_samples()),
        }
    }

    /// Fails if it could not be started, before any time goes into its pool.
    pub(crate) fn check_available(&self) -> Result<(), Failure> {
        if matches!(self.origin, Origin::Card) { Err(Failure::fault(NO_CARD)) } else { Ok(()) }
    }

    /// The source, filling `pool`.
    pub(crate) fn into_source(self, pool: Pool) -> Result<Box<dyn Source>, Failure> {
        match self.origin {
            Origin::Card => Err(Failure::fault(NO_CARD)),
            Origin::Model { generator, first_sample } => {
                let share = self.budget.source;
                Ok(Box::new(ModelSource::new(self.info, *generator, first_sample, pool, share)))
            }
            Origin::Replay { reader, options } => Ok(Box::new(Replay::new(*reader, pool, options))),
        }
    }
}

/// The pool that `config` gives a live stream of `format`.
pub(crate) fn live_pool(
    config: &Config,
    format: &SampleFormat,
) -> Result<(PoolLayout, Budget), PoolError> {
    let layout = PoolLayout::new(format, config.pool.block_bytes, config.pool.size_bytes)?;
    Ok((layout, Budget::live(&layout)?))
}

/// What a replay's config says about its file.
pub(crate) fn overrides(replay: &ReplayConfig) -> Overrides {
    let ReplayConfig { format, rate, center_hz, channels, bits, align, skip_bytes, .. } = *replay;
    Overrides { format, rate, center_hz, channels, bits, align, skip_bytes }
}

/// What `config` asks of processing, with the back end from the command line if it named one.
pub(crate) fn compute_request(
    config: &Config,
    format: SampleFormat,
    (layout, budget): (PoolLayout, Budget),
    backend: Option<BackendChoice>,
) -> ComputeRequest {
    ComputeRequest {
        format,
        spectrum: config.spectrum,
        layout,
        quota: budget.processing,
        backend: backend.unwrap_or(config.processing.backend),
        threads: config.processing.threads,
        memory: config.pool.memory,
        access: config.pool.gpu_access,
    }
}
