//! Proves the gateware without Vivado or an FPGA. `fpga-bitstream/README.md` describes each step.

mod boards;
mod chain;
mod formal;
mod jobs;
mod lint;
mod model;
mod netlist;
mod primitives;
mod simulate;
mod synthesis;

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::Shell;

use crate::summary::Summary;
use crate::{build, tools};

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Step {
    /// Verilator's lint, with all warnings
    Lint,
    /// The cocotb benches, with the seed in `RDAQ_SEED`
    Simulate,
    /// The boards, against shells of AMD's cores and a mock of Vivado
    Boards,
    /// Proofs with SymbiYosys, and planted bugs that they must catch
    Formal,
    /// Yosys's synthesis for both parts: size and logic depth
    Synthesis,
    /// The same scenarios on the RTL and on the virtual card's logic
    Model,
    /// rdaq and the driver in QEMU, on the RTL
    Chain,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only this step; repeatable
    #[arg(long, value_name = "STEP")]
    only: Vec<Step>,
    /// The recordings for `chain` [default: ../shared/recordings]
    #[arg(long, value_name = "DIR")]
    recordings: Option<PathBuf>,
}

/// What every step works with.
pub(crate) struct Bench<'a> {
    pub shell: &'a Shell,
    /// For build products.
    pub work: PathBuf,
    /// The files of `rtl/`, the package first.
    pub rtl: Vec<PathBuf>,
}

pub(crate) fn run(shell: &Shell, caller: &Path, options: &Options) -> Result<()> {
    let (bench, mut summary) = (Bench::new(shell)?, Summary::new(shell.var_os("CI").is_some()));
    let wanted = |step| options.only.is_empty() || options.only.contains(&step);
    if wanted(Step::Lint) {
        summary.check("lint", || lint::run(&bench));
    }
    if wanted(Step::Simulate) {
        summary.step("simulate", || simulate::run(&bench));
    }
    if wanted(Step::Boards)
        && let Err(error) = boards::run(&bench, &mut summary)
    {
        summary.check("boards", || Err(error));
    }
    if wanted(Step::Formal)
        && let Err(error) = formal::run(&bench, &mut summary)
    {
        summary.check("formal", || Err(error));
    }
    if wanted(Step::Synthesis) {
        summary.step("synthesis", || synthesis::run(&bench));
    }
    if wanted(Step::Model) {
        summary.step("model", || model::run(&bench));
    }
    if wanted(Step::Chain) {
        let recordings = options.recordings.as_ref().map(|it| caller.join(it));
        if let Err(error) = chain::run(&bench, recordings.as_deref(), &mut summary) {
            summary.check("chain", || Err(error));
        }
    }
    summary.finish()
}

impl<'a> Bench<'a> {
    /// Fetches the simulators and Yosys, and puts them on the PATH.
    fn new(shell: &'a Shell) -> Result<Self> {
        let hdl = tools::conda(shell, "hdl", &["verilator=5.046", "iverilog=12.0", "yosys=0.69"])?;
        tools::prepend_path(shell, &hdl.join("bin"))?;
        let work = shell.create_dir(build::target_dir(shell)?.join("gateware"))?;
        let mut rtl = shell.read_dir("fpga-bitstream/rtl")?;
        rtl.sort_by_key(|file| !file.ends_with("rdaq_abi.sv"));
        Ok(Self { shell, work, rtl })
    }
}
