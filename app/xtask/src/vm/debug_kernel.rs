//! What comes from the kernel's source: a kernel with the checkers that Debian's lack, and
//! checkpatch.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::kernel::{self, Architecture, Kernel};
use crate::apt::{self, Apt};
use crate::tools;

const SOURCE: &str = "linux-source-6.12";
const FRAGMENT: &str = "driver/tests/guest/debug.config";
const NEEDED_BY_MODULES: [&str; 7] = [
    ".config",
    "Makefile",
    "Module.symvers",
    "arch/arm64/Makefile",
    "arch/arm64/include",
    "include",
    "scripts",
];

/// Code that never holds a pointer to the driver's memory. KASAN's checks in it would only double
/// the time that it takes to compile and slow the guests down.
const UNCHECKED: [&str; 14] = [
    "block",
    "crypto",
    "drivers/block",
    "drivers/clk",
    "drivers/firmware",
    "drivers/iommu/arm",
    "drivers/of",
    "drivers/tty",
    "fs/ext4",
    "fs/iomap",
    "fs/jbd2",
    "fs/proc",
    "io_uring",
    "net",
];

/// A folder with the kernel as `Image`, and `build` to build modules against.
pub(super) fn build(shell: &Shell) -> Result<PathBuf> {
    let fragment = shell.read_file(FRAGMENT)?;
    let options: Vec<_> = fragment.lines().filter(|line| line.starts_with("CONFIG_")).collect();
    let recipe = format!("{SOURCE}\n{UNCHECKED:?}\n{}\n", options.join("\n"));
    tools::cached(shell, "linux-debug", &recipe, |folder| {
        eprintln!("Building the debug kernel, once; this takes about 15 CPU-minutes");
        let (shell, tree) = (&shell.clone(), folder.join("source"));
        let fragment = shell.current_dir().join(FRAGMENT);
        use_generators(shell)?;
        unpack_source(shell, &tree, &["--exclude=*/drm/amd/include", "--exclude=*/boot/dts/*/*"])?;
        shell.change_dir(&tree);
        let leave_out = "$a KASAN_SANITIZE := n";
        let find = cmd!(shell, "find {UNCHECKED...} -name Makefile -exec sed -i {leave_out}");
        find.args(["{}", "+"]).quiet().run()?;

        let (variables, parallel) = (Architecture::Arm64.make_variables(), kernel::parallel());
        cmd!(shell, "make -s {variables...} KCONFIG_ALLCONFIG={fragment} allnoconfig").run()?;
        let dropped = dropped_options(&options, &shell.read_file(".config")?);
        ensure!(dropped.is_empty(), "Kconfig did not accept {dropped:?} of {FRAGMENT}");
        cmd!(shell, "make -s {parallel} {variables...} Image modules").run()?;

        shell.copy_file("arch/arm64/boot/Image", folder)?;
        let build = shell.create_dir(folder.join("build"))?;
        cmd!(shell, "cp --archive --parents {NEEDED_BY_MODULES...} {build}").quiet().run()?;
        Ok(shell.remove_path(tree)?)
    })
}

/// `checkpatch.pl`, beside its word lists. It is cached apart so that it needs no kernel build.
pub(super) fn checkpatch(shell: &Shell) -> Result<PathBuf> {
    let files = ["checkpatch.pl", "spelling.txt", "const_structs.checkpatch"];
    let folder = tools::cached(shell, "checkpatch", SOURCE, |folder| {
        eprintln!("Fetching checkpatch");
        let members = files.map(|file| format!("{SOURCE}/scripts/{file}"));
        unpack_source(shell, folder, &members.each_ref().map(String::as_str))
    })?;
    Ok(folder.join("scripts/checkpatch.pl"))
}

fn unpack_source(shell: &Shell, tree: &Path, selection: &[&str]) -> Result<()> {
    let apt = Apt::new(shell, &[Kernel::Debug.debian_suite()], "amd64")?;
    let (package, tree) = (shell.create_temp_dir()?, shell.create_dir(tree)?);
    apt.unpack(&[SOURCE], package.path())?;
    let archive = package.path().join(format!("usr/src/{SOURCE}.tar.xz"));
    let unpack = cmd!(shell, "tar -x -f {archive} -C {tree} --strip-components=1");
    Ok(unpack.arg("--use-compress-program=xz -T0").args(selection).quiet().run()?)
}

/// Gives `shell` the code generators that a kernel build calls.
fn use_generators(shell: &Shell) -> Result<()> {
    tools::require(shell, "perl", "perl")?;
    let root = apt::cached(shell, "kernel-generators", "amd64", &["bc", "bison", "flex", "m4"])?;
    shell.set_var("M4", root.join("usr/bin/m4"));
    shell.set_var("BISON_PKGDATADIR", root.join("usr/share/bison"));
    tools::prepend_path(shell, &root.join("usr/bin"))
}

/// Kconfig silently drops an option whose dependencies are not met.
fn dropped_options<'a>(wanted: &[&'a str], config: &str) -> Vec<&'a str> {
    let holds = |option: &str| match option.strip_suffix("=n") {
        Some(name) => !config.lines().any(|line| line.starts_with(&format!("{name}="))),
        None => config.lines().any(|line| line == option),
    };
    wanted.iter().copied().filter(|option| !holds(option)).collect()
}

#[test]
fn an_option_that_kconfig_changed_is_noticed() {
    let config = "CONFIG_A=y\n# CONFIG_B is not set\nCONFIG_C=m\nCONFIG_D=y\n";
    let wanted = ["CONFIG_A=y", "CONFIG_B=y", "CONFIG_B=n", "CONFIG_C=y", "CONFIG_D=n"];
    assert_eq!(dropped_options(&wanted, config), ["CONFIG_B=y", "CONFIG_C=y", "CONFIG_D=n"]);
}
