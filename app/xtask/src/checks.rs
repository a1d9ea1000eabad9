//! Runs the scripts in `checks/`, which judge the program by other people's software.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::summary::Summary;
use crate::{apt, build, tools};

pub(crate) fn recordings(shell: &Shell, folder: &Path) -> Result<()> {
    ensure!(
        folder.join("expected.json").is_file(),
        "not run: {} has no expected.json",
        folder.display()
    );
    let rdaq = build::rdaq(shell, false)?;
    let python = tools::python(shell)?;
    cmd!(shell, "{python}/python checks/pulses.py {rdaq} {folder}").run()?;
    cmd!(shell, "{python}/python checks/captures.py {rdaq} --recordings {folder}").run()?;
    Ok(cmd!(shell, "python3 checks/recordings.py {rdaq} {folder}").run()?)
}

pub(crate) fn clients(shell: &Shell, binary: Option<PathBuf>) -> Result<()> {
    let (python, oldest) = (tools::python(shell)?, tools::oldest_python(shell)?);
    let prometheus = apt::cached(shell, "prometheus", "amd64", &["prometheus"])?.join("usr/bin");
    let rdaq = binary.map_or_else(|| build::rdaq(shell, false), Ok)?;

    // Apart from the cached environments, which other checkouts share.
    let scratch = shell.create_temp_dir()?;
    let installed = scratch.path();
    let install = cmd!(shell, "{python}/pip install --quiet --no-deps --no-build-isolation");
    install.arg("--target").arg(installed).arg("./python").run()?;
    shell.set_var("PYTHONPATH", installed);

    let mut summary = Summary::new(true);
    let mut check = |name, command: xshell::Cmd<'_>| summary.check(name, || Ok(command.run()?));
    for script in ["against_scipy", "live_run", "sigmf_library", "client_against_others", "openapi"]
    {
        check(script, cmd!(shell, "{python}/python checks/{script}.py {rdaq}"));
    }
    check("captures", cmd!(shell, "{python}/python checks/captures.py {rdaq}"));
    check("monitoring", cmd!(shell, "{python}/python checks/monitoring.py {rdaq} {prometheus}"));
    check("channels", cmd!(shell, "{python}/python checks/channels.py {rdaq}"));
    let radio = tools::conda(shell, "gnuradio", &["gnuradio-zeromq=3.10"])?.join("bin/python");
    check("GNU Radio", cmd!(shell, "{python}/python checks/channels_gnuradio.py {rdaq} {radio}"));
    for (name, python) in [("the client's tests", &python), ("the same on Python 3.8", &oldest)] {
        check(name, cmd!(shell, "{python}/python -m unittest discover --quiet -s python/tests"));
    }
    check("python_client, on 3.8", cmd!(shell, "{oldest}/python checks/python_client.py {rdaq}"));
    check("python_stages, on 3.8", cmd!(shell, "{oldest}/python checks/python_stages.py {rdaq}"));
    summary.finish()
}
