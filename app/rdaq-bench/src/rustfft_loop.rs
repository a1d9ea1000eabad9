//! The loop that anybody would write with rustfft: convert and window, transform, accumulate. It
//! is the CPU baseline, and the reference for every spectrum that the benchmarks make.

use rdaq_dsp::window_weights;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use crate::workload::settings;

/// Frames summed in single precision before the sums move to double.
const FRAMES_AT_A_TIME: usize = 64;

/// Each bin's |X|², summed over the frames of `ci16_le` samples in `bytes`.
pub(crate) fn spectrum(bytes: &[u8]) -> Vec<f64> {
    let window: Vec<_> = window_weights(&settings()).iter().map(|w| (w / 32768.0) as f32).collect();
    let points = window.len();
    let fft = FftPlanner::new().plan_fft_forward(points);
    let mut scratch = vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
    let (mut frame, mut totals) = (vec![Complex32::ZERO; points], vec![0.0; points]);
    let mut sums = vec![0f32; points];
    for frames in bytes.as_chunks().0.chunks(points * FRAMES_AT_A_TIME) {
        for samples in frames.chunks_exact(points) {
            for ((point, sample), weight) in frame.iter_mut().zip(samples).zip(&window) {
                let both = i32::from_le_bytes(*sample);
                *point = Complex32::new(f32::from(both as i16), (both >> 16) as f32) * weight;
            }
            fft.process_with_scratch(&mut frame, &mut scratch);
            for (sum, bin) in sums.iter_mut().zip(&frame) {
                *sum += bin.norm_sqr();
            }
        }
        for (total, sum) in totals.iter_mut().zip(&mut sums) {
            *total += f64::from(std::mem::take(sum));
        }
    }
    totals
}
