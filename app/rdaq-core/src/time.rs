//! Time comes from the sample index, an exact rate and one UTC anchor. No clock is read per
//! block, so neither a gap nor a step of the host clock can bend it.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// A rate that cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("a sample rate of {0} is out of range; give one from 0.001 S/s to 1 TS/s")]
pub struct RateError(f64);

/// Samples per second as a fraction in lowest terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    numerator: u64,
    denominator: u64,
}

impl Rate {
    /// `numerator / denominator` samples per second.
    pub fn new(numerator: u64, denominator: u64) -> Result<Self, RateError> {
        Self::checked(numerator as f64 / denominator as f64)?;
        let common = gcd(numerator, denominator);
        Ok(Self { numerator: numerator / common, denominator: denominator / common })
    }

    /// A whole number of samples per second; 0 is taken as 1.
    pub fn whole(hz: u32) -> Self {
        Self { numerator: hz.max(1).into(), denominator: 1 }
    }

    /// The shortest decimal that reads as `hz`, so that 12001.132 means exactly that.
    pub fn from_hz(hz: f64) -> Result<Self, RateError> {
        let text = Self::checked(hz)?.to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        // 10^19 is the largest power of ten in 64 bits; a rate this small has no more to say.
        let fraction = &fraction[..fraction.len().min(19)];
        let digits = format!("{whole}{fraction}").parse().map_err(|_| RateError(hz))?;
        Self::new(digits, 10u64.pow(fraction.len() as u32))
    }

    fn checked(hz: f64) -> Result<f64, RateError> {
        if (1e-3..=1e12).contains(&hz) { Ok(hz) } else { Err(RateError(hz)) }
    }

    /// Samples in [`Self::denominator`] seconds.
    pub fn numerator(self) -> u64 {
        self.numerator
    }

    /// Seconds that [`Self::numerator`] samples take.
    pub fn denominator(self) -> u64 {
        self.denominator
    }

    /// The rate as a float.
    pub fn hz(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }

    /// How long `samples` take, to the nearest nanosecond.
    pub fn duration_of(self, samples: u64) -> Duration {
        let ticks = u128::from(samples) * u128::from(self.denominator);
        let numerator = u128::from(self.numerator);
        let nanos = (ticks % numerator * NANOS_PER_SECOND + numerator / 2) / numerator;
        let seconds = u64::try_from(ticks / numerator).unwrap_or(u64::MAX);
        Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanos as u64))
    }

    /// How many whole samples fit in `span`.
    pub fn samples_in(self, span: Duration) -> u64 {
        let numerator = u128::from(self.numerator);
        let ticks = u128::from(span.as_secs()) * numerator
            + u128::from(span.subsec_nanos()) * numerator / NANOS_PER_SECOND;
        u64::try_from(ticks / u128::from(self.denominator)).unwrap_or(u64::MAX)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&crate::units::si(self.hz(), "S/s"))
    }
}

pub(crate) fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The UTC time of one sample, from which the time of every other follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Anchor {
    /// Stream index of the dated sample.
    pub index: u64,
    /// When it was taken.
    pub time: Timestamp,
}

impl Anchor {
    /// When sample `index` was taken, held within the years -9999 to 9999.
    pub fn time_of(&self, index: u64, rate: Rate) -> Timestamp {
        let span = rate.duration_of(index.abs_diff(self.index));
        if index >= self.index {
            self.time.checked_add(span).unwrap_or(Timestamp::MAX)
        } else {
            self.time.checked_sub(span).unwrap_or(Timestamp::MIN)
        }
    }
}
