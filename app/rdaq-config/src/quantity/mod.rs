//! Quantities with their units, read the same way in the config and in command-line flags.
//!
//! Letter case never matters, so `m` is mega in a rate, a frequency or a size: nobody samples in
//! millihertz, and many type `mhz`.

mod number;

use std::time::Duration;

use rdaq_core::{FftSize, Overlap, Rate, units::FLOOR_DB};

use self::number::{Flaw, Number, normalise, sign, with_unit};
use crate::error::excerpt;

/// The highest centre frequency that SigMF can state.
const MAX_FREQUENCY_HZ: f64 = 1e12;

/// Text that is not the quantity asked for. The message says why, and what to write instead.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{text}\" {flaw}; write {wanted}")]
pub struct QuantityError {
    text: String,
    flaw: Flaw,
    wanted: &'static str,
}

/// A sample rate, exactly: `125 MS/s`, `2.4 Msps`, `125e6`, `100e6/3`.
pub fn rate(text: &str) -> Result<Rate, QuantityError> {
    const UNITS: &[&str] =
        &["", "s/s", "sps", "hz", "sa/s", "samples/s", "sample/s", "samples/sec", "s/sec"];
    read(text, "a rate from 0.001 S/s to 1 TS/s, such as 125 MS/s or 125e6", |text| {
        let number = prefixed(text, UNITS)?;
        let (top, bottom) = number.ratio()?;
        let rate = match (top.try_into(), bottom.try_into()) {
            (Ok(top), Ok(bottom)) => Rate::new(top, bottom),
            _ => Rate::from_hz(number.float()),
        };
        rate.map_err(|_| Flaw::Range)
    })
}

/// A frequency in hertz: `1.42 GHz`, `433.92M`, `1090e6`.
pub fn frequency(text: &str) -> Result<f64, QuantityError> {
    read(text, "a frequency from 0 to 1 THz, such as 1.42 GHz or 1420e6", hertz)
}

/// A frequency on either side of the centre, in hertz: `-1.5 MHz`, `+20k`.
pub fn offset(text: &str) -> Result<f64, QuantityError> {
    read(text, "an offset from the centre of up to 1 THz, such as -1.5 MHz or 20e3", |text| {
        signed(text, hertz)
    })
}

/// A part of full scale: `0.25`, `-10%`, `500/8192`.
pub fn fraction(text: &str) -> Result<f64, QuantityError> {
    read(text, "a fraction of full scale, such as 0.25, -10% or 500/8192", |text| {
        signed(text, |text| match with_unit(text)? {
            (number, unit) if matches!(&*unit, "" | "fs") => Ok(number.float()),
            (number, unit) if matches!(&*unit, "%" | "%fs") => Ok(number.times_ten_to(-2).float()),
            _ => Err(Flaw::Unit),
        })
    })
}

/// A number with no unit: `64`, `-0.5`, `1e-3`, `1/3`.
pub fn number(text: &str) -> Result<f64, QuantityError> {
    read(text, "a plain number such as 64, -0.5 or 1e-3", |text| {
        signed(text, |text| match with_unit(text)? {
            (number, unit) if unit.is_empty() => Ok(number.float()),
            _ => Err(Flaw::Unit),
        })
    })
}

/// A size in bytes: `1 MiB`, `4 GB`, `0x1000`. As in `dd`, a bare `K`, `M`, `G` or `T` is binary.
pub fn size(text: &str) -> Result<u64, QuantityError> {
    read(text, "a size such as 4096, 64 KiB, 512 MiB or 4 GB", |text| {
        let (number, unit) = with_unit(unsigned(text)?)?;
        match prefix(&unit) {
            (0, "" | "b" | "byte" | "bytes") => number.whole(),
            (steps @ 1.., "" | "i" | "ib") => number.times(1 << (10 * steps))?.rounded_down(),
            (steps, "b" | "byte" | "bytes") => number.times_ten_to(3 * steps).rounded_down(),
            _ => Err(Flaw::Unit),
        }
    })
}

/// A time span, to the nanosecond: `5s`, `250 ms`, `1h30m`, `1:30:00`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, QuantityError> {
    read(text, "a duration such as 5s, 250 ms, 10 min or 1h30m", |text| {
        let text = unsigned(text)?;
        let nanos = match text.split(':').collect::<Vec<_>>()[..] {
            [hours, minutes, seconds] => sum_of_spans(&format!("{hours}h{minutes}m{seconds}s"))?,
            // 1:30 could be hours or minutes.
            [_, _] => return Err(Flaw::NoUnit),
            _ => match with_unit(text) {
                Ok((number, unit)) => nanoseconds(number, &unit)?,
                Err(_) => sum_of_spans(text)?,
            },
        };
        Ok(Duration::from_nanos(nanos))
    })
}

/// A whole number, exactly: `48`, `1e6`, `10k`, `0x1000`, `4096.0`.
pub fn count(text: &str) -> Result<u64, QuantityError> {
    read(text, "a whole number such as 2, 48 or 1e6", |text| {
        prefixed(text, &["", "sample", "samples"])?.whole()
    })
}

