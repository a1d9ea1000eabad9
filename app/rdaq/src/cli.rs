//! The command line. Values take the same spellings as in a config.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand};
use rdaq_bench::Benchmark;
use rdaq_config::{Listen, quantity};
use rdaq_core::{Align, BackendChoice, Datatype, FftSize, Overlap, Rate, Window};
use rdaq_files::Overrides;

const EXAMPLES: &str = "\
Examples:
  rdaq demo                                  the model, live at http://127.0.0.1:8080
  rdaq run roof.yaml --duration 10min        acquire and record
  rdaq analyze pass.sigmf-meta --plot p.png  levels, spectrum and waterfall of a file

Exit status: 0 done; 1 a check failed or a run ended in a fault; 2 bad usage, config or file.";

const ANALYZE_EXAMPLES: &str = "\
Examples:
  rdaq analyze pass.sigmf-meta --fft 8192 --window flattop --csv spectrum.csv
  rdaq analyze radio.cu8 --rate 2.4MS/s --center 433.92MHz --plot radio.png
  rdaq analyze scan.dada --format ri8 --channels 2 --rate 800e6 --skip 4096 --json";

/// Acquires, processes and records samples, and accounts for every one.
#[derive(Debug, Parser)]
#[command(name = "rdaq", version, after_help = EXAMPLES, max_term_width = 100)]
pub(crate) struct Cli {
    /// Print one JSON document on standard output instead of a summary
    #[arg(long, global = true, display_order = 100)]
    pub(crate) json: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Acquire from the built-in signal model and serve the live page
    Demo(RunOptions),
    /// Acquire as a config says, until stopped
    Run {
        /// A YAML config with a `source` section
        config: PathBuf,
        #[command(flatten)]
        options: RunOptions,
    },
    /// Run a SigMF, WAV or raw file through the same pipeline, at full speed
    #[command(after_help = ANALYZE_EXAMPLES)]
    Analyze(AnalyzeOptions),
    /// Validate a config and print it resolved, with its pool budget; touches no hardware
    Check {
        /// A YAML config
        config: PathBuf,
        /// For the updater, to which a file that is not mounted yet is no fault of the config
        #[arg(long, hide = true)]
        parse_only: bool,
    },
    /// Print the token that signs in to the page and API over the network
    Token(crate::token::TokenOptions),
    /// Say which data path this machine allows and why, and what would stop a card
    Doctor(crate::doctor::DoctorOptions),
    /// Prove the card's DMA path with patterns, in both directions
    Selftest(crate::selftest::SelftestOptions),
    /// Send a SigMF, WAV or raw file to the card's output port
    Play(crate::play::PlayOptions),
    /// Check a recording's metadata and checksums, and name any damaged range
    Verify {
        /// Either file of a SigMF pair, or an archive
        recording: PathBuf,
    },
    /// Finish recordings that a crash or a power cut interrupted
    Recover {
        /// The folder of recordings
        dir: PathBuf,
    },
    /// Measure this machine, each figure beside its baseline
    Bench(BenchOptions),
    /// Install, confirm or roll back a release of the appliance image
    #[command(subcommand)]
    Update(crate::update::UpdateCommand),
}

#[derive(Debug, Args)]
pub(crate) struct RunOptions {
    /// Stop after this much of the stream, such as 5s or 1h30m [default: at Ctrl-C or SIGTERM]
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    pub(crate) duration: Option<Duration>,
    /// Where to serve the page and API, or `off` [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<Listen>,
    /// If the card or the disk is missing, serve the page, say why, and keep trying
    #[arg(long)]
    pub(crate) stay: bool,
    /// Where to process: auto, cpu or cuda [default: auto]
    #[arg(long)]
    pub(crate) backend: Option<BackendChoice>,
}

