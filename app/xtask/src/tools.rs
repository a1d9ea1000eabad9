//! Tools that tasks fetch for themselves, into a cache outside the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// The folder `name` in the cache, made by `install` unless it was already made from `recipe`.
fn cached(
    shell: &Shell,
    name: &str,
    recipe: &str,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let home = || shell.var_os("HOME").map(|home| Path::new(&home).join(".cache/rdaq"));
    let cache = shell.var_os("RDAQ_TOOLS").map(PathBuf::from).or_else(home);
    let folder = cache.context("set RDAQ_TOOLS to a folder for downloads")?.join(name);
    let stamp = folder.join(".recipe");
    if shell.read_file(&stamp).ok().as_deref() != Some(recipe) {
        shell.remove_path(&folder)?;
        install(&folder)?;
        shell.write_file(stamp, recipe)?;
    }
    Ok(folder)
}

/// The `bin` folder of a virtual environment with `checks/requirements.txt` in it.
pub(crate) fn python(shell: &Shell) -> Result<PathBuf> {
    let folder = cached(shell, "python", &shell.read_file("checks/requirements.txt")?, |folder| {
        cmd!(shell, "python3 -m venv {folder}").run()?;
        Ok(cmd!(shell, "{folder}/bin/pip install --quiet -r checks/requirements.txt").run()?)
    })?;
    Ok(folder.join("bin"))
}

/// An environment with these conda-forge packages.
pub(crate) fn conda(shell: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    cached(shell, name, &packages.join(" "), |folder| {
        cmd!(shell, "micromamba create --yes --quiet -p {folder} -c conda-forge {packages...}")
            .run()
            .context("this task needs micromamba on the PATH")
    })
}

/// A folder for `CUDA_LIBRARY_PATH` with the stub of libcuda, which is enough to link.
pub(crate) fn cuda_stub(shell: &Shell) -> Result<PathBuf> {
    let folder = conda(shell, "cuda-stub", &["cuda-driver-dev_linux-64=12.6"])?;
    let stub = folder.join("targets/x86_64-linux/lib/stubs/libcuda.so");
    if !folder.join("lib64/libcuda.so").exists() {
        shell.copy_file(stub, shell.create_dir(folder.join("lib64"))?)?;
    }
    Ok(folder)
}
