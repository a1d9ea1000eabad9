//! Packs what a GPU machine runs, so that it needs no Rust.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::build;

pub(crate) fn run(shell: &Shell, out: Option<PathBuf>, recordings: Option<PathBuf>) -> Result<()> {
    let rdaq = build::rdaq(shell, true)?;
    let out = shell.create_dir(
        out.map_or_else(|| build::target_dir(shell).map(|it| it.join("gpu-kit")), Ok)?,
    )?;
    cmd!(shell, "strip {rdaq} -o {out}/rdaq").run()?;
    for (package, test) in [("rdaq-dsp", "gpu"), ("rdaq-engine", "no_allocation")] {
        let options =
            ["test", "--release", "--no-run", "--features=cuda", "-p", package, "--test", test];
        let built = build::executable(shell, &options)?;
        cmd!(shell, "strip {built} -o {out}/test-{test}").run()?;
    }
    let mut folders = vec![(PathBuf::from("checks"), out.clone())];
    folders.extend(recordings.map(|from| (from, out.join("recordings"))));
    for (from, to) in folders {
        let files = shell.read_dir(from)?.into_iter().filter(|path| path.is_file());
        shell.create_dir(&to)?;
        cmd!(shell, "cp --force {files...} {to}").quiet().run()?;
    }
    println!("Copy {} to a machine with a GPU and run on_gpu.sh there.", out.display());
    Ok(())
}
