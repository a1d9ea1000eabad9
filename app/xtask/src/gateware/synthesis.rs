//! Yosys's synthesis for both parts: a guide to size and timing, since Vivado does not run here.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::Bench;
use super::jobs::{self, Job};
use super::netlist::Netlist;
use super::primitives::Resources;
use crate::summary::Outcome;
use crate::{files, tools};

/// Of a part's LUTs. The rest is for XDMA and for the user's own logic.
const BUDGET_PER_CENT: u32 = 15;
/// ABC trades depth for area on every path that is faster than the slowest. Wires this slow make it
/// map for the fewest LUT levels, so that the figure tells of the design, not of that trade.
const WIRE_DELAY_PS: u32 = 3000;
const TIME_LIMIT: &str = "15m";

struct Part {
    name: &'static str,
    family: &'static str,
    has: Resources,
}

const ARTIX: Part = Part {
    name: "xc7a50t",
    family: "xc7",
    has: Resources { luts: 32_600, flip_flops: 65_200, block_ram_halves: 2 * 75, dsps: 120 },
};
const KINTEX: Part = Part {
    name: "xcku060",
    family: "xcu",
    has: Resources { luts: 331_680, flip_flops: 663_360, block_ram_halves: 2 * 1080, dsps: 2760 },
};

struct Design {
    top: &'static str,
    part: Part,
    /// The folders of `boards/` that it needs.
    folders: &'static [&'static str],
    parameters: &'static [(&'static str, u32)],
    /// Those that are left once whatever has no pins is gone.
    fifos: &'static [&'static str],
}

const DESIGNS: [Design; 3] = [
    Design {
        top: "picoevb_top",
        part: ARTIX,
        folders: &["common", "shells", "picoevb"],
        parameters: &[],
        fifos: &["port_intake", "inner_intake"],
    },
    Design {
        top: "htg_k800_top",
        part: KINTEX,
        folders: &["common", "shells", "htg-k800"],
        parameters: &[],
        fifos: &["inner_intake"],
    },
    // What the HTG-K800 grows to with converters on both ports.
    Design {
        top: "rdaq_core",
        part: KINTEX,
        folders: &[],
        parameters: &[
            ("BUS_BYTES", 32),
            ("PORT_BYTES", 32),
            ("FIFO_BYTES", 262_144),
            ("BUS_CLOCK_HZ", 250_000_000),
        ],
        fifos: &["port_intake", "inner_intake", "playback"],
    },
];

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let work = bench.shell.create_dir(bench.work.join("synthesis"))?;
    let _in_use = tools::lock(&work.join("lock"))?;
    jobs::run(DESIGNS.iter().map(|it| it.job(bench, work.join(it.top))).collect::<Result<_>>()?)?;

    let heads = ["LUTs", "flip-flops", "36 Kib RAMs", "DSPs"].map(|head| format!("{head:>16}"));
    let (mut table, mut depths) = (vec![format!("{:22}{}", "", heads.concat())], Vec::new());
    for design in &DESIGNS {
        let netlist =
            Netlist::read(bench.shell, &work.join(design.top).join("netlist.json"), design.top)?;
        table.push(design.size(&netlist).context(design.top)?);
        depths.extend(design.depths(&netlist)?);
    }
    Ok(Outcome::Passed { checks: 0, figures: [table, depths].concat() })
}

impl Design {
    fn job(&self, Bench { shell, rtl, .. }: &Bench, folder: PathBuf) -> Result<Job> {
        let Self { top, part: Part { family, .. }, .. } = self;
        let mut sources = rtl.clone();
        for folder in self.folders {
            sources.extend(shell.read_dir(Path::new("fpga-bitstream/boards").join(folder))?);
        }
        // Yosys has AMD's primitives already.
        sources.retain(|it| files::has_extension(it, "sv") && !it.ends_with("primitives.sv"));
        let values =
            self.parameters.iter().map(|(name, value)| format!(" -chparam {name} {value}"));
        let values = String::from_iter(values);
        let script = format!(
            "read_verilog -lib -specify +/xilinx/cells_sim.v; \
             read_verilog -lib +/xilinx/cells_xtra.v; \
             hierarchy -top {top}{values}; rename -top {top}; proc; flatten; check -assert; \
             select -assert-none t:$*latch* t:$sr; \
             scratchpad -set synth_xilinx.abc9.W {WIRE_DELAY_PS}; \
             synth_xilinx -family {family} -top {top} -flatten -nowidelut -noiopad -noclkbuf; \
             check -assert; \
             write_json netlist.json"
        );
        let version = cmd!(shell, "yosys -V").read()?;
        let inputs = format!("{version} {script} {}", files::fingerprint(shell, &sources)?);
        let _inside = shell.push_dir(shell.create_dir(&folder)?);
        let yosys = cmd!(
            shell,
            "timeout {TIME_LIMIT} yosys -qq -l log -f 'verilog -sv -defer' -p {script} {sources...}"
        );
        Ok(Job { name: format!("synthesis of {top}"), folder, inputs, command: yosys.into() })
    }

    /// Its row of the table, if it keeps the rules.
    fn size(&self, netlist: &Netlist) -> Result<String> {
        let (used, Part { name, has, .. }) = (netlist.resources()?, &self.part);
        for owner in self.fifos {
            netlist.ensure_block_ram(&format!("{owner}.fifo.memory"))?;
        }
        ensure!(
            used.luts * 100 < has.luts * BUDGET_PER_CENT,
            "{} LUTs are not under {BUDGET_PER_CENT}% of the {name}'s {}",
            used.luts,
            has.luts
        );
        let columns = [
            (used.luts, has.luts, 1.0),
            (used.flip_flops, has.flip_flops, 1.0),
            (used.block_ram_halves, has.block_ram_halves, 0.5),
            (used.dsps, has.dsps, 1.0),
        ];
        let columns = columns.map(|(used, has, unit)| {
            let (used, has) = (f64::from(used), f64::from(has));
            format!("{:8} ({:4.1}%)", used * unit, 100.0 * used / has)
        });
        Ok(format!("{:14}{name:8}{}", self.top, columns.concat()))
    }

    fn depths(&self, netlist: &Netlist) -> Result<[String; 2]> {
        let paths = netlist.paths()?;
        let deepest = paths.iter().max_by_key(|it| (it.luts, it.carry_bits)).context("no path")?;
        let longest = paths.iter().max_by_key(|it| (it.carry_bits, it.luts)).context("no path")?;
        Ok([("most LUT levels", deepest), ("longest carry", longest)].map(|(title, path)| {
            let (top, ends) = (self.top, netlist.ends(path));
            format!("{top}, {title}: {} LUTs and {} carry bits, {ends}", path.luts, path.carry_bits)
        }))
    }
}
