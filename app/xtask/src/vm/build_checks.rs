//! Holds the driver to the kernel's standards on every supported version: W=1, sparse, checkpatch.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::debug_kernel;
use super::kernel::{Architecture, Kernel};
use super::modules::{Scope, Tree};
use crate::{apt, files, tools};

/// Fails on anything that the compiler, sparse or modpost says about the product's modules.
pub(super) fn compile(
    shell: &Shell,
    work: &Path,
    kernel: Kernel,
    architecture: Architecture,
) -> Result<()> {
    let kernel = kernel.fetch(shell, architecture)?;
    let sparse = apt::cached(shell, "sparse", "amd64", &["sparse"])?.join("usr/bin/sparse");
    let variables = ["W=1".to_owned(), "C=1".to_owned(), format!("CHECK={}", sparse.display())];
    let tree = Tree::new(shell, &kernel, &work.join("checked"));

    // Neither gcc nor sparse looks at an up-to-date file, so keep objects only after a pass.
    let passed = work.join(format!("checked/{}.passed", kernel.name));
    if !passed.exists() {
        tree.discard()?;
    }
    shell.remove_path(&passed)?;
    tree.build(Scope::Product, &variables, |printed| {
        ensure!(printed.trim().is_empty(), "the build is not silent:\n{printed}");
        Ok(())
    })?;
    Ok(shell.write_file(passed, "")?)
}

/// Fails unless DKMS builds each nv-p2p module. It uses what `compile` made for this kernel.
pub(super) fn dkms(shell: &Shell, work: &Path, kernel: Kernel) -> Result<()> {
    tools::require(shell, "modinfo", "kmod")?;
    let dkms = apt::cached(shell, "dkms", "amd64", &["dkms"])?;
    let kernel = kernel.fetch(shell, Architecture::Amd64)?;
    let (headers, checked) = (kernel.build_tree(), work.join("checked").join(&kernel.name));
    let script = shell.current_dir().join("driver/tests/dkms.sh");
    let inputs = shell.read_file(checked.join("built"))?
        + &files::fingerprint(shell, [script.clone(), shell.current_dir().join("Cargo.toml")])?;
    files::unless_fresh(shell, &checked.join("dkms"), &inputs, || {
        Ok(cmd!(shell, "bash {script} {dkms} {headers} {checked}/modules").quiet().run()?)
    })
}

/// Fails on any finding of checkpatch in any C file, the tests' included.
pub(super) fn style(shell: &Shell) -> Result<()> {
    tools::require(shell, "perl", "perl")?;
    let checkpatch = debug_kernel::checkpatch(shell)?;
    let mut sources = files::under(&shell.current_dir().join("driver"))?;
    sources.retain(|file| files::has_extension(file, "c") || files::has_extension(file, "h"));
    ensure!(!sources.is_empty(), "driver/ has no C files");
    let sources = sources.iter().map(|file| Path::new("driver").join(file));
    let options = ["--no-tree", "--strict", "--terse", "--show-types", "--no-summary", "-f"];
    // That rule is for code inside one kernel's tree, and ours is built for many.
    let exempt = "--ignore=LINUX_VERSION_CODE";
    let check = cmd!(shell, "perl {checkpatch} {exempt} {options...} {sources...}");
    let output = check.ignore_status().output()?;
    let findings = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success() && findings.is_empty(), "checkpatch says:\n{findings}");
    Ok(())
}
