//! The levels and the window of `ci16_le` in one pass. One instruction gives the power of eight
//! samples, and the compiler does not find it; the arithmetic then hides behind the stores.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::ci16::Tally;

/// Windows `bytes` into `frame` and tallies them. It gives up, perhaps after the windowing, unless
/// the processor has AVX2, the samples come in eights, and none is clipped.
pub(super) fn taper_and_tally(
    bytes: &[u8],
    mask: i16,
    window: &[f32],
    frame: &mut [f32],
) -> Option<Tally> {
    let (eights, []) = bytes.as_chunks() else { return None };
    if !is_x86_feature_detected!("avx2") {
        return None;
    }
    // SAFETY: the processor has AVX2, which is all that the function asks.
    unsafe { in_eights(eights, mask, window.as_chunks().0, frame.as_chunks_mut().0) }
}

#[target_feature(enable = "avx2")]
fn in_eights(
    eights: &[[u8; 32]],
    mask: i16,
    window: &[[f32; 16]],
    frame: &mut [[f32; 16]],
) -> Option<Tally> {
    let highest = i16::MAX & mask;
    let [mut sum_both, mut sum_q, mut peak, mut low, mut high] = [_mm256_setzero_si256(); 5];
    // Counted up from the highest code, the lowest is the next.
    let mut from_highest = _mm256_set1_epi16(-1);
    for ((eight, weights), out) in eights.iter().zip(window).zip(frame) {
        let codes = _mm256_and_si256(cast(*eight), _mm256_set1_epi16(mask));
        let power = _mm256_madd_epi16(codes, codes);
        peak = _mm256_max_epu32(peak, power);
        low = _mm256_add_epi32(low, power);
        high = _mm256_add_epi32(high, _mm256_srli_epi32::<16>(power));
        sum_both = _mm256_add_epi32(sum_both, _mm256_madd_epi16(codes, _mm256_set1_epi16(1)));
        sum_q = _mm256_add_epi32(sum_q, _mm256_srai_epi32::<16>(codes));
        from_highest =
            _mm256_min_epu16(from_highest, _mm256_sub_epi16(codes, _mm256_set1_epi16(highest)));
        let ([first, second], [early, late]): ([__m128i; 2], [__m256; 2]) =
            (cast(codes), cast(*weights));
        *out = cast([
            _mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(first)), early),
            _mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(second)), late),
        ]);
    }
    let sum = |lanes: __m256i| cast::<_, [u32; 8]>(lanes).into_iter().fold(0, u32::wrapping_add);
    let nearest = cast::<_, [u16; 16]>(from_highest).into_iter().fold(u16::MAX, u16::min);
    (nearest > i16::MIN.wrapping_sub(highest) as u16).then(|| Tally {
        sum: [sum(sum_both).wrapping_sub(sum(sum_q)) as i32, sum(sum_q) as i32],
        low: sum(low),
        high: sum(high),
        peak: cast::<_, [u32; 8]>(peak).into_iter().fold(0, u32::max),
        clipped: 0,
    })
}
