//! One batch on one thread. Samples are decoded in chunks small enough to stay in L1 while their
//! levels are taken and their window applied.

use std::ops::Range;

use multiversion::multiversion;
use rdaq_core::SampleFormat;

use super::aligned::Aligned;
use super::ci16::Ci16;
use super::levels::measure;
use super::masks::peak_over;
use super::prefetch::prefetch;
use super::transform::Transform;
use crate::processor::Batch;
use crate::{Integration, Masks, Task, window_weights};

const CHUNK_SAMPLES: usize = 512;
/// How far ahead of the first reading of a chunk it is prefetched.
const CHUNKS_AHEAD: usize = 4;

pub(super) struct Welch {
    format: SampleFormat,
    short_cut: Option<Ci16>,
    /// One weight for each component of a frame.
    window: Aligned<f32>,
    /// The frame being built for each channel.
    frames: Vec<Aligned<f32>>,
    interleaved: Aligned<f32>,
    one_channel: Aligned<f32>,
    transform: Transform,
    masks: Masks,
}

/// What is wanted of a range of samples.
#[derive(Clone, Copy)]
struct Uses {
    levels: bool,
    /// The position at which the frame being built starts.
    frame_start: Option<usize>,
}

impl Welch {
    pub(super) fn new(format: SampleFormat, Task { settings, masks }: &Task) -> Self {
        let width = format.datatype().components();
        let short_cut = Ci16::of(&format);
        let scale = short_cut.map_or(1.0, |_| Ci16::SCALE);
        let weights = window_weights(settings).into_iter().map(|it| it as f32 * scale);
        let window: Vec<_> = weights.flat_map(|it| std::iter::repeat_n(it, width)).collect();
        Self {
            format,
            short_cut,
            frames: (0..format.channels()).map(|_| Aligned::zeros(window.len())).collect(),
            window: Aligned::holding(&window),
            interleaved: Aligned::zeros(CHUNK_SAMPLES * format.sample_components()),
            one_channel: Aligned::zeros(CHUNK_SAMPLES * width),
            transform: Transform::new(format.is_complex(), settings.fft.points()),
            masks: masks.clone(),
        }
    }

    /// Adds the batch to `sums`, and its hits to itself. `carry` is read only if it has a frame.
    pub(super) fn process(&mut self, carry: &[u8], batch: &mut Batch, sums: &mut Integration) {
        let plan = batch.plan;
        for frame in 0..plan.frames {
            let (span, unseen) = (plan.frame(frame), plan.unseen_from(frame));
            let frame_start = Some(span.start);
            self.read(carry, batch, span.start..unseen, Uses { levels: false, frame_start }, sums);
            self.read(carry, batch, unseen..span.end, Uses { levels: true, frame_start }, sums);
            for (channel, samples) in self.frames.iter_mut().enumerate() {
                let bins = self.transform.accumulate(samples, &mut sums.channels[channel]);
                let masks = self.masks.all().iter().enumerate();
                for (mask, limits) in masks.filter(|(_, it)| it.channel == channel) {
                    if let Some(peak) = peak_over(bins, &limits.power, self.format.is_complex()) {
                        batch.findings.add(mask, frame, peak);
                    }
                }
            }
        }
        self.read(carry, batch, plan.unframed(), Uses { levels: true, frame_start: None }, sums);
        sums.frames += plan.frames as u64;
    }

    /// Walks `range` through the carry and the blocks, chunk by chunk.
    fn read(
        &mut self,
        carry: &[u8],
        batch: &Batch,
        mut range: Range<usize>,
        uses: Uses,
        sums: &mut Integration,
    ) {
        let sample_bytes = self.format.sample_bytes();
        let blocks = batch.blocks.iter().map(|it| (it.samples(), it.bytes().unwrap_or_default()));
        let mut piece_start = 0;
        for (samples, bytes) in [(batch.plan.carried, carry)].into_iter().chain(blocks) {
            let piece_end = piece_start + samples;
            while range.start < range.end.min(piece_end) {
                let count = (range.end.min(piece_end) - range.start).min(CHUNK_SAMPLES);
                let offset = (range.start - piece_start) * sample_bytes;
                let (chunk, later) = bytes[offset..].split_at(count * sample_bytes);
                if uses.levels {
                    prefetch(later.chunks(chunk.len()).nth(CHUNKS_AHEAD).unwrap_or_default());
                }
                self.read_chunk(chunk, range.start, uses, sums);
                range.start += count;
            }
            if range.is_empty() {
                return;
            }
            piece_start = piece_end;
        }
    }

    fn read_chunk(&mut self, bytes: &[u8], position: usize, uses: Uses, sums: &mut Integration) {
        if let Some(ci16) = self.short_cut {
            let levels = &mut sums.channels[0].levels;
            let Some(offset) = uses.frame_start.map(|start| 2 * (position - start)) else {
                return ci16.measure(bytes, levels);
            };
            let (window, frame) = (&self.window[offset..], &mut self.frames[0][offset..]);
            return if uses.levels {
                ci16.measure_and_taper(bytes, levels, window, frame)
            } else {
                ci16.taper(bytes, window, frame)
            };
        }
        let format = &self.format;
        let (samples, width) =
            (bytes.len() / format.sample_bytes(), format.datatype().components());
        let interleaved = &mut self.interleaved[..samples * format.sample_components()];
        format.decode(bytes, interleaved);
        for (index, (frame, channel)) in self.frames.iter_mut().zip(&mut sums.channels).enumerate()
        {
            let values = if format.channels() == 1 {
                &mut *interleaved
            } else {
                let values = &mut self.one_channel[..samples * width];
                match width {
                    1 => pick::<1>(interleaved, index, format.channels(), values),
                    _ => pick::<2>(interleaved, index, format.channels(), values),
                }
                values
            };
            let is_float = format.datatype().encoding().is_float();
            let invalid = if is_float { SampleFormat::zero_invalid(values) } else { 0 };
            if uses.levels {
                channel.levels.invalid += invalid;
                measure(values, format.is_complex(), format.highest_value(), &mut channel.levels);
            }
            if let Some(frame_start) = uses.frame_start {
                let offset = (position - frame_start) * width;
                taper(values, &self.window[offset..], &mut frame[offset..]);
            }
        }
    }
}

/// Copies one channel out of interleaved samples of `WIDTH` components.
fn pick<const WIDTH: usize>(interleaved: &[f32], channel: usize, channels: usize, out: &mut [f32]) {
    let samples = interleaved.as_chunks::<WIDTH>().0.chunks_exact(channels);
    for (out, sample) in out.as_chunks_mut().0.iter_mut().zip(samples) {
        *out = sample[channel];
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn taper(values: &[f32], window: &[f32], frame: &mut [f32]) {
    for ((out, value), weight) in frame.iter_mut().zip(values).zip(window) {
        *out = value * weight;
    }
}
