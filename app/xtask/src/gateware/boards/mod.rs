//! The boards, as far as they can be checked without Vivado: against shells of AMD's cores, a mock
//! of Vivado's commands, and models of the on-chip converters.

mod mock_design;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use super::Bench;
use super::netlist::Netlist;
use crate::bitstream::{self, BOARDS, Board};
use crate::summary::{Outcome, Summary};
use crate::{files, tools};

const BUILD_ID: &str = "0badcafe";

/// What the mock can make go wrong, and what the build must then say.
const FAULTS: [(&str, &str); 14] = [
    ("setup", "setup slack is -0.012"),
    ("hold", "hold slack is -0.012"),
    ("pulse-width", "pulse-width slack is -0.012"),
    ("skew", "too far apart"),
    ("no-summary", "has no summary"),
    ("unbounded", "no constraint covers"),
    ("unsafe", "is unsafe"),
    ("renamed", "no register matches"),
    ("untimed-pin", "have no delay or false path"),
    ("lose-PACKAGE_PIN", "UCIO-1"),
    ("lose-IOSTANDARD", "NSTD-1"),
    ("shared-pin", "used twice"),
    ("lose-CONFIG.xdma_axi_intf_mm", "not AXI_Stream"),
    ("part", "has no xc7a50t"),
];

pub(super) fn run(bench: &Bench, summary: &mut Summary) -> Result<()> {
    let shell = bench.shell;
    let work = bench.work.join("boards");
    shell.remove_path(&work)?;
    let boards = shell.current_dir().join(BOARDS);
    let mock = shell.create_dir(&work)?.join("vivado");
    let script = boards.join("checks/vivado.tcl").display().to_string();
    shell.write_file(
        &mock,
        format!("#!/bin/sh\nexec tclsh {} \"$@\"\n", shlex::try_quote(&script)?),
    )?;
    cmd!(shell, "chmod +x {mock}").quiet().run()?;
    // A copy, so that no other step finds the mock on its PATH.
    let shell = &shell.clone();
    tools::prepend_path(shell, &work)?;

    let mut shared = bench.rtl.clone();
    shared.extend(verilog(shell, &boards.join("common"))?);
    shared.extend(verilog(shell, &boards.join("shells"))?);
    let checker = Checker { shell, boards, work, shared };
    for board in Board::all(shell)? {
        summary.step(&format!("boards: {}", board.name), || checker.board(&board));
    }
    summary.step("boards: ports with their own clocks", || checker.own_clocks());
    summary.step("boards: XADC and temperature", || checker.readers());
    Ok(())
}

fn verilog(shell: &Shell, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = shell.read_dir(folder)?;
    sources.retain(|file| files::has_extension(file, "sv"));
    Ok(sources)
}

struct Checker<'a> {
    shell: &'a Shell,
    boards: PathBuf,
    work: PathBuf,
    /// The sources of every board, shells included.
    shared: Vec<PathBuf>,
}

