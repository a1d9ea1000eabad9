//! The `source` section, whose keys depend on its `kind`.

use std::path::Path;

use rdaq_core::{Align, Datatype, FormatError, Rate, SampleFormat, Signal};

use super::count_in;
use crate::error::Problem;
use crate::fields::Section;
use crate::{ReplayConfig, SourceConfig, StreamConfig, quantity};

/// Leaves 2^60 samples, decades at any real rate, below the highest index that SigMF can state.
const MAX_FIRST_SAMPLE: u64 = (1 << 63) - (1 << 60);
const MODEL_SAMPLES_PER_SECOND: u64 = 10_000_000;
const COMMON_KEYS: &[&str] =
    &["kind", "format", "rate", "center", "channels", "bits", "align", "exact_rate"];

rdaq_core::keyword_enum! {
    enum Kind as "kind of source" {
        Card = "card",
        Model = "model",
        Replay = "replay",
    }
}

impl Kind {
    fn own_keys(self) -> &'static [&'static str] {
        match self {
            Self::Card => &[],
            Self::Model => &["signal", "first_sample"],
            Self::Replay => &["file", "path", "skip", "loop", "paced"],
        }
    }
}

/// The source, or `None` if the section says nothing.
pub(super) fn read(section: &Section, folder: &Path) -> Result<Option<SourceConfig>, Problem> {
    let own = Kind::ALL.iter().flat_map(|kind| kind.own_keys());
    let keys: Vec<_> = COMMON_KEYS.iter().chain(own).copied().collect();
    section.allow(&keys)?;
    if !keys.iter().any(|key| section.has(key)) {
        return Ok(None);
    }
    let no_kind = || section.problem("kind", "missing; add `kind:` with card, model or replay");
    let kind: Kind = section.word("kind")?.ok_or_else(no_kind)?;
    for other in Kind::ALL.iter().filter(|other| **other != kind) {
        if let Some(key) = other.own_keys().iter().find(|key| section.has(key)) {
            let message = format!(
                "this key belongs to `kind: {other}`, not `kind: {kind}`; remove it or change kind"
            );
            return Err(section.problem(key, message));
        }
    }
    Ok(Some(match kind {
        Kind::Card => SourceConfig::Card(stream(section, None)?),
        Kind::Model => model(section)?,
        Kind::Replay => SourceConfig::Replay(replay(section, folder)?),
    }))
}

/// The format, where the config alone settles it.
pub(super) fn known_format(source: &SourceConfig) -> Option<SampleFormat> {
    match source {
        SourceConfig::Card(stream) | SourceConfig::Model { stream, .. } => Some(stream.format),
        SourceConfig::Replay(replay) => {
            SampleFormat::new(replay.format?, replay.channels.unwrap_or(1)).ok()
        }
    }
}

/// The number of channels, where the config alone settles it.
pub(super) fn known_channels(source: &SourceConfig) -> Option<u64> {
    match source {
        SourceConfig::Replay(replay) => replay.channels,
        _ => known_format(source).map(|format| format.channels() as u64),
    }
}

fn model(section: &Section) -> Result<SourceConfig, Problem> {
    let stream = stream(section, Rate::new(MODEL_SAMPLES_PER_SECOND, 1).ok())?;
    let signal = section.word("signal")?.unwrap_or(Signal::Scene);
    let datatype = stream.format.datatype();
    if signal == Signal::Counter && datatype.encoding().is_float() {
        let message = format!(
            "counter needs an integer format, not {datatype}; use one such as ci16_le, or scene"
        );
        return Err(section.problem("signal", message));
    }
    let first_sample = section.get("first_sample", count_in(0..=MAX_FIRST_SAMPLE))?.unwrap_or(0);
    Ok(SourceConfig::Model { stream, signal, first_sample })
}

fn stream(section: &Section, usual_rate: Option<Rate>) -> Result<StreamConfig, Problem> {
    Ok(StreamConfig {
        format: format(section, section.word("format")?.unwrap_or(Datatype::CI16_LE))?,
        rate: rate(section)?.or(usual_rate).ok_or_else(|| section.missing("rate", "125 MS/s"))?,
        center_hz: section.get("center", quantity::frequency)?,
    })
}

fn format(section: &Section, datatype: Datatype) -> Result<SampleFormat, Problem> {
    let channels = section.get("channels", quantity::count)?.unwrap_or(1);
    let bits = section.get("bits", quantity::count)?.unwrap_or(datatype.encoding().bits().into());
    let align = section.word("align")?.unwrap_or(Align::Left);
    SampleFormat::new(datatype, channels).and_then(|it| it.with_bits(bits, align)).map_err(
        |error| {
            let key = if matches!(error, FormatError::Channels(_)) { "channels" } else { "bits" };
            section.problem(key, error)
        },
    )
}

fn rate(section: &Section) -> Result<Option<Rate>, Problem> {
    let rate = section.get("rate", quantity::rate)?;
    let exact = section.get("exact_rate", quantity::rate)?;
    if let (Some(rate), Some(exact)) = (rate, exact)
        && (rate.hz() / exact.hz() - 1.0).abs() > 1e-14
    {
        return Err(section.problem("exact_rate", "this disagrees with rate; remove one of them"));
    }
    Ok(exact.or(rate))
}

fn replay(section: &Section, folder: &Path) -> Result<ReplayConfig, Problem> {
    if section.has("file") && section.has("path") {
        return Err(section.problem("path", "this is another name for file; keep only one"));
    }
    let file = section.path("file", folder)?.or(section.path("path", folder)?);
    let datatype = section.word("format")?;
    if let Some(datatype) = datatype {
        format(section, datatype)?;
    }
    Ok(ReplayConfig {
        file: file.ok_or_else(|| section.missing("file", "capture.sigmf-meta"))?,
        format: datatype,
        rate: rate(section)?,
        center_hz: section.get("center", quantity::frequency)?,
        channels: section.get("channels", count_in(1..=SampleFormat::MAX_CHANNELS as u64))?,
        bits: section.get("bits", count_in(2..=64))?,
        align: section.word("align")?,
        skip_bytes: section.get("skip", quantity::size)?,
        repeat: section.flag("loop")?.unwrap_or(false),
        paced: section.flag("paced")?.unwrap_or(true),
    })
}