#[derive(Debug, Args)]
pub(crate) struct AnalyzeOptions {
    /// The recording
    pub(crate) file: PathBuf,
    /// Take the spectrum, triggers, stages and back end from a config; flags override it
    #[arg(long, value_name = "PATH")]
    pub(crate) config: Option<PathBuf>,
    /// Where to process: auto, cpu or cuda [default: auto]
    #[arg(long)]
    pub(crate) backend: Option<BackendChoice>,
    /// Points in each transform: a power of two from 64 to 65536 [default: 4096]
    #[arg(long, value_name = "POINTS", value_parser = quantity::fft)]
    pub(crate) fft: Option<FftSize>,
    /// rect, hann, blackman-harris or flattop [default: hann]
    #[arg(long)]
    pub(crate) window: Option<Window>,
    /// The part of each frame that the next one shares: 0, 0.5 or 0.75 [default: 0.5]
    #[arg(long, value_name = "PART", value_parser = quantity::overlap)]
    pub(crate) overlap: Option<Overlap>,
    /// Write the spectra as CSV
    #[arg(long, value_name = "PATH")]
    pub(crate) csv: Option<PathBuf>,
    /// Draw the spectrum and waterfall, as PNG or SVG
    #[arg(long, value_name = "PATH")]
    pub(crate) plot: Option<PathBuf>,
    /// Save the config's captures, recorded channels, kernel output and pulses.csv in this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) samples: SampleOptions,
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true, next_help_heading = "What a file does not say itself")]
pub(crate) struct SampleOptions {
    /// A SigMF datatype such as ci16_le, cu8 or rf32_le, or packed ci12_msb or ci12_lsb
    #[arg(long)]
    format: Option<Datatype>,
    /// Samples per second, such as 2.4MS/s or 125e6
    #[arg(long, value_parser = quantity::rate)]
    rate: Option<Rate>,
    /// The centre frequency, such as 1.42GHz
    #[arg(long, alias = "centre", value_name = "FREQUENCY", value_parser = quantity::frequency)]
    center: Option<f64>,
    /// Interleaved channels, 1 to 8; 2 reads a stereo WAV as two real channels, not as I and Q
    #[arg(long, value_name = "COUNT", value_parser = quantity::count)]
    channels: Option<u64>,
    /// The converter's bits, where they fill only part of each word
    #[arg(long, value_name = "COUNT", value_parser = quantity::count)]
    bits: Option<u64>,
    /// Where those bits sit: left or right [default: left]
    #[arg(long, value_name = "SIDE")]
    align: Option<Align>,
    /// Bytes of header before the samples of a raw file
    #[arg(long, value_name = "BYTES", value_parser = quantity::size)]
    skip: Option<u64>,
}

impl SampleOptions {
    /// These flags, and `base` where none was given.
    pub(crate) fn over(&self, base: Overrides) -> Overrides {
        Overrides {
            format: self.format.or(base.format),
            rate: self.rate.or(base.rate),
            center_hz: self.center.or(base.center_hz),
            channels: self.channels.or(base.channels),
            bits: self.bits.or(base.bits),
            align: self.align.or(base.align),
            skip_bytes: self.skip.or(base.skip_bytes),
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct BenchOptions {
    /// Find the highest rate at which this config loses nothing, instead of the other benchmarks
    #[arg(long, value_name = "PATH")]
    pub(crate) config: Option<PathBuf>,
    /// Run only these: cuda-spectrum, cuda-sizes, cuda-large, cuda-others, cuda-mask,
    /// device-pipeline, pipeline, latency, job-a, cpu-spectrum, cpu-fftw, cpu-gnuradio, analyze,
    /// recorder, memory, loss-free
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) only: Vec<Benchmark>,
    /// Turns that each side gets
    #[arg(long, default_value_t = 7, value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    pub(crate) rounds: usize,
    /// A folder on the disk to measure; nothing is left in it [default: the config's record.dir,
    /// or the current folder]
    #[arg(long, value_name = "PATH")]
    pub(crate) dir: Option<PathBuf>,
    /// The Python that has SciPy, GNU Radio, PyTorch or CuPy
    #[arg(long, value_name = "PATH", default_value = "python3")]
    pub(crate) python: PathBuf,
    /// How much the recorder and fio write in each round
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = quantity::size)]
    pub(crate) record: u64,
    /// How long to watch resident memory; a slow leak needs 10min to show
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = time_span)]
    pub(crate) soak: Duration,
    /// The rate of job-a, a multiple of 250 kS/s [default: 2GS/s on a discrete GPU, else what a
    /// trial finds safe]
    #[arg(long, value_parser = quantity::rate)]
    pub(crate) rate: Option<Rate>,
    /// How long job-a runs, and how long a loss-free rate must hold
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time_span)]
    pub(crate) duration: Duration,
}

pub(crate) fn time_span(text: &str) -> Result<Duration, String> {
    match quantity::duration(text) {
        Ok(span) if span.is_zero() => Err("give a time above zero, such as 5s".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}
