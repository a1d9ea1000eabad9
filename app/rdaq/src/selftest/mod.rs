//! `rdaq selftest`: proves the DMA path with data. XDMA reports success for writes that vanish,
//! so nothing that the card or the driver says is taken on trust.

mod doorbell;
#[cfg_attr(not(feature = "cuda"), path = "no_gpu.rs")]
mod gpu;
mod inspector;
mod picoevb;
mod processing;
mod result;
mod stream;
mod verdict;

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use rdaq_abi::stream::{CAN_DOORBELL, CAN_LOOPBACK, CAN_PATTERNS};
use rdaq_card::CardKind;
use rdaq_config::{Config, SourceConfig, quantity};
use rdaq_core::{
    BackendChoice, CardName, DataPath, Datatype, PAGE_BYTES, Pattern, Pinning, PoolError,
    PoolLayout, SampleFormat, units,
};
use rdaq_doctor::{Demand, Machine, Route, Status, can_map_doorbell};
use rdaq_web::documents;

use self::gpu::GpuSide;
use self::inspector::Inspector;
use self::picoevb::RoundTrips;
use self::result::{Measured, SelfTest};
use self::stream::Trial;
use self::verdict::{Check, Transfer};
use crate::card::attach::OpenCard;
use crate::failure::Failure;
use crate::plain_pool::{CardOptions, pool_on};
use crate::{Report, console};

/// With the default block, both pools fit the usual limit on locked memory.
const BLOCKS: u64 = 8;
/// What the page's test uses, and the flags' defaults.
const USUAL_BLOCK_BYTES: u64 = 256 << 10;
const USUAL_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Args)]
pub(crate) struct SelftestOptions {
    #[command(flatten)]
    card: CardOptions,
    /// Test the card and the route that `run` takes with this config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How much to move in each direction
    #[arg(long, value_name = "SIZE", value_parser = some_bytes, conflicts_with = "duration")]
    bytes: Option<u64>,
    /// How long to go on in each direction
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = crate::cli::time_span)]
    duration: Duration,
    /// The size of each block, in whole pages
    #[arg(long, value_name = "SIZE", default_value = "256KiB", value_parser = block_size)]
    block: u64,
}

