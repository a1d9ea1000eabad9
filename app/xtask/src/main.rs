//! Every developer task. CI calls the same ones, and each fetches the tools that it needs.

mod build;
mod checks;
mod dist;
mod gpu;
mod kernels;
mod lint;
mod notices;
mod portable;
mod tools;
mod web;

use std::path::{Path, PathBuf};

use clap::Parser;
use xshell::Shell;

/// Developer tasks for rdaq. Downloads are kept in $RDAQ_TOOLS, or ~/.cache/rdaq.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// rustfmt, clippy with and without CUDA, and the linters and type checkers of the scripts
    Lint,
    /// Check everything on the oldest supported Rust and for aarch64; test the arithmetic there
    Portable,
    /// Compile the CUDA kernels for Xavier and Orin with NVRTC 11; needs no GPU
    Kernels,
    /// Analyze recordings made by others and compare with their expected.json
    Recordings {
        /// The folder that holds them
        #[arg(default_value = "../shared/recordings")]
        folder: PathBuf,
    },
    /// Compare with SciPy, and exchange recordings with the Python `sigmf` library
    Clients,
    /// Load the live page in Chromium
    Web,
    /// Build what a GPU machine runs: the program, the CUDA tests and the checks
    Gpu {
        /// Where to put them [default: gpu-kit in the target folder]
        #[arg(long)]
        out: Option<PathBuf>,
        /// Recordings to take along
        #[arg(long)]
        recordings: Option<PathBuf>,
    },
    /// Make a release tarball in dist/
    Dist {
        /// With the CUDA back end; the program then needs NVIDIA's driver to start
        #[arg(long)]
        cuda: bool,
    },
    /// Run the release tarball and a `cargo install` of the last commit, away from the checkout
    Packaging,
}

fn main() -> anyhow::Result<()> {
    let shell = &Shell::new()?;
    let caller = shell.current_dir();
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?);
    match Task::parse() {
        Task::Lint => lint::run(shell),
        Task::Portable => portable::run(shell),
        Task::Kernels => kernels::run(shell),
        Task::Recordings { folder } => checks::recordings(shell, &caller.join(folder)),
        Task::Clients => checks::clients(shell),
        Task::Web => web::run(shell),
        Task::Gpu { out, recordings } => {
            gpu::run(shell, out.map(|it| caller.join(it)), recordings.map(|it| caller.join(it)))
        }
        Task::Dist { cuda } => dist::make(shell, cuda).map(|it| println!("{}", it.display())),
        Task::Packaging => dist::try_out(shell),
    }
}
