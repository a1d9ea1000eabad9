//! The captures of a recording as they are written, put in order.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use rdaq_core::Timestamp;

use super::findings::Findings;
use super::object::{Object, Place};
use crate::error::{Problem, excerpt};
use crate::notes::Notes;

pub(super) const MAX_CAPTURES: usize = 250_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Capture {
    pub(super) place: Place,
    pub(super) sample_start: u64,
    pub(super) global_index: Option<u64>,
    pub(super) header_bytes: u64,
    pub(super) frequency: Option<f64>,
    pub(super) time: Option<Timestamp>,
}

impl Capture {
    /// What a recording has where it describes no capture.
    pub(super) const IMPLIED: Self = Self {
        place: Place("captures", None),
        sample_start: 0,
        global_index: None,
        header_bytes: 0,
        frequency: None,
        time: None,
    };

    fn read(object: &Object<'_>, findings: &mut Findings) -> Self {
        let Findings { blockers, faults, .. } = findings;
        let place = object.place;
        if !object.has("core:sample_start") {
            let wrong = if place.1 == Some(0) { &mut *faults } else { &mut *blockers };
            wrong.add("no start", format_args!("{place} has no core:sample_start; add it"));
        }
        let time = object.string("core:datetime", faults);
        Self {
            place,
            sample_start: object.count("core:sample_start", blockers).unwrap_or(0),
            global_index: object.count("core:global_index", blockers),
            header_bytes: object.count("core:header_bytes", blockers).unwrap_or(0),
            frequency: object.number("core:frequency", faults),
            time: time.and_then(|written| datetime(&written, place, faults)),
        }
    }
}

pub(super) fn read(root: &Object<'_>, findings: &mut Findings) -> Result<Vec<Capture>, Problem> {
    let mut captures = Vec::new();
    let visit = |object: &Object<'_>, findings: &mut Findings| {
        captures.push(Capture::read(object, findings));
    };
    root.each_in("captures", MAX_CAPTURES, findings, |it| &mut it.blockers, visit)?;
    if let Some(pair) = captures.windows(2).find(|it| it[1].sample_start < it[0].sample_start) {
        let text = format!("{} is out of order; sort captures by core:sample_start", pair[1].place);
        findings.faults.add("capture order", text);
        captures.sort_by_key(|capture| capture.sample_start);
    }
    Ok(captures)
}

/// Takes what can be taken from a time, and reports any form but SigMF's.
fn datetime(written: &str, place: Place, faults: &mut Notes) -> Option<Timestamp> {
    let text = without_excess_decimals(written.trim());
    let zoned = text.parse::<Timestamp>().ok();
    let time = zoned.or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok());
    if time.is_none() || !has_sigmf_shape(written) {
        let outcome = time.map_or("is ignored".to_owned(), |time| format!("is taken as {time}"));
        let text = format_args!(
            "{place}: core:datetime \"{}\" {outcome}; write UTC like 2026-01-31T12:00:00.5Z",
            excerpt(written)
        );
        faults.add("core:datetime", text);
    }
    time
}

/// SigMF allows any number of decimals, and a timestamp holds nine.
fn without_excess_decimals(text: &str) -> String {
    let Some((whole, rest)) = text.split_once('.') else { return text.to_owned() };
    let decimals = rest.bytes().take_while(u8::is_ascii_digit).count();
    [whole, ".", &rest[..decimals.min(9)], &rest[decimals..]].concat()
}

fn has_sigmf_shape(text: &str) -> bool {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00";
    let Some((whole, rest)) = text.as_bytes().split_at_checked(SHAPE.len()) else { return false };
    let fits = |(byte, shape): (&u8, &u8)| byte == shape || *shape == b'0' && byte.is_ascii_digit();
    whole.iter().zip(SHAPE).all(fits)
        && match rest {
            [b'.', decimals @ .., b'Z'] => decimals.iter().all(u8::is_ascii_digit),
            _ => rest == b"Z",
        }
}
