//! Runs Vivado on a board. `fpga-bitstream/boards/build.tcl` does the work, and judges the timing.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::{build, files, tools};

pub(crate) const BOARDS: &str = "fpga-bitstream/boards";

/// A folder of `BOARDS` with a `board.tcl`.
pub(crate) struct Board {
    pub name: String,
    pub folder: PathBuf,
    script: String,
}

pub(crate) fn run(shell: &Shell, name: &str) -> Result<()> {
    let boards = Board::all(shell)?;
    let board = boards.iter().find(|board| board.name == name).with_context(|| {
        let names: Vec<_> = boards.iter().map(|board| board.name.as_str()).collect();
        format!("there is no board called {name}; choose from {}", names.join(", "))
    })?;
    ensure!(
        tools::is_on_path(shell, "vivado"),
        "Vivado is not on the PATH, and nothing else can build this bitstream. Install AMD Vivado \
         and source its settings64.sh. The part is {}: {}",
        board.setting("part")?,
        board.setting("edition")?
    );

    let out = build::target_dir(shell)?.join("bitstream").join(name);
    shell.remove_path(&out)?;
    let build_id = build_id(shell);
    let _inside = shell.push_dir(shell.create_dir(&out)?);
    let log = out.join("vivado.log");
    board.vivado(shell, &build_id)?.run().with_context(|| format!("see {}", log.display()))?;
    let image = |extension| out.join(format!("{name}.{extension}"));
    ensure!(image("bit").exists(), "Vivado wrote no bitstream: see {}", log.display());
    for image in ["bit", "bin", "mcs"].map(image).iter().filter(|image| image.exists()) {
        println!("{}", image.display());
    }
    Ok(())
}

/// What the BUILD_ID register will read.
fn build_id(shell: &Shell) -> String {
    let git = |arguments: &[&str]| cmd!(shell, "git {arguments...}").ignore_stderr().read().ok();
    let Some(id) = git(&["rev-parse", "HEAD"]).and_then(|it| it.get(..8).map(str::to_owned)) else {
        eprintln!("This is no git checkout, so BUILD_ID will be 0.");
        return "0".repeat(8);
    };
    if git(&["status", "--porcelain", "fpga-bitstream"]).is_some_and(|it| !it.is_empty()) {
        eprintln!("BUILD_ID will be {id}, although fpga-bitstream/ differs from that commit.");
    }
    id
}

/// What the VERSION register will read.
pub(crate) fn version() -> Result<String> {
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|part| part.parse::<u8>().context("VERSION has one byte for each part of a release"));
    Ok(format!("00{:02x}{:02x}{:02x}", major?, minor?, patch?))
}

impl Board {
    pub(crate) fn all(shell: &Shell) -> Result<Vec<Self>> {
        let mut boards = Vec::new();
        for folder in shell.read_dir(BOARDS)? {
            let script = folder.join("board.tcl");
            if script.exists() {
                let name = files::name(&folder);
                boards.push(Self { name, folder, script: shell.read_file(script)? });
            }
        }
        Ok(boards)
    }

    /// The value of a one-line `set` in its `board.tcl`.
    pub(crate) fn setting(&self, name: &str) -> Result<&str> {
        let start = format!("set {name} ");
        let value = self.script.lines().find_map(|line| line.strip_prefix(&start));
        let value = value.with_context(|| format!("{}/board.tcl sets no {name}", self.name))?;
        Ok(value.trim_matches(['{', '}']))
    }

    /// The command that builds it into the shell's folder.
    pub(crate) fn vivado<'a>(&self, shell: &'a Shell, build_id: &str) -> Result<Cmd<'a>> {
        let script = self.folder.with_file_name("build.tcl");
        Ok(vivado(shell, &script).args([self.name.as_str(), &version()?, build_id]))
    }
}

/// Vivado running `script`, whose own arguments can follow.
pub(crate) fn vivado<'a>(shell: &'a Shell, script: &Path) -> Cmd<'a> {
    cmd!(shell, "vivado -mode batch -nojournal -source {script} -tclargs")
}
