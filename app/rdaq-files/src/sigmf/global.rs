//! The core fields of `global` that decide how samples are read.

use rdaq_core::{Datatype, Rate};

use super::extension::{self, OwnFields};
use super::findings::Findings;
use super::object::Object;
use crate::Overrides;
use crate::error::{Problem, excerpt};

const GIVE_FORMAT: &str = "correct it, or give --format (source.format in a config)";

#[derive(Debug)]
pub(super) struct Global {
    /// `None` only with a blocker.
    pub(super) datatype: Option<Datatype>,
    pub(super) channels: u64,
    pub(super) rate: Option<Rate>,
    pub(super) offset: u64,
    /// The file of a non-conforming dataset.
    pub(super) dataset: Option<String>,
    pub(super) trailing_bytes: u64,
    pub(super) metadata_only: bool,
    /// Names of the declared extensions.
    pub(super) extensions: Vec<String>,
    pub(super) own: OwnFields,
}

impl Global {
    /// What the user has `given` stands in for a datatype or rate that is unusable.
    pub(super) fn read(
        global: &Object<'_>,
        given: &Overrides,
        findings: &mut Findings,
    ) -> Result<Self, Problem> {
        let datatype = datatype(global, given.format, findings);
        let stated_rate = rate(global, given.rate.is_some(), findings);
        let (extensions, own) = extension::read(global, findings)?;
        let blockers = &mut findings.blockers;
        let channels = global.typed("core:num_channels", "1 or more", blockers, |json| {
            json.count().filter(|channels| *channels > 0)
        });
        Ok(Self {
            datatype,
            channels: channels.unwrap_or(1),
            rate: own.exact_rate(stated_rate, &mut findings.warnings),
            offset: global.count("core:offset", blockers).unwrap_or(0),
            dataset: global.string("core:dataset", blockers).map(String::from),
            trailing_bytes: global.count("core:trailing_bytes", blockers).unwrap_or(0),
            metadata_only: global.flag("core:metadata_only", &mut findings.faults) == Some(true),
            extensions,
            own,
        })
    }

    /// Bytes in one sample over all channels, if the datatype is known.
    pub(super) fn sample_bytes(&self) -> Option<u64> {
        Some(self.channels.saturating_mul(self.datatype?.bytes() as u64))
    }
}

fn datatype(
    global: &Object<'_>,
    given: Option<Datatype>,
    findings: &mut Findings,
) -> Option<Datatype> {
    const KEY: &str = "core:datatype";
    let written = global.string(KEY, &mut findings.blockers);
    let named = written.as_deref().map(str::parse::<Datatype>);
    if let Some(Ok(datatype)) = named {
        if !datatype.is_sigmf() {
            let text = format!("global: {KEY} is {datatype}, but SigMF has no packed types");
            findings.faults.add(KEY, text);
        }
        return Some(datatype);
    }
    let found = match written.as_deref() {
        Some(written) => format!("global: {KEY} is \"{}\", which SigMF lacks", excerpt(written)),
        None => format!("global has no {KEY}"),
    };
    let assumed = given.or_else(|| with_byte_order_mended(written.as_deref()?));
    match assumed {
        Some(assumed) => findings.faults.add(KEY, format!("{found}; taken as {assumed}")),
        None => {
            let usual = "usual ones are ci16_le, cf32_le, cu8 and ri16_le";
            findings.blockers.add(KEY, format!("{found}; {GIVE_FORMAT}; {usual}"));
        }
    }
    assumed
}

/// `ci16` lacks a byte order and `ci8_le` has one too many. Both are common.
fn with_byte_order_mended(written: &str) -> Option<Datatype> {
    let name = written.trim().to_ascii_lowercase();
    match name.strip_suffix("_le").or(name.strip_suffix("_be")) {
        Some(bare) => bare.parse().ok().filter(|it: &Datatype| it.encoding().bits() == 8),
        None => format!("{name}_le").parse().ok(),
    }
}

fn rate(global: &Object<'_>, is_given: bool, findings: &mut Findings) -> Option<Rate> {
    let wanted = "a plain number from 0.001 to 1e12, or give --rate (source.rate in a config)";
    let wrong = if is_given { &mut findings.faults } else { &mut findings.blockers };
    global.typed("core:sample_rate", wanted, wrong, |json| Rate::from_hz(json.number()?).ok())
}
