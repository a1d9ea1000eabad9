//! Yocto builds rdaq for aarch64 with the oldest Rust that we support, so check with that.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{build, tools};

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");
const AARCH64: &str = "aarch64-unknown-linux-gnu";

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let (rust, library) =
        (format!("rust={OLDEST_RUST}"), format!("rust-std-{AARCH64}={OLDEST_RUST}"));
    let toolchain = tools::conda(shell, "oldest-rust", &[&rust, &library])?.join("bin");
    build::link_cuda(shell)?;
    shell.set_var("CARGO_TARGET_DIR", build::target_dir(shell)?.join("oldest-rust"));
    shell.set_var("RUSTC", toolchain.join("rustc"));
    // conda's rustc would otherwise look for conda's own C compiler.
    shell.set_var("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc");
    cmd!(shell, "{toolchain}/rustc --version").run()?;
    let variants: [&[&str]; 3] = [
        &["--all-targets"],
        &["--all-targets", "--all-features"],
        &["--all-features", "--target", AARCH64],
    ];
    for variant in variants {
        cmd!(shell, "{toolchain}/cargo check --locked --workspace {variant...}").run()?;
    }

    // The arithmetic has code of its own for NEON, so run that too.
    let emulator = "qemu-aarch64-static -L /usr/aarch64-linux-gnu";
    shell.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    shell.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", emulator);
    let packages = ["--package=rdaq-core", "--package=rdaq-dsp", "--package=rdaq-model"];
    Ok(cmd!(shell, "{toolchain}/cargo test --locked --tests --target {AARCH64} {packages...}")
        .run()?)
}
