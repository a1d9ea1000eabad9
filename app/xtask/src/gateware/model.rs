//! Builds the core into the library that `rdaq-virtual-card --rtl` loads, and compares it with
//! that card's own logic.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::Bench;
use crate::summary::Outcome;
use crate::{bitstream, files, tools};

/// Slow enough to simulate in real time with a fraction of one core.
const BUS_CLOCK_HZ: u32 = 250_000;
const SHIM: &str = "fpga-bitstream/sim/shim.cpp";
const PROBES: &str = "fpga-bitstream/sim/probes.vlt";
const VERILATOR: &str =
    "--cc -O3 --quiet --x-initial unique --x-assign unique --top-module rdaq_core";
const COMPILER: &str = "-std=c++17 -O2 -fPIC -fvisibility=hidden";
/// The parts of Verilator's own library that the model needs.
const RUNTIME: [&str; 3] = ["verilated.cpp", "verilated_dpi.cpp", "verilated_threads.cpp"];

pub(super) fn run(bench: &Bench) -> Result<Outcome> {
    let (shell, library) = (bench.shell, library(bench)?);
    let tests =
        cmd!(shell, "cargo test --locked --package=rdaq-virtual-card --test=model -- --ignored");
    let tested = tests.env("RDAQ_RTL", &library).quiet().ignore_status().output()?;
    let said = String::from_utf8_lossy(&tested.stdout);
    ensure!(tested.status.success(), "{}{said}", String::from_utf8_lossy(&tested.stderr));
    let checks = said.lines().filter(|line| line.ends_with("... ok")).count();
    ensure!(checks > 0, "no scenario ran:\n{said}");
    Ok(Outcome::Passed { checks, figures: vec![format!("library {}", library.display())] })
}

/// The PicoEVB's core as the virtual card describes itself, but for its clock.
fn parameters() -> Result<Vec<String>> {
    use rdaq_abi::stream::*;

    let wired = CAN_PORT | CAN_OUTPUT | CAN_TEMPERATURE | CAN_PPS | CAN_TRIGGER | CAN_MODELLED;
    let values = [
        ("BOARD", BOARD_PICOEVB),
        ("WIRED", wired),
        ("BUS_CLOCK_HZ", BUS_CLOCK_HZ),
        ("OUTPUT_CLOCK_HZ", BUS_CLOCK_HZ),
    ];
    let version = format!("-GVERSION=32'h{}", bitstream::version()?);
    Ok(values.iter().map(|(name, value)| format!("-G{name}={value}")).chain([version]).collect())
}

pub(super) fn library(bench: &Bench) -> Result<PathBuf> {
    let (shell, parameters) = (bench.shell, parameters()?);
    tools::require(shell, "g++", "g++")?;
    let folder = shell.create_dir(bench.work.join("model"))?;
    let _in_use = tools::lock(&folder.join("lock"))?;
    let library = folder.join("librdaq_core.so");
    let sources = bench.rtl.iter().map(PathBuf::as_path).chain([SHIM, PROBES].map(Path::new));
    let version = cmd!(shell, "verilator --version").read()?;
    let sources = files::fingerprint(shell, sources)?;
    let inputs = format!("{version} {VERILATOR} {COMPILER} {parameters:?} {sources}");
    let build = || build(bench, &parameters, &folder.join("obj"), &library);
    files::unless_fresh(shell, &folder.join("built"), &inputs, build)?;
    Ok(library)
}

fn build(bench: &Bench, parameters: &[String], objects: &Path, library: &Path) -> Result<()> {
    let Bench { shell, rtl, .. } = bench;
    eprintln!("Building {}", files::name(library));
    shell.remove_path(objects)?;
    let flags = VERILATOR.split(' ');
    cmd!(shell, "verilator {flags...} {parameters...} -Mdir {objects} {PROBES} {rtl...}")
        .quiet()
        .run()?;

    // As one file, since most of the time would go on reading the same headers.
    let mut generated = shell.read_dir(objects)?;
    generated.retain(|file| files::has_extension(file, "cpp"));
    let names = generated.iter().map(|file| files::name(file)).chain(RUNTIME.map(String::from));
    let (whole, shim) = (objects.join("whole.cc"), objects.join("shim.o"));
    shell.write_file(
        &whole,
        String::from_iter(names.map(|name| format!("#include \"{name}\"\n"))),
    )?;

    let include =
        PathBuf::from(cmd!(shell, "verilator --getenv VERILATOR_ROOT").read()?).join("include");
    let compiler = || {
        let flags = COMPILER.split(' ');
        cmd!(
            shell,
            "g++ {flags...} -isystem {objects} -isystem {include} -isystem {include}/vltstd"
        )
        .quiet()
    };
    let strict = ["-Wall", "-Wextra", "-Werror", "-c", SHIM, "-o"];
    compiler().args(strict).arg(&shim).run().context("the shim does not compile")?;
    let link = ["-shared", "-pthread", "-Wl,--no-undefined", "-o"];
    Ok(compiler().args([&whole, &shim]).args(link).arg(library).run()?)
}
