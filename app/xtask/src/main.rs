//! Every developer task. CI calls the same ones, and each fetches the tools that it needs.

mod apt;
mod bitstream;
mod build;
mod checks;
mod dist;
mod faults;
mod files;
mod flash;
mod fuzz;
mod gateware;
mod generate;
mod gpu;
mod image;
mod kernels;
mod layer;
mod lint;
mod load;
mod notices;
mod ota;
mod portable;
mod summary;
mod tools;
mod vm;
mod web;

use std::path::{Path, PathBuf};

use clap::Parser;
use xshell::Shell;

/// Developer tasks for rdaq. Downloads are kept in $RDAQ_TOOLS, or ~/.cache/rdaq.
///
/// They check a release build, unless $RDAQ_PROFILE names another Cargo profile.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the Verilog, C, Rust and docs of the registers and ioctls from abi/
    Gen {
        /// Write nothing, and fail if any is out of date
        #[arg(long)]
        check: bool,
    },
    /// rustfmt, clippy with and without CUDA, and the linters and type checkers of the scripts
    Lint,
    /// Test the arithmetic on aarch64 under QEMU, built by the oldest supported Rust
    Portable,
    /// Compile the CUDA kernels for Xavier and Orin with NVRTC 11; needs no GPU
    Kernels,
    /// Analyze recordings made by others and compare with their expected.json
    Recordings {
        /// The folder that holds them
        #[arg(default_value = "../shared/recordings")]
        folder: PathBuf,
    },
    /// Check against SciPy, the `sigmf` library, the Python client, promtool and the OpenAPI document
    Clients {
        /// The program to check [default: a release build]
        #[arg(long)]
        binary: Option<PathBuf>,
    },
    /// Fill, stall, fail, kill and crowd the program, and judge what it stored
    Faults(faults::Options),
    /// Look for inputs that break the parsers, with libFuzzer
    Fuzz(fuzz::Options),
    /// Measure rdaq under a hundred viewers and a large download
    Load(load::Options),
    /// Check and test the driver in QEMU against virtual cards, or run your own program there
    Vm(vm::Options),
    /// Check the Yocto layer with BitBake over a stand-in base, and run its recipes
    Layer(layer::Options),
    /// Boot the appliance in QEMU, update it, break it and cut its power
    Ota(ota::Options),
    /// Load the live page in Chromium
    Web,
    /// Lint, simulate, prove and synthesise the gateware, and run it under the real driver
    Gateware(gateware::Options),
    /// Build a board's bitstream and flash images with Vivado
    Bitstream {
        /// A folder of fpga-bitstream/boards: picoevb or htg-k800
        board: String,
    },
    /// Make the keys that sign the appliance's updates and firmware
    Keys {
        /// A new folder outside the checkout [default: ~/.config/rdaq/keys]
        folder: Option<PathBuf>,
    },
    /// Build the appliance's image and a signed update with Yocto, into dist/
    Image(image::Options),
    /// Write an image to a Jetson in recovery mode
    Flash(flash::Options),
    /// Build what a GPU machine runs: the program, the CUDA tests and the checks
    Gpu(gpu::Options),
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
        Task::Gen { check } => generate::run(shell, check),
        Task::Lint => lint::run(shell),
        Task::Portable => portable::run(shell),
        Task::Kernels => kernels::run(shell),
        Task::Recordings { folder } => checks::recordings(shell, &caller.join(folder)),
        Task::Clients { binary } => checks::clients(shell, binary.map(|it| caller.join(it))),
        Task::Faults(options) => faults::run(shell, &caller, &options),
        Task::Fuzz(options) => fuzz::run(shell, &options),
        Task::Load(options) => load::run(shell, &caller, &options),
        Task::Vm(options) => vm::run(shell, &caller, &options),
        Task::Gateware(options) => gateware::run(shell, &caller, &options),
        Task::Bitstream { board } => bitstream::run(shell, &board),
        Task::Keys { folder } => image::keys::run(shell, folder.map(|it| caller.join(it))),
        Task::Image(options) => image::run(shell, &caller, &options),
        Task::Flash(options) => flash::run(shell, &caller, &options),
        Task::Layer(options) => layer::run(shell, &options),
        Task::Ota(options) => ota::run(shell, &options),
        Task::Web => web::run(shell),
        Task::Gpu(options) => gpu::run(shell, &caller, &options),
        Task::Dist { cuda } => dist::make(shell, cuda).map(|it| println!("{}", it.display())),
        Task::Packaging => dist::try_out(shell),
    }
}
