//! The release tarball, and proof that an installed rdaq needs nothing from the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{build, files, notices};

/// Makes the tarball and gives its path.
pub(crate) fn make(shell: &Shell, cuda: bool) -> Result<PathBuf> {
    let (rdaq, flavour) = (build::rdaq(shell, cuda)?, if cuda { "-cuda" } else { "" });
    let name = format!("rdaq-{}-{}{flavour}", env!("CARGO_PKG_VERSION"), build::host(shell)?);
    let scratch = shell.create_temp_dir()?;
    let (scratch, folder) = (scratch.path(), shell.create_dir(scratch.path().join(&name))?);
    cmd!(shell, "strip {rdaq} -o {folder}/rdaq").run()?;
    cmd!(shell, "cp -r README.md LICENSE-APACHE LICENSE-MIT docs examples {folder}").run()?;
    let sources = cmd!(shell, "git ls-files driver python :!driver/tests :!python/tests").read()?;
    let sources = sources.lines();
    cmd!(shell, "cp --parents {sources...} {folder}").run()?;
    shell.write_file(folder.join("THIRD-PARTY.txt"), notices::third_party(shell, cuda)?)?;
    let tarball = shell.create_dir("dist")?.join(format!("{name}.tar.gz"));
    cmd!(shell, "tar --owner=0 --group=0 --sort=name -czf {tarball} -C {scratch} {name}").run()?;
    Ok(tarball)
}

pub(crate) fn try_out(shell: &Shell) -> Result<()> {
    let (tarball, scratch) = (make(shell, false)?, shell.create_temp_dir()?);
    let (checkout, target, scratch) =
        (shell.current_dir(), build::target_dir(shell)?, scratch.path());
    let _away = shell.push_dir(scratch);
    cmd!(shell, "tar -xzf {tarball} --strip-components=1").run()?;
    record_and_analyze(shell, &scratch.join("rdaq"))?;
    let examples = shell.read_dir("examples")?.into_iter();
    for example in examples.filter(|path| files::has_extension(path, "yaml")) {
        cmd!(shell, "./rdaq check {example}").ignore_stdout().run()?;
    }

    let install =
        cmd!(shell, "cargo install --locked --git file://{checkout} rdaq --root installed");
    install.arg(build::profile(shell)).arg("--target-dir").arg(target).run()?;
    record_and_analyze(shell, &scratch.join("installed/bin/rdaq"))
}

fn record_and_analyze(shell: &Shell, rdaq: &Path) -> Result<()> {
    let _elsewhere = shell.push_dir(tempfile::tempdir_in(shell.current_dir())?.keep());
    shell
        .write_file("run.yaml", "source: {kind: model, rate: 1 MS/s}\nrecord: {dir: captures}\n")?;
    cmd!(shell, "{rdaq} demo --duration 0.5s --listen 127.0.0.1:0").run()?;
    let status = cmd!(shell, "{rdaq} run run.yaml --duration 0.5s --listen off --json").read()?;
    let status: Value = serde_json::from_str(&status)?;
    let recording = status["recordings"][0].as_str().unwrap_or_default();
    cmd!(shell, "{rdaq} verify {recording}").run()?;
    cmd!(shell, "{rdaq} analyze {recording} --plot plot.png").run()?;
    ensure!(shell.read_binary_file("plot.png")?.starts_with(b"\x89PNG"), "the plot is not a PNG");
    Ok(())
}
