//! The spectrum of samples in device memory, against three passes around cuFFT on the same input.

use std::sync::Mutex;

use rdaq_core::units::bytes;
use rdaq_core::{Budget, FftSize, MemoryKind, Overlap, PoolLayout, SampleFormat, SpectrumSettings};
use rdaq_cuda::{DeviceBuffer, Gpu, Module};
use rdaq_dsp::KernelPlan;

use super::three_passes::ThreePasses;
use super::{device_pool_bytes, filled_pool, open, our_rates};
use crate::outcome::{Case, Target};
use crate::workload::{FORMAT, Shape, check_spectrum, settings};
use crate::{Failure, Figures, Options, plain_loop};

const FORMATS: [&str; 4] = ["ci16_le", "ci8", "ri16_le", "ci12_lsb"];
const LAPS: u64 = 16;

pub(crate) fn spectrum(options: &Options) -> Result<Figures, Failure> {
    let gpu = open()?;
    let samples = device_pool_bytes(&gpu) / FORMAT.sample_bytes() as u64;
    let mut cases = compare(&gpu, (FORMAT, samples), &[settings()], options)?;
    let case = cases.iter_mut().map(|case| std::mem::take(&mut case.name)).collect::<String>();
    let (size, l2) = (bytes(device_pool_bytes(&gpu)), bytes(gpu.attributes().l2_bytes as u64));
    let words = [
        format!(
            "CUDA spectrum with levels and max-hold ({size} of device memory filled beforehand, in \
             16 blocks; L2 is {l2})"
        ),
        format!("convert and window, cuFFT, accumulate ({case})"),
    ];
    Target::AtLeast(4.5).judge(cases, words, "GS/s")
}

pub(crate) fn sizes(options: &Options) -> Result<Figures, Failure> {
    sweep(256..=8192, 3.0, options)
}

pub(crate) fn large(options: &Options) -> Result<Figures, Failure> {
    sweep(16384..=65536, 1.0, options)
}

fn sweep(
    points: std::ops::RangeInclusive<usize>,
    least_ratio: f64,
    options: &Options,
) -> Result<Figures, Failure> {
    let gpu = open()?;
    let formats = FORMATS.iter().filter_map(|it| it.parse().ok()).map(SampleFormat::single);
    let sizes = FftSize::all().filter(|fft| points.contains(&fft.points()));
    let with_overlaps = |fft| {
        [Overlap::None, Overlap::Half].map(|overlap| SpectrumSettings {
            fft,
            overlap,
            ..settings()
        })
    };
    let all: Vec<_> = sizes.flat_map(with_overlaps).collect();
    let shapes = formats
        .clone()
        .flat_map(|format| all.iter().map(move |&settings| Shape { format, settings }));
    compile_on_every_core(&gpu, shapes.collect());

    let samples = device_pool_bytes(&gpu) / 8;
    let cases = formats.map(|format| compare(&gpu, (format, samples), &all, options));
    let words = [
        format!("the worst of these CUDA spectra, each of {samples} samples in device memory"),
        "convert and window, cuFFT (its real transform for real samples), accumulate".to_owned(),
    ];
    Target::AtLeast(least_ratio).judge(
        cases.collect::<Result<Vec<_>, _>>()?.concat(),
        words,
        "GS/s",
    )
}

/// Fills the kernel cache. A kernel that does not compile says so when its turn comes.
fn compile_on_every_core(gpu: &Gpu, shapes: Vec<Shape>) {
    let shapes = Mutex::new(shapes);
    let next = || shapes.lock().ok()?.pop();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(Shape { format, settings }) = next() {
                    let plan = KernelPlan::new(format, settings, gpu.attributes().abilities);
                    let _ = Module::build(gpu, &plan.source());
                }
            });
        }
    });
}

/// Our sums must equal cuFFT's in every round, and for the usual workload rustfft's too.
fn compare(
    gpu: &Gpu,
    (format, samples): (SampleFormat, u64),
    all: &[SpectrumSettings],
    options: &Options,
) -> Result<Vec<Case>, Failure> {
    let pool_bytes = samples * format.sample_bytes() as u64;
    let layout = PoolLayout::new(&format, pool_bytes / 16, pool_bytes)?;
    let (pool, mut input) = filled_pool(gpu, MemoryKind::Device, layout)?;
    let is_usual = format == FORMAT && all == [settings()];
    let reference = is_usual.then(|| plain_loop::reference(&input, &settings()));
    let overhang = all.iter().map(|&settings| Shape { format, settings }.overhang()).max();
    input.extend_from_within(..overhang.unwrap_or(0) * format.sample_bytes());
    let (input, quota) =
        (DeviceBuffer::holding(gpu, &input)?, Budget::offline(&layout)?.processing);

    let compare_one = |&settings: &SpectrumSettings| {
        let shape = Shape { format, settings };
        let passes = ThreePasses::at_their_best(gpu, shape, &input, samples as usize)?;
        let name = format!(
            "{}, {} points, overlap {}, baseline in batches of {}",
            format.datatype(),
            settings.fft.points(),
            settings.overlap.fraction(),
            passes.frames(),
        );
        Case::in_rounds(name, options, || {
            let (sums, baseline) = passes.run()?;
            reference.iter().try_for_each(|it| check_spectrum(&sums, 1, it))?;
            Ok([our_rates(gpu, (&pool, shape), quota, LAPS, &sums)?.whole / 1e9, baseline / 1e9])
        })
    };
    all.iter().map(compare_one).collect()
}