/// What consecutive frames share: `0.5`, `50%`, `1/2`.
pub fn overlap(text: &str) -> Result<Overlap, QuantityError> {
    read(text, "0, 0.5 or 0.75 (or 0%, 50% or 75%)", |text| {
        let (number, unit) = with_unit(unsigned(text)?)?;
        let fraction = match unit.as_str() {
            "" => number,
            "%" => number.times_ten_to(-2),
            _ => return Err(Flaw::Unit),
        };
        Overlap::from_fraction(fraction.float()).map_err(|_| Flaw::Range)
    })
}

/// Points in a transform: `4096`, or `4k` for the same.
pub fn fft(text: &str) -> Result<FftSize, QuantityError> {
    read(text, "a power of two from 64 to 65536, such as 4096", |text| {
        let points = match with_unit(unsigned(text)?) {
            // No size is a fraction, so here the comma can only separate thousands.
            Err(Flaw::Comma(..)) => count(&text.replace(',', "")).map_err(|error| error.flaw)?,
            Err(flaw) => return Err(flaw),
            Ok((number, unit)) => match unit.as_str() {
                "" | "points" | "bins" | "samples" => number.whole()?,
                "k" | "ki" => number.times(1024)?.whole()?,
                _ => return Err(Flaw::Unit),
            },
        };
        FftSize::new(points).map_err(|_| Flaw::Range)
    })
}

/// A level in dBFS: `-30 dBFS`, `-30 dB`, `-30`.
pub fn level(text: &str) -> Result<f64, QuantityError> {
    read(text, "a level from -300 to 300 dBFS, such as -30 dBFS", |text| {
        let (negative, text) = sign(text);
        let (number, unit) = with_unit(text)?;
        match number.float() {
            _ if !matches!(unit.as_str(), "" | "db" | "dbfs") => Err(Flaw::Unit),
            db if db > -FLOOR_DB => Err(Flaw::Range),
            db => Ok(if negative { -db } else { db }),
        }
    })
}

fn read<T>(
    text: &str,
    wanted: &'static str,
    parse: impl FnOnce(&str) -> Result<T, Flaw>,
) -> Result<T, QuantityError> {
    parse(&normalise(text)).map_err(|flaw| QuantityError { text: excerpt(text), flaw, wanted })
}

/// What `magnitude` reads after the sign, if a GPU's single precision can hold it.
fn signed(text: &str, magnitude: impl FnOnce(&str) -> Result<f64, Flaw>) -> Result<f64, Flaw> {
    let (negative, text) = sign(text);
    match magnitude(text)? {
        value if value > f32::MAX.into() => Err(Flaw::Range),
        value if negative && value != 0.0 => Ok(-value),
        value => Ok(value),
    }
}

fn unsigned(text: &str) -> Result<&str, Flaw> {
    match sign(text) {
        (true, rest) => Number::take(rest).and(Err(Flaw::Negative)),
        (false, rest) => Ok(rest),
    }
}

/// How many steps of a thousand the unit's prefix stands for, and the unit without it.
fn prefix(unit: &str) -> (i32, &str) {
    let mut prefixes = (1..).zip(['k', 'm', 'g', 't']);
    prefixes.find_map(|(steps, c)| Some((steps, unit.strip_prefix(c)?))).unwrap_or((0, unit))
}

/// A number in one of `units`, scaled by its decimal prefix.
fn prefixed(text: &str, units: &[&str]) -> Result<Number, Flaw> {
    let (number, unit) = with_unit(unsigned(text)?)?;
    let (steps, unit) = prefix(&unit);
    if units.contains(&unit) { Ok(number.times_ten_to(3 * steps)) } else { Err(Flaw::Unit) }
}

fn hertz(text: &str) -> Result<f64, Flaw> {
    let hz = prefixed(text, &["", "hz", "hertz"])?.float();
    if hz <= MAX_FREQUENCY_HZ { Ok(hz) } else { Err(Flaw::Range) }
}

fn sum_of_spans(mut text: &str) -> Result<u64, Flaw> {
    let mut total = 0u64;
    loop {
        let (number, rest) = Number::take(text)?;
        let end = rest.find(|c: char| c.is_ascii_digit() || c == '.').unwrap_or(rest.len());
        let unit = rest[..end].trim();
        if unit.is_empty() {
            return Err(Flaw::NoUnit);
        }
        total = total.checked_add(nanoseconds(number, unit)?).ok_or(Flaw::Range)?;
        text = &rest[end..];
        if text.is_empty() {
            return Ok(total);
        }
    }
}

fn nanoseconds(number: Number, unit: &str) -> Result<u64, Flaw> {
    let (factor, power) = match unit {
        "ns" | "nsec" => (1, 0),
        "us" | "usec" | "microsecond" | "microseconds" => (1, 3),
        "ms" | "msec" | "millisecond" | "milliseconds" => (1, 6),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => (1, 9),
        "m" | "min" | "mins" | "minute" | "minutes" => (60, 9),
        "h" | "hr" | "hrs" | "hour" | "hours" => (3600, 9),
        "d" | "day" | "days" => (86_400, 9),
        _ => return Err(Flaw::Unit),
    };
    match number.times(factor)?.times_ten_to(power).rounded_down()? {
        0 if !number.is_zero() => Err(Flaw::Range),
        nanos => Ok(nanos),
    }
}
