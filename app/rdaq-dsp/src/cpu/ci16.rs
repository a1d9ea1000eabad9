//! A short cut for the usual stream, one channel of `ci16_le`: levels are taken from the codes, and
//! the window is applied as they are converted. The general way makes twice as many passes.

use multiversion::multiversion;
use rdaq_core::{Datatype, SampleFormat};

use crate::Levels;
use crate::integration::larger;

const FULL_SCALE: f32 = 32768.0;

#[derive(Clone, Copy)]
pub(super) struct Ci16 {
    /// The converter's bits.
    mask: i16,
}

impl Ci16 {
    /// If `format` is that stream.
    pub(super) fn of(format: &SampleFormat) -> Option<Self> {
        let layout = format.integer_layout()?;
        let suits = format.datatype() == Datatype::CI16_LE && format.channels() == 1;
        (suits && layout.shift == 16).then_some(Self { mask: (layout.mask >> 16) as i16 })
    }

    /// What the window's weights must be multiplied by.
    pub(super) const SCALE: f32 = 1.0 / FULL_SCALE;

    /// `bytes` hold under 32,768 samples, so that no sum overflows.
    pub(super) fn measure(self, bytes: &[u8], levels: &mut Levels) {
        tally(bytes, self.mask).add_to(levels);
    }

    pub(super) fn taper(self, bytes: &[u8], window: &[f32], frame: &mut [f32]) {
        taper(bytes, self.mask, window, frame);
    }

    /// Both, with the same results.
    pub(super) fn measure_and_taper(
        self,
        bytes: &[u8],
        levels: &mut Levels,
        window: &[f32],
        frame: &mut [f32],
    ) {
        #[cfg(target_arch = "x86_64")]
        if let Some(tally) = super::ci16_avx2::taper_and_tally(bytes, self.mask, window, frame) {
            return tally.add_to(levels);
        }
        self.measure(bytes, levels);
        self.taper(bytes, window, frame);
    }
}

/// Levels in codes.
pub(super) struct Tally {
    pub(super) sum: [i32; 2],
    /// The energy's low word, and enough of its high part to say how often that wrapped.
    pub(super) low: u32,
    pub(super) high: u32,
    pub(super) peak: u32,
    pub(super) clipped: u32,
}

impl Tally {
    fn add_to(self, levels: &mut Levels) {
        let Self { sum, low, high, peak, clipped } = self;
        let energy = (u64::from(high) << 16) + u64::from(low.wrapping_sub(high << 16));
        levels.energy += energy as f64 / f64::from(FULL_SCALE * FULL_SCALE);
        levels.peak_power = larger(levels.peak_power, peak as f32 / (FULL_SCALE * FULL_SCALE));
        levels.sum[0] += f64::from(sum[0]) / f64::from(FULL_SCALE);
        levels.sum[1] += f64::from(sum[1]) / f64::from(FULL_SCALE);
        levels.clipped += u64::from(clipped);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn tally(bytes: &[u8], mask: i16) -> Tally {
    let (both, highest) = ((u32::from(mask as u16) * 0x1_0001) as i32, i32::from(i16::MAX & mask));
    let (mut sum_i, mut sum_q, mut peak, mut clipped) = (0i32, 0i32, 0u32, 0u32);
    let (mut low, mut high) = (0u32, 0u32);
    for sample in bytes.as_chunks().0 {
        let sample = i32::from_le_bytes(*sample) & both;
        let (i, q) = (i32::from(sample as i16), sample >> 16);
        let power = (i.wrapping_mul(i)).wrapping_add(q.wrapping_mul(q)) as u32;
        (sum_i, sum_q) = (sum_i.wrapping_add(i), sum_q.wrapping_add(q));
        (low, high) = (low.wrapping_add(power), high.wrapping_add(power >> 16));
        peak = peak.max(power);
        clipped = clipped.wrapping_add(((i.max(q) == highest) | (i.min(q) == -32768)).into());
    }
    Tally { sum: [sum_i, sum_q], low, high, peak, clipped }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn taper(bytes: &[u8], mask: i16, window: &[f32], frame: &mut [f32]) {
    for ((out, word), weight) in frame.iter_mut().zip(bytes.as_chunks().0).zip(window) {
        *out = f32::from(i16::from_le_bytes(*word) & mask) * weight;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each rail and its neighbour in each place of a vector, among codes that reach neither.
    #[test]
    fn one_pass_gives_what_two_do() {
        let window: Vec<_> = (1..=1024).map(|it| it as f32 * Ci16::SCALE).collect();
        for (mask, step) in [(-1, 1), (-16, 16)] {
            let (ci16, highest) = (Ci16 { mask }, i16::MAX & mask);
            for (code, clipped) in
                [(highest, 1), (highest - step, 0), (i16::MIN, 1), (i16::MIN + step, 0)]
            {
                for place in 1008..1024 {
                    let mut codes: Vec<_> =
                        (0..1024).map(|it| (it * 7919 % 60_000 - 30_000) as i16).collect();
                    codes[place] = code | !mask;
                    let bytes: Vec<_> = codes.into_iter().flat_map(i16::to_le_bytes).collect();
                    let [mut one, mut two] = [(Levels::default(), [0.0; 1024]); 2];
                    ci16.measure_and_taper(&bytes, &mut one.0, &window, &mut one.1);
                    ci16.measure(&bytes, &mut two.0);
                    ci16.taper(&bytes, &window, &mut two.1);
                    assert_eq!((one, one.0.clipped), (two, clipped));
                }
            }
        }
    }
}
