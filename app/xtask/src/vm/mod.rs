//! Proves the driver without hardware: builds it for every supported kernel, and runs it in an
//! arm64 guest against virtual cards. `driver/tests/README.md` describes the guest.

mod build_checks;
pub(crate) mod card;
mod channel;
pub(crate) mod child;
mod debug_kernel;
mod guest;
pub(crate) mod initramfs;
mod judge;
pub(crate) mod kernel;
mod machine;
pub(crate) mod modules;
mod own_program;
pub(crate) mod programs;
pub(crate) mod qemu;
pub(crate) mod qmp;
mod side_by_side;
mod suite;
mod suite_run;
pub(crate) mod transcript;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use self::guest::Workshop;
use self::kernel::{Architecture, Kernel};
use self::modules::Scope;
use self::suite::Suite;
use crate::summary::Summary;
use crate::{build, files, tools};

/// What `--only` calls the build checks.
const BUILD: &str = "build";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only this suite of driver/tests/suites, or `build` for the build checks; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Also run the longest sweeps, and every order of ending instead of those of three steps
    #[arg(long)]
    exhaustive: bool,
    /// Only fetch and build the kernels, so that this can go on beside other work
    #[arg(long, exclusive = true)]
    prepare: bool,
    /// Run this suite file, wherever it is; repeatable
    #[arg(long, value_name = "FILE")]
    script: Vec<PathBuf>,
    /// Use this kernel [default: what each suite asks for; 6.12 with --run]
    #[arg(long)]
    kernel: Option<Kernel>,
    /// The folder that suites call $RECORDINGS [default: ../shared/recordings]
    #[arg(long, value_name = "DIR")]
    recordings: Option<PathBuf>,
    /// Set a variable in the guest; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// End a guest after this long [default: what each suite asks for, or 300]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Show the console as it runs
    #[arg(long)]
    verbose: bool,
    /// The card for --run; repeatable
    #[arg(long, requires = "run", value_parser = suite::PERSONALITIES)]
    card: Vec<String>,
    /// Load rdaq.ko, run this static arm64 program, and exit with its status
    #[arg(long, value_name = "PROGRAM", requires = "card", conflicts_with_all = ["only", "script"])]
    run: Option<PathBuf>,
    /// The program's arguments
    #[arg(last = true, requires = "run")]
    arguments: Vec<String>,
}

/// Paths in `options` are relative to `caller`.
pub(crate) fn run(shell: &Shell, caller: &Path, options: &Options) -> Result<()> {
    if options.prepare {
        return prepare(shell);
    }
    let recordings = options.recordings.as_ref().map(|it| caller.join(it));
    let mut variables = options.env.clone();
    variables.extend(options.exhaustive.then(|| ("EXHAUSTIVE".to_owned(), "1".to_owned())));
    let (workshop, _in_use) = open_workshop(shell, recordings.as_deref(), &variables)?;
    if let Some(program) = &options.run {
        std::process::exit(own_program::run(workshop, &caller.join(program), options)?.into());
    }

    let suites = options.suites(shell, caller)?;
    let mut summary = Summary::new(shell.var_os("CI").is_some());
    if options.selects(BUILD) {
        check_builds(shell, &workshop.work, options.kernel, &mut summary);
    }
    run_suites(workshop, &suites, options.verbose, &mut summary)?;
    summary.finish()
}

fn prepare(shell: &Shell) -> Result<()> {
    for kernel in Kernel::STOCK {
        kernel.fetch(shell, Architecture::Arm64)?;
        kernel.fetch(shell, Architecture::Amd64)?;
    }
    Kernel::Debug.fetch(shell, Architecture::Arm64).map(drop)
}

/// Runs the suites in another folder, and gives each of their cards further arguments.
pub(crate) fn run_folder(
    shell: &Shell,
    folder: &str,
    card_arguments: &[String],
    recordings: Option<&Path>,
    summary: &mut Summary,
) -> Result<()> {
    let (workshop, _in_use) = open_workshop(shell, recordings, &[])?;
    let paths = suite_files(shell, folder)?;
    let mut suites = paths.iter().map(|path| Suite::load(path)).collect::<Result<Vec<_>>>()?;
    ensure!(!suites.is_empty(), "{folder} has no suites");
    for card in suites.iter_mut().flat_map(|suite| &mut suite.cards) {
        card.extend_from_slice(card_arguments);
    }
    run_suites(workshop, &suites, false, summary)
}

