//! The linters and type checkers of every language in the tree.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{build, tools};

pub(crate) fn run(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    build::link_cuda(shell)?;
    for features in [None, Some("--all-features")] {
        cmd!(shell, "cargo clippy --locked --workspace --all-targets {features...} -- -D warnings")
            .run()?;
    }

    let python = tools::python(shell)?;
    cmd!(shell, "{python}/ruff check").run()?;
    cmd!(shell, "{python}/ruff format --check").run()?;
    cmd!(shell, "{python}/mypy").run()?;
    cmd!(shell, "shellcheck .ci/run checks/on_gpu.sh").run()?;

    let _page = shell.push_dir("app/rdaq-web");
    cmd!(shell, "npm ci --no-audit --no-fund").run()?;
    Ok(cmd!(shell, "npm run check").run()?)
}
