//! From raw sums to the density that `scipy.signal.welch` gives, in frequency order.

use rdaq_core::units::decibels;
use rdaq_core::{Rate, SampleFormat, SpectrumSettings};

use crate::{ChannelSums, window_weights};

/// The axis and scaling of a stream's spectra.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SpectrumScale {
    complex: bool,
    points: usize,
    rate_hz: f64,
    window_sum: f64,
    window_energy: f64,
}

impl SpectrumScale {
    /// The scale for these samples and settings.
    pub fn new(format: &SampleFormat, rate: Rate, settings: &SpectrumSettings) -> Self {
        let weights = window_weights(settings);
        Self {
            complex: format.is_complex(),
            points: weights.len(),
            rate_hz: rate.hz(),
            window_sum: weights.iter().sum(),
            window_energy: weights.iter().map(|weight| weight * weight).sum(),
        }
    }

    /// The first bin's offset from the centre frequency.
    pub fn first_hz(&self) -> f64 {
        if self.complex { -self.rate_hz / 2.0 } else { 0.0 }
    }

    /// The spacing of bins.
    pub fn step_hz(&self) -> f64 {
        self.rate_hz / self.points as f64
    }

    /// The window's noise bandwidth. A density times this is a tone's power.
    pub fn noise_bandwidth_hz(&self) -> f64 {
        self.rate_hz * self.window_energy / (self.window_sum * self.window_sum)
    }

    /// The mean density over `frames` frames in dBFS/Hz; empty if there were none.
    pub fn average_db(&self, sums: &ChannelSums, frames: u64) -> Vec<f64> {
        self.density_db(frames, |bin| sums.power[bin] / frames as f64)
    }

    /// The highest density in any of `frames` frames in dBFS/Hz; empty if there were none.
    pub fn max_hold_db(&self, sums: &ChannelSums, frames: u64) -> Vec<f64> {
        self.density_db(frames, |bin| sums.max_power[bin].into())
    }

    fn density_db(&self, frames: u64, power: impl Fn(usize) -> f64) -> Vec<f64> {
        let half = self.points / 2;
        let density =
            |bin, sides: f64| decibels(sides * power(bin) / (self.rate_hz * self.window_energy));
        if frames == 0 {
            Vec::new()
        } else if self.complex {
            (half..self.points).chain(0..half).map(|bin| density(bin, 1.0)).collect()
        } else {
            // DC and Nyquist have no mirror image to fold in.
            (0..=half).map(|bin| density(bin, if bin % half == 0 { 1.0 } else { 2.0 })).collect()
        }
    }
}
