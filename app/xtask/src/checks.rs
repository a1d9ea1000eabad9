//! Runs the scripts in `checks/`, which judge the release build by other people's software.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{build, tools};

pub(crate) fn recordings(shell: &Shell, folder: &Path) -> Result<()> {
    ensure!(
        folder.join("expected.json").is_file(),
        "not run: {} has no expected.json",
        folder.display()
    );
    let rdaq = build::rdaq(shell, false)?;
    Ok(cmd!(shell, "python3 checks/recordings.py {rdaq} {folder}").run()?)
}

pub(crate) fn clients(shell: &Shell) -> Result<()> {
    let (python, rdaq) = (tools::python(shell)?, build::rdaq(shell, false)?);
    for script in ["against_scipy", "live_run", "sigmf_library"] {
        cmd!(shell, "{python}/python checks/{script}.py {rdaq}").run()?;
    }
    Ok(())
}
