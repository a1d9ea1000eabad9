//! `rdaq play`: a recording out of the card's output port, paced by the card.

mod feed;
mod transmit;

use std::path::PathBuf;

use clap::Args;
use rdaq_abi::stream::{CAN_MODELLED, CAN_OUTPUT};
use rdaq_config::quantity;
use rdaq_core::{DataPath, PoolLayout, SampleFormat, units};
use rdaq_files::{FileInfo, Overrides, Reader};
use serde::Serialize;

use self::feed::{Additions, Feed};
use self::transmit::Transmitter;
use crate::card::attach::OpenCard;
use crate::cli::SampleOptions;
use crate::console::{self, grouped};
use crate::failure::Failure;
use crate::plain_pool::{CardOptions, pool_on};
use crate::{Report, signals};

const BLOCKS: u64 = 16;
/// The least fits the usual limit on locked memory.
const DEFAULT_BUFFER_BYTES: [u64; 2] = [4 << 20, 256 << 20];

#[derive(Debug, Args)]
pub(crate) struct PlayOptions {
    /// The recording
    file: PathBuf,
    /// Start again at the end, until Ctrl-C
    #[arg(long = "loop")]
    repeat: bool,
    /// How much to read ahead [default: half a second, between 4 and 256 MiB]
    #[arg(long, value_name = "SIZE", value_parser = quantity::size)]
    buffer: Option<u64>,
    #[command(flatten)]
    card: CardOptions,
    #[command(flatten)]
    samples: SampleOptions,
}

#[derive(Serialize)]
struct Played {
    file: String,
    card: PathBuf,
    modelled: bool,
    path: DataPath,
    format: String,
    sample_rate_hz: f64,
    bytes_per_s: u64,
    bytes: u64,
    samples: u64,
    underflows: u64,
    finished: bool,
    #[serde(flatten)]
    additions: Additions,
    notes: Vec<String>,
}

pub(crate) fn play(options: &PlayOptions) -> Result<Report, Failure> {
    let reader = Reader::open(&options.file, &options.samples.over(Overrides::default()))?;
    let file = reader.info().clone();
    let (bytes_per_s, rounding) = pace(&file)?;
    let layout = layout(&file.format, bytes_per_s, options.buffer)?;
    let mut notes = Vec::from_iter(file.notes.iter().cloned().chain(rounding));
    notes.iter().for_each(|note| console::say("note", note));

    let open = OpenCard::open(options.card.name)?;
    check_card(&open, bytes_per_s)?;
    let (backend, demand) = (options.card.backend, options.card.demand());
    let ((playback, pool), choice) =
        open.attach(backend, &demand, layout.total_bytes() as u64, |route| {
            let pool = pool_on(route, layout)?;
            Ok((open.card.playback(&pool, route.pinning)?, pool))
        })?;
    let (mut feed, stop) = (Feed::new(reader, options.repeat), signals::stop_flag()?);
    let sent = Transmitter::new(playback, pool, &mut feed).run(bytes_per_s, &stop)?;

    let additions = feed.additions();
    notes.extend(additions.notes().inspect(|note| console::say("note", note)));
    let played = Played {
        file: options.file.display().to_string(),
        card: open.node.path(),
        modelled: open.info.can(CAN_MODELLED),
        path: choice.route.path,
        format: file.format.datatype().to_string(),
        sample_rate_hz: file.rate.hz(),
        bytes_per_s,
        bytes: sent.bytes,
        samples: sent.bytes / file.format.sample_bytes() as u64,
        underflows: sent.underflows,
        finished: sent.finished,
        additions,
        notes,
    };
    Report::new(&played, played.summary(), played.underflows == 0)
}

/// The card's rate, which is whole bytes a second, and a note if that is not the file's.
fn pace(file: &FileInfo) -> Result<(u64, Option<String>), Failure> {
    let exact = file.rate.hz() * file.format.sample_bytes() as f64;
    if exact < 1.0 {
        let cause = format!("{} is below the card's slowest rate, one byte a second", file.rate);
        return Err(Failure::bad_input(format!("{cause}; raise --rate")));
    }
    let (whole, played) = (exact.round(), file.rate.hz() * exact.round() / exact);
    let note = (whole != exact).then(|| {
        let played = units::si(played, "S/s");
        format!("the card paces whole bytes a second, so {} is played as {played}", file.rate)
    });
    Ok((whole as u64, note))
}

fn layout(
    format: &SampleFormat,
    bytes_per_s: u64,
    asked: Option<u64>,
) -> Result<PoolLayout, Failure> {
    let [least, most] = DEFAULT_BUFFER_BYTES;
    let buffer = asked.unwrap_or((bytes_per_s / 2).clamp(least, most));
    let smallest = PoolLayout::smallest_block(format);
    let block = buffer / BLOCKS / smallest * smallest;
    PoolLayout::new(format, block, block * BLOCKS).map_err(|_| {
        let limits = [smallest, PoolLayout::MAX_BLOCK_BYTES].map(|it| units::bytes(it * BLOCKS));
        Failure::bad_input(format!("--buffer must be from {} for this file", limits.join(" to ")))
    })
}

fn check_card(open: &OpenCard, bytes_per_s: u64) -> Result<(), Failure> {
    if !open.info.can(CAN_OUTPUT) {
        let cure = "load rdaq's gateware with one, or name another card with --card";
        return Err(Failure::fault(format!("{} has no output port; {cure}", open.node)));
    }
    match open.link() {
        Some(link) if bytes_per_s as f64 > link.ceiling_bytes_per_s() => {
            let rates = [bytes_per_s as f64, link.ceiling_bytes_per_s()];
            let [needed, most] = rates.map(|rate| units::si_rounded(rate, "B/s", 4));
            Err(Failure::fault(format!(
                "the file needs {needed}, but the card's link, {link}, has a ceiling of {most}; \
                 lower --rate"
            )))
        }
        _ => Ok(()),
    }
}

impl Played {
    fn summary(&self) -> String {
        let (samples, size) = (grouped(self.samples), units::bytes(self.bytes));
        let (rate, card) = (units::si(self.sample_rate_hz, "S/s"), self.card.display());
        let verb = if self.finished { "Played" } else { "Stopped after" };
        let model = if self.modelled { ", which is a model" } else { "" };
        let late =
            if self.underflows > 0 { ": the port ran dry, and the output has breaks" } else { "" };
        format!(
            "{verb} {samples} samples ({size}) at {rate} through {card}{model}.\nUnderflows: {}{late}",
            self.underflows
        )
    }
}
