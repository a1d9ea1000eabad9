//! The guest has no libraries, so every program for it is static.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use elf::ElfBytes;
use elf::abi::{EM_AARCH64, PT_INTERP};
use elf::endian::AnyEndian;
use xshell::{Shell, cmd};

use crate::{apt, build, files, portable};

const C_FLAGS: [&str; 7] =
    ["-static", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-Idriver/include/uapi"];

pub(crate) fn busybox(shell: &Shell) -> Result<PathBuf> {
    Ok(apt::cached(shell, "busybox", "arm64", &["busybox-static:arm64"])?.join("bin/busybox"))
}

/// The dev profile: it optimises the per-sample loops and keeps the debug assertions.
pub(super) fn rdaq(shell: &Shell) -> Result<PathBuf> {
    let shell = &shell.clone();
    portable::use_static_linking(shell)?;
    build::executable(shell, &["build", "--package=rdaq", "--target", portable::AARCH64])
}

/// One program for each C file, and for each folder of C files, in `driver/tests/programs`.
pub(super) fn tests(shell: &Shell, work: &Path) -> Result<Vec<PathBuf>> {
    let (folder, mut programs) = (shell.create_dir(work.join("programs"))?, Vec::new());
    for entry in files::entries(shell, "driver/tests/programs")? {
        let program = folder.join(entry.file_stem().unwrap_or_default());
        let mut sources = if entry.is_dir() { shell.read_dir(entry)? } else { vec![entry] };
        sources.retain(|file| files::has_extension(file, "c"));
        if !sources.is_empty() {
            compile(shell, &sources, &program)?;
            programs.push(program);
        }
    }
    Ok(programs)
}

fn compile(shell: &Shell, sources: &[PathBuf], program: &Path) -> Result<()> {
    let gcc = || cmd!(shell, "aarch64-linux-gnu-gcc {C_FLAGS...} {sources...}").quiet();
    let rules = gcc().arg("-MM").read()?.replace("\\\n", " ");
    let mut read = shlex::split(&rules).context("gcc's list of headers makes no sense")?;
    read.retain(|word| !word.ends_with(':'));
    let inputs = format!("{C_FLAGS:?} {}", files::fingerprint(shell, read)?);
    files::unless_fresh(shell, &program.with_extension("built"), &inputs, || {
        eprintln!("Building {}", files::name(program));
        gcc().arg("-o").arg(program).run().context("a test program does not compile")
    })
}

/// Refuses here what the guest could only call "not found" or a syntax error.
pub(super) fn check_runnable(program: &Path) -> Result<()> {
    let name = program.display();
    let bytes = std::fs::read(program).with_context(|| format!("cannot read {name}"))?;
    let cure = "build it with `aarch64-linux-gnu-gcc -static`";
    let file = ElfBytes::<AnyEndian>::minimal_parse(&bytes).ok();
    let file = file.with_context(|| format!("{name} is not an ELF program; {cure}"))?;
    ensure!(file.ehdr.e_machine == EM_AARCH64, "{name} is not for arm64; {cure}");
    ensure!(file.ehdr.e_entry != 0, "{name} is a library or an object file; {cure}");
    let dynamic = file.segments().into_iter().flatten().any(|it| it.p_type == PT_INTERP);
    ensure!(!dynamic, "{name} is dynamically linked, and the guest has no libraries; {cure}");
    Ok(())
}
