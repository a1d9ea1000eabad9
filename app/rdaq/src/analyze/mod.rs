//! `rdaq analyze`: a file through the same pipeline as a live stream, with a source that waits.

mod collector;
mod csv;
mod findings;
mod outputs;
mod result;
mod waterfall;

use std::sync::atomic::AtomicBool;

use rdaq_config::{Config, SourceConfig};
use rdaq_core::{Budget, Demand, PoolError, PoolLayout};
use rdaq_dsp::SpectrumScale;
use rdaq_engine::{Compute, Pipeline, Replay, ReplayOptions};
use rdaq_files::{FileInfo, Overrides, Reader};

use self::collector::Collector;
use self::findings::Search;
use self::result::Analysis;
use self::waterfall::Waterfall;
use crate::cli::AnalyzeOptions;
use crate::failure::Failure;
use crate::source::{self, compute_request};
use crate::{Report, console};

/// Two for each of the most threads that we use, and one being read.
const MOST_BLOCKS: u64 = 17;

pub(crate) fn analyze(options: &AnalyzeOptions) -> Result<Report, Failure> {
    let mut config = options.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
    let spectrum = &mut config.spectrum;
    spectrum.fft = options.fft.unwrap_or(spectrum.fft);
    spectrum.window = options.window.unwrap_or(spectrum.window);
    spectrum.overlap = options.overlap.unwrap_or(spectrum.overlap);

    let configured = match &config.source {
        Some(SourceConfig::Replay(replay)) => source::overrides(replay),
        _ => Overrides::default(),
    };
    let reader = Reader::open(&options.file, &options.samples.over(configured))?;
    let file = reader.info().clone();
    outputs::check(options)?;
    let in_config = |error: String| {
        let path = options.config.as_ref().unwrap_or(&options.file);
        Failure::bad_input(format!("{}: {error}", path.display()))
    };
    let (info, plan) = (Replay::stream_info(&file), Search::plan(&config));
    plan.check(&info).map_err(|error| in_config(error.to_string()))?;
    // With a source that waits, captures move what does not fit the pool to the heap.
    let demand = plan.demand(&info, &config.spectrum, usize::MAX);
    let look_back = usize::from(plan.saves_events && options.out.is_some());
    let pool = pool_for(&file, &config, Demand { look_back, ..demand })
        .map_err(|error| in_config(error.to_string()))?;
    let scale = SpectrumScale::new(&file.format, file.rate, &config.spectrum);
    let waterfall = options.plot.as_ref().map(|_| Waterfall::new(&file, &config.spectrum, scale));
    let replay = ReplayOptions {
        block_samples: waterfall.as_ref().map(Waterfall::row_samples),
        ..ReplayOptions::default()
    };
    let mut collector = Collector::new(&file, &config.spectrum, waterfall);

    let mut compute = Compute::new(&compute_request(&config, file.format, pool, options.backend))?;
    let out = options.out.as_deref();
    let (search, feeds) = Search::start((&config, &plan), (&file, pool.1), out, &mut compute)?;
    let Compute { pool, mut processor, placement, .. } = compute;
    if options.plot.is_some() {
        processor = processor.without_batching();
    }
    let pipeline = Pipeline::new(Box::new(Replay::new(reader, pool, replay)), processor);
    let outcome = pipeline.with_stages(feeds).run(&mut collector, &AtomicBool::new(false));
    let (collected, waterfall) = collector.finish();
    // A stage's own account of a failure says more than the loop's.
    let findings = search.finish()?;
    outcome?;

    let analysis = Analysis::new(
        &options.file,
        &file,
        config.spectrum,
        &scale,
        placement,
        collected,
        findings,
    );
    analysis.notes.iter().for_each(|note| console::say("note", note));
    if let Some(path) = &options.csv {
        csv::write(path, &analysis).map_err(|error| {
            Failure::bad_input(format!("--csv {}: {error}; choose another path", path.display()))
        })?;
    }
    if let (Some(path), Some(waterfall)) = (&options.plot, waterfall) {
        rdaq_plot::write(path, &waterfall.into_figure(&analysis)).map_err(Failure::bad_input)?;
    }
    Report::new(&analysis, analysis.summary(), analysis.findings.alarms.is_empty())
}

/// As little of the configured pool as keeps processing busy, and more for `demand`.
fn pool_for(
    file: &FileInfo,
    config: &Config,
    demand: Demand,
) -> Result<(PoolLayout, Budget), PoolError> {
    let granule = PoolLayout::smallest_block(&file.format);
    let file_bytes = file.samples.saturating_mul(file.format.sample_bytes() as u64);
    let block =
        config.pool.block_bytes.min(file_bytes.max(1).div_ceil(granule).saturating_mul(granule));
    let size = config.pool.size_bytes.min(block.saturating_mul(MOST_BLOCKS));
    let layout = PoolLayout::new(&file.format, block, size)?;
    let budget = Budget::offline(&layout)?.grown_for(demand);
    let size = (layout.block_bytes() as u64).saturating_mul(budget.total() as u64);
    Ok((PoolLayout::new(&file.format, block, size)?, budget))
}
