//! The example kernels, and what an owner is told about each mistake in a file.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rdaq_core::{KernelSettings, Rate, SampleFormat, SourceKind, StreamInfo};
use rdaq_kernel::Program;

use super::Jetson;

type Parameters<'a> = &'a [(&'a str, &'a [f64])];

const SMALL: &str = "#include <rdaq/v1.cuh>
RDAQ_NUMBER(int, count);
RDAQ_LIST(short, taps, -3);
struct Small : rdaq::Kernel {
    // more
    static __device__ void process(const rdaq::Block& block, Output* out, State&) {
        for (int n : rdaq::each(block.frames)) out[n] = count * taps[n % taps.size()];
    }
};
RDAQ_KERNEL(Small);
";
const COUNT: (&str, &[f64]) = ("count", &[2.0]);

/// A piece of `SMALL` and what takes its place; the parameters; and what the owner must be told.
const MISTAKES: &[([&str; 2], Parameters, &str)] = &[
    (["count *", "cuont *"], &[COUNT], "k.cu:7: error: identifier \"cuont\" is undefined"),
    (["", ""], &[], "k.cu:2: error: the config must give the parameter count"),
    (
        ["", ""],
        &[("count", &[2.5])],
        "k.cu:2: error: the parameter count does not fit the type int",
    ),
    (["", ""], &[("count", &[1.0, 2.0])], "k.cu:2: error: the parameter count must be one number"),
    (["", ""], &[COUNT, ("taps", &[-32768.0, 32768.0])], "k.cu:3: error: the parameter taps does"),
    (
        ["", ""],
        &[COUNT, ("tap", &[1.0])],
        "k.cu:10: error: the config gives the parameter tap, which",
    ),
    (["// more", "using Output = bool;"], &[COUNT], "k.cu:10: error: Output must be"),
    (["// more", "static constexpr int overlap = 1048577;"], &[COUNT], "overlap must be 0 to"),
    (["// more", "static constexpr int width = 2;"], &[COUNT], "no more than step"),
    (["// more", "struct State { char a[268435457]; };"], &[COUNT], "no larger than 256 MiB"),
    (["// more", "#include <cmath>"], &[COUNT], "k.cu:5: error: "),
    (["// more", "#include \"Cargo.toml\""], &[COUNT], "; include only <rdaq/v1.cuh>"),
    (["RDAQ_KERNEL(Small);", ""], &[COUNT], "k.cu names no kernel"),
    (["};\n", ""], &[COUNT], "k.cu:9: error: "),
    (
        ["for (", "volatile __shared__ float big[20000]; big[block.pass] = 1; for ("],
        &[COUNT],
        "k.cu: error: it takes 80000 bytes of shared memory",
    ),
];

pub(super) fn compile(jetson: &Jetson) -> Result<()> {
    let examples = Path::new("examples/kernels");
    let (matched, trapezoid) = (examples.join("matched_filter.cu"), examples.join("trapezoid.cu"));
    let longest: Vec<_> = (0..16384).map(|it| f64::from(it).sin()).collect();
    let shaping: Parameters = &[("rise", &[64.0]), ("flat", &[32.0]), ("decay", &[100.0])];
    let uses: [(&Path, &str, Parameters); 4] = [
        (&matched, "ci12_msb", &[("pulse", &[1.0, -1.0]), ("pulse_q", &[0.5, 1e-30])]),
        (&matched, "rf64_be", &[("pulse", &longest)]),
        (&trapezoid, "ri16_le", shaping),
        (&trapezoid, "ru8", shaping),
    ];
    for (file, datatype, parameters) in uses {
        let Program { warnings, .. } = build(jetson, file, datatype, parameters)?;
        ensure!(warnings.is_empty(), "{warnings:?}");
    }

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("k.cu");
    let manual = std::fs::read_to_string("docs/kernels.md")?;
    let first_example = manual.split("```").nth(1).unwrap_or_default().trim_start_matches("cuda");
    std::fs::write(&file, first_example)?;
    build(jetson, &file, "cu8", &[("window", &[500.0])])?;

    // As an old editor on Windows saves it, with a micro sign in Latin-1.
    let try_out = |text: &str, parameters| {
        let text = text.replacen('\n', " // \u{b5}s\n", 1).replace('\n', "\r\n");
        std::fs::write(&file, text.chars().map(|it| it as u8).collect::<Vec<_>>())?;
        build(jetson, &file, "ci16_le", parameters)
    };
    let Program { warnings, .. } = try_out(&SMALL.replace("for (", "int idle; for ("), &[COUNT])?;
    ensure!(matches!(&*warnings, [it] if it.contains("k.cu:7: warning: ")), "{warnings:?}");
    for ([piece, instead], parameters, expected) in MISTAKES {
        let said = try_out(&SMALL.replacen(piece, instead, 1), parameters).err();
        match said.map(|error| error.to_string()) {
            Some(said) if said.contains(expected) => {}
            said => bail!("expected `{expected}`, but rdaq said {said:?}"),
        }
    }
    Ok(())
}

fn build(jetson: &Jetson, file: &Path, datatype: &str, given: Parameters) -> Result<Program> {
    let parameters = given.iter().map(|it| (it.0.to_owned(), it.1.to_vec())).collect();
    let settings =
        KernelSettings { name: "k".into(), file: file.into(), parameters, record: false };
    let (format, rate) = (SampleFormat::single(datatype.parse()?), Rate::whole(250_000_000));
    let info =
        StreamInfo { kind: SourceKind::Model, modelled: true, format, rate, center_hz: None };
    let program = rdaq_kernel::compile(&settings, &info, jetson.nvrtc, jetson.gpu.architecture)?;
    jetson.compiled.set(jetson.compiled.get() + 1);
    Ok(program)
}
