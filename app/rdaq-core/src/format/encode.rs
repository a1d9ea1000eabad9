//! Floats to bytes, as a converter would do it: rounded to the nearest code and held at the rails.

use multiversion::multiversion;

use super::{Encoding, SampleFormat};

impl SampleFormat {
    /// Stores `values` as the components in `bytes`, as far as both reach.
    pub fn encode(&self, values: &[f32], bytes: &mut [u8]) {
        encode(self, values, bytes);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn encode(format: &SampleFormat, values: &[f32], bytes: &mut [u8]) {
    let big = format.datatype.is_big_endian();
    let Some(layout) = format.integer_layout() else {
        return match (format.datatype.encoding(), big) {
            (Encoding::F64, false) => map(values, bytes, |v| f64::from(v).to_le_bytes()),
            (Encoding::F64, true) => map(values, bytes, |v| f64::from(v).to_be_bytes()),
            (_, false) => map(values, bytes, f32::to_le_bytes),
            (_, true) => map(values, bytes, f32::to_be_bytes),
        };
    };
    // Adding 1.5 * 2^23 leaves a float's nearest integer in its low bits, which vectorises where
    // a saturating cast does not. It holds 23 bits, so wider words get zeros below those.
    const ROUNDER: f32 = (3 << 22) as f32;
    let bits = format.bits().min(23);
    let full_scale = (1u32 << (bits - 1)) as f32;
    let word = |value: f32| {
        let code = ((value * full_scale).clamp(-full_scale, full_scale - 1.0) + ROUNDER).to_bits();
        let left = code.wrapping_sub(ROUNDER.to_bits()) << (32 - bits);
        // Signed words are sign-extended; offset binary is padded with zeros.
        (((left as i32) >> layout.shift) as u32).wrapping_add(layout.flip >> layout.shift)
    };
    match (format.datatype.encoding().bits(), big) {
        (8, _) => map(values, bytes, |v| [word(v) as u8]),
        (12, _) => {
            for (packed, pair) in bytes.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
                *packed = pack12(pair.map(|value| word(value) & 0xFFF), big);
            }
        }
        (16, false) => map(values, bytes, |v| (word(v) as u16).to_le_bytes()),
        (16, true) => map(values, bytes, |v| (word(v) as u16).to_be_bytes()),
        (_, false) => map(values, bytes, |v| word(v).to_le_bytes()),
        (_, true) => map(values, bytes, |v| word(v).to_be_bytes()),
    }
}

#[inline(always)]
fn map<const N: usize>(values: &[f32], bytes: &mut [u8], convert: impl Fn(f32) -> [u8; N]) {
    for (word, value) in bytes.as_chunks_mut().0.iter_mut().zip(values) {
        *word = convert(*value);
    }
}

#[inline(always)]
fn pack12([i, q]: [u32; 2], high_first: bool) -> [u8; 3] {
    if high_first {
        let [_, a, b, c] = (i << 12 | q).to_be_bytes();
        [a, b, c]
    } else {
        let [a, b, c, _] = (q << 12 | i).to_le_bytes();
        [a, b, c]
    }
}
