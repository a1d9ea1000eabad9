//! Calls cargo and finds what it built, wherever the target folder is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::tools;

/// The last program that `cargo <arguments>` builds.
pub(crate) fn executable(shell: &Shell, arguments: &[&str]) -> Result<PathBuf> {
    let build =
        cmd!(shell, "cargo {arguments...} --locked --message-format=json-render-diagnostics");
    let messages = build.read()?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut built = messages.filter_map(|it| it["executable"].as_str().map(PathBuf::from));
    built.next_back().context("cargo built no program")
}

/// The release build of `rdaq`.
pub(crate) fn rdaq(shell: &Shell, cuda: bool) -> Result<PathBuf> {
    let features: &[&str] = if cuda { &["--features", "cuda"] } else { &[] };
    if cuda {
        link_cuda(shell)?;
    }
    executable(shell, &[&["build", "--release", "--package", "rdaq"], features].concat())
}

/// Lets later builds link the `cuda` feature, with a stub if there is no toolkit.
pub(crate) fn link_cuda(shell: &Shell) -> Result<()> {
    if shell.var_os("CUDA_LIBRARY_PATH").is_none() && !Path::new("/usr/local/cuda/lib64").is_dir() {
        shell.set_var("CUDA_LIBRARY_PATH", tools::cuda_stub(shell)?);
    }
    Ok(())
}

/// What `cargo metadata <arguments>` says.
pub(crate) fn metadata(shell: &Shell, arguments: &[&str]) -> Result<Value> {
    let text = cmd!(shell, "cargo metadata --locked --format-version=1 {arguments...}").read()?;
    Ok(serde_json::from_str(&text)?)
}

pub(crate) fn target_dir(shell: &Shell) -> Result<PathBuf> {
    let metadata = metadata(shell, &["--no-deps"])?;
    metadata["target_directory"].as_str().map(PathBuf::from).context("cargo names no target folder")
}

/// The target triple of this machine.
pub(crate) fn host(shell: &Shell) -> Result<String> {
    Ok(cmd!(shell, "rustc --print host-tuple").read()?)
}