fn some_bytes(text: &str) -> Result<u64, String> {
    match quantity::size(text) {
        Ok(0) => Err("give a size above zero, such as 1GiB".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

fn block_size(text: &str) -> Result<u64, String> {
    let bytes = quantity::size(text).map_err(|error| error.to_string())?;
    layout(bytes).map(|layout| layout.block_bytes() as u64).map_err(|_| {
        let limits = [PAGE_BYTES as u64, PoolLayout::MAX_BLOCK_BYTES].map(units::bytes);
        format!("give a size from {}", limits.join(" to "))
    })
}

/// A pool whose samples are the patterns' words.
fn layout(block_bytes: u64) -> Result<PoolLayout, PoolError> {
    let words = SampleFormat::single(Datatype::CI16_LE);
    PoolLayout::new(&words, block_bytes, block_bytes.saturating_mul(BLOCKS))
}

/// How much goes each way.
#[derive(Debug, Clone, Copy)]
enum Amount {
    Bytes(u64),
    Time(Duration),
}

impl Amount {
    fn is_reached(self, bytes: u64, seconds: f64) -> bool {
        match self {
            Self::Bytes(wanted) => bytes >= wanted,
            Self::Time(wanted) => seconds >= wanted.as_secs_f64(),
        }
    }
}

/// What decides the route. The flags come before the config.
struct Wanted {
    card: Option<CardName>,
    backend: BackendChoice,
    demand: Demand,
    /// Of a run, which may not fit where the test's small pools would.
    pool_bytes: u64,
    block_bytes: u64,
}

impl Wanted {
    fn new(config: &Config, flags: &CardOptions, block_bytes: u64) -> Self {
        let (device, path) = match config.source {
            Some(SourceConfig::Card(card)) => (card.device, card.path),
            _ => (None, None),
        };
        let (pool, backend) =
            (config.pool, Some(flags.backend).filter(|it| *it != BackendChoice::Auto));
        // With no card of ours, one with NVIDIA's bitstream will do.
        let any_card = || rdaq_card::find(None).ok().or(rdaq_card::cards().first().copied());
        Self {
            card: flags.name.or(device).or_else(|| Some(CardName::Node(any_card()?.number))),
            backend: backend.unwrap_or(config.processing.backend),
            demand: Demand {
                path: flags.path.or(path),
                memory: pool.memory,
                pinning: pool.pinning,
            },
            pool_bytes: pool.size_bytes,
            block_bytes,
        }
    }
}

pub(crate) fn selftest(options: &SelftestOptions) -> Result<Report, Failure> {
    let config = options.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
    let amount = options.bytes.map_or(Amount::Time(options.duration), Amount::Bytes);
    let result = test_card(&Wanted::new(&config, &options.card, options.block), amount)?;
    Report::new(&result, result.summary(), result.passed)
}

/// The page's test: processing as `config` has it, and the card if there is one.
pub(crate) fn whole_instrument(config: &Config) -> documents::SelfTest {
    let flags = CardOptions { name: None, path: None, backend: BackendChoice::Auto };
    let wanted = Wanted::new(config, &flags, USUAL_BLOCK_BYTES);
    let (mut checks, mut card) = (vec![processing::check(config)], None);
    let is_source = matches!(config.source, Some(SourceConfig::Card(_)));
    match (is_source || wanted.card.is_some()).then(|| test_card(&wanted, Amount::Time(USUAL_TIME)))
    {
        None => checks.push(Check::new("card", Status::Unknown, "not run: there is no card")),
        Some(Err(failure)) => checks.push(Check::new("card", Status::Fail, failure.message)),
        Some(Ok(result)) => {
            card = serde_json::to_value(&result).ok();
            checks.extend(result.checks);
        }
    }
    documents::SelfTest { passed: checks.iter().all(|it| it.status != Status::Fail), checks, card }
}

fn test_card(wanted: &Wanted, amount: Amount) -> Result<SelfTest, Failure> {
    let open = OpenCard::open(wanted.card)?;
    let errors_now = || Machine::read(Path::new("/")).aer(open.node.address);
    let errors_before = errors_now();
    // A new seed each time, so that what an earlier test left in the card cannot pass.
    let seed = RandomState::new().hash_one(()) as u32;
    let test = if open.node.kind == CardKind::Stream { test_streams } else { test_memory };
    let measured = test(&open, wanted, amount, Pattern::Random(seed.into()))?;

    // Before the doorbell, whose rings a bridge may refuse with no harm to the samples.
    let errors = verdict::judge_errors(errors_before, errors_now());
    let rung = open.info.can(CAN_DOORBELL).then(|| {
        let gpu = measured.inspector.gpu().ok_or_else(|| "no GPU is in use".to_owned());
        doorbell::check(&open.card, gpu.and_then(|gpu| can_map_doorbell(gpu.facts()).map(|()| gpu)))
    });
    Ok(SelfTest::new(&open, measured, seed, rung, errors))
}

fn inspector_on(route: &Route) -> Result<Inspector, Failure> {
    Ok(Inspector::new((route.path != DataPath::Host).then(GpuSide::open).transpose()?))
}

fn test_streams(
    open: &OpenCard,
    wanted: &Wanted,
    amount: Amount,
    random: Pattern,
) -> Result<Measured, Failure> {
    if !open.info.can(CAN_PATTERNS) {
        let cure = "build its gateware with the patterns";
        return Err(Failure::fault(format!("{} has no counter to test with; {cure}", open.node)));
    }
    let (layout, card) = (layout(wanted.block_bytes).map_err(Failure::bad_input)?, &open.card);
    let (block_bytes, both_pools) = (layout.block_bytes(), 2 * layout.total_bytes() as u64);
    let ((mut inspector, [inward, outward], capture, playback), choice) =
        open.attach(wanted.backend, &wanted.demand, both_pools.max(wanted.pool_bytes), |route| {
            let pools = [pool_on(route, layout)?, pool_on(route, layout)?];
            let capture = card.capture(&pools[0], route.pinning)?;
            let playback = card.playback(&pools[1], route.pinning)?;
            Ok((inspector_on(route)?, pools, capture, playback))
        })?;

    console::say("testing", "card to host");
    let counter = Trial::new(&mut inspector, Pattern::Counter, amount, block_bytes);
    let card_to_host = counter.run(capture, None);
    let host_to_card = if !card_to_host.is_sound() {
        Transfer::not_judged(verdict::NO_WAY_BACK)
    } else if !open.info.can(CAN_LOOPBACK) {
        Transfer::not_judged("this gateware has no loop-back")
    } else {
        console::say("testing", "host to card");
        let looped = Trial::new(&mut inspector, random, amount, block_bytes);
        looped.run(card.capture(&inward, choice.route.pinning)?, Some((playback, outward)))
    };
    Ok(Measured { choice, inspector, block_bytes, card_to_host, host_to_card })
}

fn test_memory(
    open: &OpenCard,
    wanted: &Wanted,
    amount: Amount,
    random: Pattern,
) -> Result<Measured, Failure> {
    let memory_bytes = open.info.memory_bytes;
    let layout = layout(wanted.block_bytes.min(memory_bytes)).map_err(Failure::fault)?;
    let pool_bytes = layout.total_bytes() as u64;
    let ((mut inspector, pool), choice) =
        open.attach(wanted.backend, &wanted.demand, pool_bytes, |route| {
            if route.pinning == Pinning::DmaBuf {
                let cure = "they need rdaq-p2p-desktop.ko for GPU memory";
                return Err(Failure::fault(format!("the picoevb calls take no dma-buf; {cure}")));
            }
            let pool = pool_on(route, layout)?;
            // Memory is pinned by each transfer, so only a transfer shows that it can be.
            if route.path != DataPath::Host
                && let Some(block) = pool.take()
            {
                open.card.write_block(0, &block.publish(0, usize::MAX))?;
            }
            Ok((inspector_on(route)?, pool))
        })?;
    console::say("testing", "host to card and back");
    let trips = RoundTrips::new(&open.card, &pool, &mut inspector, random);
    let [card_to_host, host_to_card] = trips.run(memory_bytes, amount)?;
    let block_bytes = layout.block_bytes();
    Ok(Measured { choice, inspector, block_bytes, card_to_host, host_to_card })
}
