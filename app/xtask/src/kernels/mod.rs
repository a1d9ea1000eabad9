//! Compiles the kernels as a Jetson will: by NVRTC 11, for its GPU and its shared memory.

mod channels;
mod detect;
mod own;
mod spectrum;

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use rdaq_cuda::{Abilities, CARD_KERNELS, KernelCache, Nvrtc};
use xshell::{Shell, cmd};

use crate::tools;

/// Compiles every shape of one family of kernels.
type Family = fn(&Jetson) -> Result<()>;

const FAMILIES: &[(&str, Family)] = &[
    ("the card", |jetson| jetson.compile(CARD_KERNELS)),
    ("the channels", channels::compile),
    ("the detectors", detect::compile),
    ("the owner", own::compile),
    ("the spectrum", spectrum::compile),
];

/// One GPU to compile for.
struct Jetson<'a> {
    nvrtc: &'a Nvrtc,
    gpu: Abilities,
    compiled: Cell<usize>,
}

impl Jetson<'_> {
    fn compile(&self, source: &str) -> Result<()> {
        KernelCache::of_user().cubin(self.nvrtc, source, self.gpu.architecture)?;
        self.compiled.set(self.compiled.get() + 1);
        Ok(())
    }
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    if shell.var_os("RDAQ_CUDA_LIBS").is_none() {
        // The loader reads the environment, so the work happens in a process that has it set.
        let (python, this) = (tools::python(shell)?, std::env::current_exe()?);
        let find = "import nvidia.cuda_nvrtc.lib as it; print(it.__path__[0])";
        let libraries = cmd!(shell, "{python}/python -c {find}").read()?;
        return Ok(cmd!(shell, "{this} kernels").env("RDAQ_CUDA_LIBS", libraries).run()?);
    }
    let nvrtc = &Nvrtc::load(11)?;
    let version = nvrtc.version();
    ensure!(version.0 == 11, "found NVRTC {version:?}, not 11; unset RDAQ_CUDA_LIBS");
    let compile_all = |gpu: Abilities| -> Result<()> {
        let jetson = Jetson { nvrtc, gpu, compiled: Cell::new(0) };
        for (name, family) in FAMILIES {
            family(&jetson).with_context(|| format!("the kernels of {name}"))?;
            let (count, architecture) = (jetson.compiled.take(), gpu.architecture);
            println!("{name}: {count} compiled for {architecture} with NVRTC {version:?}");
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = Abilities::JETSONS.map(|jetson| scope.spawn(move || compile_all(jetson)));
        threads
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    })
}
