//! The spectrum's kernels, with and without masks.

use anyhow::{Context, Result, ensure};
use rdaq_core::{Align, Datatype, FftSize, Overlap, SampleFormat, SpectrumSettings, Window};
use rdaq_dsp::KernelPlan;

use super::Jetson;

/// The kernels have few registers to spare, and a spill in their loop is paid on every frame.
pub(super) fn compile(jetson: &Jetson) -> Result<()> {
    for (turn, (format, settings)) in shapes()?.into_iter().enumerate() {
        let plain = KernelPlan::new(format, settings, jetson.gpu);
        let bits = format.datatype().encoding().bits();
        let points = settings.fft.points() / if format.is_complex() { 1 } else { 2 };
        let is_lean = bits <= 16 && (format.channels() == 1 || format.is_complex() && bits != 12);
        ensure!(plain.is_fused() == (points <= if is_lean { 8192 } else { 4096 }), "{plain:?}");
        // Masks change with the size and the channels, but not with how words are decoded.
        let watched = (0..=turn % 4).map(|mask| mask % format.channels());
        for plan in [plain].into_iter().chain((bits == 16).then(|| plain.with_masks(watched))) {
            let bytes = spilled(jetson, plan)?;
            ensure!(bytes == 0, "{bytes} bytes are spilled by {plan:?}");
            jetson.compiled.set(jetson.compiled.get() + 1);
        }
    }
    Ok(())
}

/// Bytes of spill stores over all the kernels of `plan`, as the assembler reports them.
fn spilled(jetson: &Jetson, plan: KernelPlan) -> Result<u64> {
    let log = jetson.nvrtc.compile(&plan.source(), jetson.gpu.architecture)?.log;
    let figures = log.split(',').filter_map(|it| it.strip_suffix(" bytes spill stores"));
    let bytes = figures.map(|it| it.trim().parse()).collect::<Result<Vec<u64>, _>>()?;
    bytes.into_iter().reduce(|a, b| a + b).with_context(|| format!("no word of spills in {log}"))
}

/// Every size, real and complex, and every datatype; overlaps and channel counts take turns.
fn shapes() -> Result<Vec<(SampleFormat, SpectrumSettings)>> {
    let sizes: Vec<_> = FftSize::all().collect();
    let mut shapes = Vec::new();
    for &fft in &sizes {
        shapes.push((SampleFormat::single(Datatype::CI16_LE), fft));
        shapes.push((SampleFormat::single("ri16_le".parse()?).with_bits(14, Align::Right)?, fft));
    }
    for (turn, datatype) in Datatype::all().enumerate() {
        shapes.push((SampleFormat::new(datatype, 1 + turn as u64 % 8)?, sizes[turn % sizes.len()]));
    }
    // With one channel, packed points are loaded in a way of their own.
    for &fft in sizes.iter().step_by(2).chain(&sizes[6..8]) {
        shapes.push((SampleFormat::single("ci12_lsb".parse()?), fft));
    }
    let with_overlap = |((format, fft), &overlap)| {
        (format, SpectrumSettings { fft, window: Window::Hann, overlap })
    };
    Ok(shapes.into_iter().zip(Overlap::ALL.iter().cycle()).map(with_overlap).collect())
}