/// Other tasks wait for as long as the file is open.
fn open_workshop<'a>(
    shell: &'a Shell,
    recordings: Option<&Path>,
    variables: &'a [(String, String)],
) -> Result<(Workshop<'a>, File)> {
    tools::require(shell, "setpriv", "util-linux")?;
    let work = shell.create_dir(build::target_dir(shell)?.join("vm"))?;
    let in_use = tools::lock(&work.join("lock"))?;
    let beside_checkout = || shell.current_dir().join("../shared/recordings");
    let workshop = Workshop {
        shell,
        work,
        recordings: recordings.map_or_else(beside_checkout, Path::to_owned),
        variables,
        scope: Scope::Core,
        programs: Vec::new(),
        card_program: None,
    };
    Ok((workshop, in_use))
}

fn suite_files(shell: &Shell, folder: &str) -> Result<Vec<PathBuf>> {
    let mut paths = files::entries(shell, folder)?;
    paths.retain(|path| files::has_extension(path, "sh"));
    Ok(paths)
}

fn run_suites(
    mut workshop: Workshop,
    suites: &[Suite],
    verbose: bool,
    summary: &mut Summary,
) -> Result<()> {
    if !suites.is_empty() {
        Architecture::Arm64.require_compiler(workshop.shell)?;
        workshop.scope = Scope::Tests;
        workshop.programs = programs::tests(workshop.shell, &workshop.work)?;
        workshop.build_card(suites)?;
    }
    side_by_side::run(&workshop, suites, verbose, summary);
    Ok(())
}

fn check_builds(shell: &Shell, work: &Path, only: Option<Kernel>, summary: &mut Summary) {
    for kernel in only.map_or(Kernel::STOCK.to_vec(), |it| vec![it]) {
        for (architecture, name) in
            [(Architecture::Arm64, "arm64"), (Architecture::Amd64, "x86-64")]
        {
            if kernel != Kernel::Debug || architecture == Architecture::Arm64 {
                let compile = || build_checks::compile(shell, work, kernel, architecture);
                summary.check(&format!("W=1 and sparse on {kernel} {name}"), compile);
            }
        }
    }
    // DKMS takes the gcc that built the kernel, and Debian 12's built this one.
    let for_dkms = Kernel::Debian6_1;
    if only.is_none_or(|it| it == for_dkms) {
        summary.check(&format!("DKMS on {for_dkms}"), || build_checks::dkms(shell, work, for_dkms));
    }
    summary.check("checkpatch", || build_checks::style(shell));
}

impl Options {
    fn selects(&self, name: &str) -> bool {
        self.only.iter().any(|it| it == name) || self.only.is_empty() && self.script.is_empty()
    }

    fn suites(&self, shell: &Shell, caller: &Path) -> Result<Vec<Suite>> {
        let name = |path: &PathBuf| files::name(&path.with_extension(""));
        let mut paths = suite_files(shell, "driver/tests/suites")?;
        let known: Vec<_> = [BUILD.to_owned()].into_iter().chain(paths.iter().map(name)).collect();
        for wanted in &self.only {
            ensure!(known.contains(wanted), "`{wanted}` is none of {}", known.join(", "));
        }
        paths.retain(|path| self.selects(&name(path)));
        paths.extend(self.script.iter().map(|path| caller.join(path)));
        let load = |path: &PathBuf| {
            let mut suite = Suite::load(path)?;
            suite.kernels = self.kernel.map_or(suite.kernels, |it| vec![it]);
            self.override_timeout(&mut suite);
            Ok(suite)
        };
        let mut suites = paths.iter().map(load).collect::<Result<Vec<_>>>()?;
        let is_all = self.only.is_empty() && self.script.is_empty();
        for left in suites.extract_if(.., |it| it.is_exhaustive && is_all && !self.exhaustive) {
            println!("not run without --exhaustive: {}", left.name);
        }
        Ok(suites)
    }

    fn override_timeout(&self, suite: &mut Suite) {
        suite.timeout = self.timeout.map_or(suite.timeout, |it| Duration::from_secs(it.into()));
    }
}

fn variable(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write KEY=VALUE")?;
    let well_formed = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(well_formed, "`{name}` cannot name a shell variable");
    Ok((name.to_owned(), value.to_owned()))
}