impl Checker<'_> {
    fn board(&self, board: &Board) -> Result<Outcome> {
        let (shell, top) = (self.shell, board.setting("top")?);
        let sources = &[self.shared.clone(), verilog(shell, &board.folder)?].concat();
        cmd!(shell, "verilator --lint-only -Wall --quiet --top-module {top} {sources...}")
            .quiet()
            .run()?;
        let _inside = shell.push_dir(shell.create_dir(self.work.join(&board.name))?);
        let netlist = self.netlist(sources, top, "")?;

        let log = mocked(board.vivado(shell, BUILD_ID)?, "none")?;
        let expected = [
            format!("VERSION=32'h{}", bitstream::version()?),
            format!("BUILD_ID=32'h{BUILD_ID}"),
            format!("CONFIG.pf0_subsystem_vendor_id {:04X}", rdaq_abi::registers::PCI_VENDOR),
            format!("CONFIG.pf0_subsystem_id {:04X}", rdaq_abi::registers::PCI_SUBSYSTEM),
            format!("CONFIG.axilite_master_size {}", rdaq_abi::registers::LOGIC_BAR_BYTES / 1024),
        ];
        let ours = sources.iter().filter(|file| !file.starts_with(self.boards.join("shells")));
        for given in ours.map(|file| file.display().to_string()).chain(expected) {
            ensure!(log.contains(&format!("given: {given}\n")), "Vivado was not given {given}");
        }
        ensure!(!log.contains("/shells/"), "Vivado was given a shell");
        let written = |kind| shell.path_exists(format!("{}.{kind}", board.name));
        let has_flash = !board.setting("flash")?.is_empty();
        ensure!(["bit", "bin", "mcs"].map(written) == [true, has_flash, has_flash], "wrong images");

        let mut figures = vec![crossing_figure(&netlist)];
        // Only this board has a converter, and crossings for a fault to spoil.
        if board.name == "picoevb" {
            figures.push(xadc_rate(&netlist, &log)?);
            for (fault, complaint) in FAULTS {
                let result = mocked(board.vivado(shell, BUILD_ID)?, fault);
                let error = result.err().with_context(|| format!("the build passed {fault}"))?;
                ensure!(error.to_string().contains(complaint), "for {fault} it said: {error}");
                ensure!(!written("bit"), "{fault} left a bitstream");
            }
            figures.push(format!("{} faults each stop the build", FAULTS.len()));
        }
        Ok(Outcome::Passed { checks: 0, figures })
    }

    /// Neither board has an output clock, nor a port clock at 32 bytes.
    fn own_clocks(&self) -> Result<Outcome> {
        let shell = self.shell;
        let _inside = shell.push_dir(shell.create_dir(self.work.join("own-clocks"))?);
        let widths = "-chparam LANES 8 -chparam BUS_BYTES 32 -chparam PORT_BYTES 32";
        let netlist = self.netlist(&self.shared, "rdaq_card", widths)?;
        mocked(bitstream::vivado(shell, &self.boards.join("checks/own_clocks.tcl")), "none")?;
        Ok(Outcome::Passed { checks: 0, figures: vec![crossing_figure(&netlist)] })
    }

    fn readers(&self) -> Result<Outcome> {
        let (shell, program) = (self.shell, self.work.join("readers.vvp"));
        let checks = verilog(shell, &self.boards.join("checks"))?;
        let libraries = [self.boards.join("common"), self.boards.join("../rtl")];
        let libraries = libraries.map(|folder| format!("-y{}", folder.display()));
        cmd!(
            shell,
            "iverilog -g2012 -Y.sv {libraries...} -s readers_test -o {program} {checks...}"
        )
        .quiet()
        .run()?;
        let output = cmd!(shell, "vvp -n {program}").ignore_status().output()?;
        let log = String::from_utf8_lossy(&output.stdout);
        let checks = log.lines().filter(|line| line.starts_with("ok ")).count();
        ensure!(output.status.success() && checks > 0, "{log}");
        Ok(Outcome::Passed { checks, figures: Vec::new() })
    }

    /// Also leaves it in the shell's folder, for the mock.
    fn netlist(&self, sources: &[PathBuf], top: &str, parameters: &str) -> Result<Netlist> {
        let mut sources = sources.to_vec();
        // Yosys has its own declarations of these, which checks ours.
        sources.retain(|file| !file.ends_with("primitives.sv"));
        let json = self.shell.current_dir().join("netlist.json");
        let netlist = Netlist::make(self.shell, &sources, &format!("{top} {parameters}"), &json)?;
        self.shell.write_file("netlist.tcl", netlist.to_tcl(top)?)?;
        Ok(netlist)
    }
}

/// What the mock printed, or its complaint.
fn mocked(vivado: Cmd, fault: &str) -> Result<String> {
    let vivado = vivado.env("MOCK_NETLIST", "netlist.tcl").env("MOCK_FAULT", fault);
    let output = vivado.ignore_status().output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn crossing_figure(netlist: &Netlist) -> String {
    format!("{} paths between clocks, none without a constraint", netlist.crossings().len())
}

/// From XDMA's clock through the PLL and the XADC's divider, at 26 cycles a conversion.
fn xadc_rate(netlist: &Netlist, log: &str) -> Result<String> {
    let bus_mhz = log.lines().find_map(|line| line.strip_prefix("given: CONFIG.axisten_freq "));
    let bus_hz = bus_mhz.context("XDMA's clock is not set")?.parse::<u64>()? * 1_000_000;
    let setting = |cell, name| netlist.parameter(cell, name).with_context(|| format!("no {name}"));
    let pll = |name| setting("PLLE2_BASE", name);
    let oscillator = bus_hz * pll("CLKFBOUT_MULT")? / pll("DIVCLK_DIVIDE")?;
    let cycles = pll("CLKOUT0_DIVIDE")? * (setting("XADC", "INIT_42")? >> 8) * 26;
    ensure!(oscillator == cycles * 1_000_000, "the XADC's rate is {oscillator} / {cycles} S/s");
    Ok(format!("the XADC's clocks give {} S/s", oscillator / cycles))
}
