//! The CPU back end with one worker, against a bare rustfft loop. Both are charged the CPU time
//! of the whole process, so our acquisition thread counts against us.

use std::time::Duration;

use nix::time::ClockId;
use rdaq_core::Pool;
use rdaq_dsp::Processor;

use crate::outcome::Rounds;
use crate::workload::{FORMAT, layout, prefill, run_pipeline, settings};
use crate::{Failure, Figures, Options, rustfft_loop};

const POOL_BYTES: u64 = 256 << 20;

pub(crate) fn spectrum(options: &Options) -> Result<Figures, Failure> {
    let pool = Pool::on_host(layout(1 << 20, POOL_BYTES)?)?;
    let bytes = prefill(&pool)?;
    let samples = (bytes.len() / FORMAT.sample_bytes()) as f64;
    let rounds = Rounds::run(options.rounds, || {
        options.check_interrupted()?;
        let started = cpu_time();
        let expected = rustfft_loop::spectrum(&bytes);
        let baseline = samples / (cpu_time() - started).as_secs_f64();
        let processor = Processor::on_cpu(FORMAT, settings(), &pool, 64, 1)?;
        Ok([run_pipeline(&pool, processor, 1, &expected, cpu_time)? / 1e6, baseline / 1e6])
    })?;
    Ok(rounds.figures(
        "CPU spectrum with levels and max-hold, one core (CPU time; pool filled beforehand)".into(),
        "a bare rustfft loop: convert and window, transform, accumulate".into(),
        "MS/s",
        0.9,
    ))
}

fn cpu_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID.now().map_or(Duration::ZERO, Duration::from)
}
