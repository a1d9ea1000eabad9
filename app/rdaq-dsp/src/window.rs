//! The tapers. All are sums of cosines over a whole period, SciPy's `sym=False`.

use std::f64::consts::TAU;

use rdaq_core::{SpectrumSettings, Window};

/// The weight of each sample in a frame.
pub fn window_weights(settings: &SpectrumSettings) -> Vec<f64> {
    let terms: &[f64] = match settings.window {
        Window::Rect => &[1.0],
        Window::Hann => &[0.5, -0.5],
        Window::BlackmanHarris => &[0.35875, -0.48829, 0.14128, -0.01168],
        Window::Flattop => &[0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368],
    };
    let points = settings.fft.points();
    let weight = |n: usize| {
        let angle = TAU * n as f64 / points as f64;
        terms.iter().enumerate().map(|(k, term)| term * (k as f64 * angle).cos()).sum()
    };
    (0..points).map(weight).collect()
}
