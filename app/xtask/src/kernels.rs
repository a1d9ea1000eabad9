//! Compiles the kernels as a Jetson will: by NVRTC 11, for its GPU and its shared memory.

use anyhow::{Result, ensure};
use rdaq_core::{Align, Datatype, FftSize, Overlap, SampleFormat, SpectrumSettings, Window};
use rdaq_cuda::{Architecture, KernelCache, Nvrtc};
use rdaq_dsp::KernelPlan;
use xshell::{Shell, cmd};

use crate::tools;

/// Each GPU, the shared memory that it allows a thread block, and the largest complex transform
/// that must then be fused.
const JETSONS: [(Architecture, usize, usize); 2] =
    [(Architecture(72), 96 << 10, 8192), (Architecture(87), 163 << 10, 16384)];

pub(crate) fn run(shell: &Shell) -> Result<()> {
    if shell.var_os("RDAQ_CUDA_LIBS").is_none() {
        // The loader reads the environment, so the work happens in a process that has it set.
        let (python, this) = (tools::python(shell)?, std::env::current_exe()?);
        let find = "import nvidia.cuda_nvrtc.lib as it; print(it.__path__[0])";
        let libraries = cmd!(shell, "{python}/python -c {find}").read()?;
        return Ok(cmd!(shell, "{this} kernels").env("RDAQ_CUDA_LIBS", libraries).run()?);
    }
    let nvrtc = Nvrtc::load(11)?;
    ensure!(
        nvrtc.version().0 == 11,
        "found NVRTC {:?}, not 11; unset RDAQ_CUDA_LIBS",
        nvrtc.version()
    );
    let shapes = shapes()?;
    let compile_all = |(architecture, shared_bytes, largest_fused)| -> Result<()> {
        for &(format, settings) in &shapes {
            let plan = KernelPlan::new(format, settings, shared_bytes);
            let points = settings.fft.points() / if format.is_complex() { 1 } else { 2 };
            ensure!(plan.is_fused() == (points <= largest_fused), "{plan:?} on {architecture}");
            KernelCache::of_user().cubin(&nvrtc, &plan.source(), architecture)?;
        }
        println!(
            "{} kernels compile for {architecture} with NVRTC {:?}",
            shapes.len(),
            nvrtc.version()
        );
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = JETSONS.map(|jetson| scope.spawn(move || compile_all(jetson)));
        threads
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    })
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
    let with_overlap = |((format, fft), &overlap)| {
        (format, SpectrumSettings { fft, window: Window::Hann, overlap })
    };
    Ok(shapes.into_iter().zip(Overlap::ALL.iter().cycle()).map(with_overlap).collect())
}
