//! The GPU baseline: convert and window, cuFFT, accumulate, a batch of frames at a time.
#![allow(unsafe_code)]

use std::time::{Duration, Instant};

use rdaq_cuda::{CudaError, DeviceBuffer, Fft, FftLibrary, Gpu, Kernel, Module, Stream};
use rdaq_dsp::window_weights;

use crate::workload::{FORMAT, settings};

const POINTS: usize = 4096;
const THREADS: usize = 256;

/// Mirrors `Args` in three_passes.cu.
#[repr(C)]
struct Args {
    samples: u64,
    window: u64,
    rows: u64,
    sums: u64,
}

pub(super) struct ThreePasses {
    frames: usize,
    convert: Kernel,
    transform: Fft,
    accumulate: Kernel,
    window: DeviceBuffer,
    rows: DeviceBuffer,
    sums: DeviceBuffer,
    stream: Stream,
}

impl ThreePasses {
    /// Passes over batches of `frames`, a multiple of 16.
    pub(super) fn new(gpu: &Gpu, frames: usize) -> Result<Self, CudaError> {
        let module = Module::build(gpu, include_str!("three_passes.cu"))?;
        let window: Vec<_> =
            window_weights(&settings()).iter().map(|w| (w / 32768.0) as f32).collect();
        Ok(Self {
            frames,
            convert: module.kernel("convert_and_window", THREADS, 0)?,
            transform: FftLibrary::load(gpu)?.plan(POINTS, frames)?,
            accumulate: module.kernel("accumulate", THREADS, 0)?,
            window: DeviceBuffer::holding(gpu, bytemuck::cast_slice(&window))?,
            rows: DeviceBuffer::new(gpu, frames * POINTS * size_of::<[f32; 2]>())?,
            sums: DeviceBuffer::new(gpu, POINTS * size_of::<f64>())?,
            stream: Stream::new(gpu)?,
        })
    }

    pub(super) fn frames(&self) -> usize {
        self.frames
    }

    /// Each bin's sum over the whole batches in `input`, and the time that took.
    pub(super) fn run(&self, input: &DeviceBuffer) -> Result<(Vec<f64>, Duration), CudaError> {
        let (stream, mut sums) = (&self.stream, vec![0f64; POINTS]);
        self.sums.write(stream, 0, bytemuck::cast_slice(&sums))?;
        let (batch_bytes, across) =
            (self.frames * POINTS * FORMAT.sample_bytes(), POINTS / 2 / THREADS);
        let started = Instant::now();
        for batch in 0..input.bytes() / batch_bytes {
            let args = Args {
                samples: input.address() + (batch * batch_bytes) as u64,
                window: self.window.address(),
                rows: self.rows.address(),
                sums: self.sums.address(),
            };
            // SAFETY: the batch lies inside `input`, the other buffers were sized for these grids,
            // and freeing any of them waits for the GPU.
            unsafe {
                self.convert.launch(stream, [across, self.frames / 4, 1], &args)?;
                self.transform.forward(stream, args.rows)?;
                self.accumulate.launch(stream, [across, self.frames / 16, 1], &args)?;
            }
        }
        stream.synchronize()?;
        let time = started.elapsed();
        self.sums.read(stream, 0, bytemuck::cast_slice_mut(&mut sums))?;
        Ok((sums, time))
    }
}
