//! Debian packages of any suite and architecture, unpacked without touching the machine's own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, TempDir, cmd};

use crate::{files, tools};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// apt with a state of its own, in which nothing is installed. Downloads go when this does.
pub(crate) struct Apt<'a> {
    shell: &'a Shell,
    state: TempDir,
    options: Vec<String>,
}

impl<'a> Apt<'a> {
    /// Knows the packages of `suites` for amd64 and `architecture`; the first suite is preferred.
    pub(crate) fn new(shell: &'a Shell, suites: &[&str], architecture: &str) -> Result<Self> {
        ensure!(cfg!(target_arch = "x86_64"), "this task runs only on x86-64 machines");
        tools::require(shell, "xz", "xz-utils")?;
        ensure!(shell.path_exists(KEYRING), "apt-get install debian-archive-keyring first");
        let (mirror, state) = (mirror(shell)?, shell.create_temp_dir()?);
        for folder in ["lists/partial", "archives/partial", "empty"] {
            shell.create_dir(state.path().join(folder))?;
        }
        let source = |suite| format!("deb [signed-by={KEYRING}] {mirror} {suite} main\n");
        let sources: String = suites.iter().map(source).collect();
        shell.write_file(state.path().join("sources.list"), sources)?;
        shell.write_file(state.path().join("status"), "")?;

        // The machine's own configuration still applies, for its proxies. This file is read last.
        let root = state.path().display();
        let preferred = suites.first().context("no suite")?;
        let configuration = format!(
            r#"Dir::State "{root}"; Dir::State::lists "{root}/lists";
            Dir::State::status "{root}/status"; Dir::Cache "{root}";
            Dir::Cache::archives "{root}/archives";
            Dir::Cache::pkgcache "pkgcache.bin"; Dir::Cache::srcpkgcache "srcpkgcache.bin";
            Dir::Etc::sourcelist "{root}/sources.list"; Dir::Etc::sourceparts "{root}/empty";
            Dir::Etc::preferences "{root}/status"; Dir::Etc::preferencesparts "{root}/empty";
            APT::Sandbox::User "root"; APT::Install-Recommends "false"; Acquire::Retries "3";
            Acquire::Languages "none"; Acquire::GzipIndexes "false";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::IndexTargets::deb::DEP-11;
"#
        );
        shell.write_file(state.path().join("apt.conf"), configuration)?;
        let mut options = vec![
            format!("--config-file={root}/apt.conf"),
            format!("--option=APT::Architectures=amd64,{architecture}"),
        ];
        let shared = &options;
        cmd!(shell, "apt-get {shared...} -qq --error-on=any update").quiet().run()?;
        options.push(format!("--option=APT::Default-Release={preferred}"));
        Ok(Self { shell, state, options })
    }

    /// Makes `architecture` the one of every dependency, programs as well as libraries.
    pub(crate) fn native(mut self, architecture: &str) -> Self {
        self.options.push(format!("--option=APT::Architecture={architecture}"));
        self
    }

    /// The name of the package that `package` depends on and whose name contains `part`.
    pub(crate) fn dependency(&self, package: &str, part: &str) -> Result<String> {
        let options = &self.options;
        let show = cmd!(self.shell, "apt-cache {options...} --no-all-versions show {package}");
        let record = show.read()?;
        let depends = record.lines().find_map(|line| line.strip_prefix("Depends: "));
        let name = depends.unwrap_or_default().split([' ', ',']).find(|it| it.contains(part));
        Ok(name.with_context(|| format!("{package} depends on no *{part}*"))?.to_owned())
    }

    /// Fetches one package's archive.
    pub(crate) fn download(&self, package: &str) -> Result<PathBuf> {
        let options = &self.options;
        let folder = self.shell.create_dir(self.state.path().join("downloads").join(package))?;
        let _there = self.shell.push_dir(&folder);
        cmd!(self.shell, "apt-get {options...} -qq download {package}").quiet().run()?;
        self.shell.read_dir(folder)?.pop().with_context(|| format!("apt fetched no {package}"))
    }

    /// Unpacks just these packages under `root`.
    pub(crate) fn unpack(&self, packages: &[&str], root: &Path) -> Result<()> {
        packages.iter().try_for_each(|package| self.extract(&self.download(package)?, root))
    }

    /// Unpacks `packages` and all that they need, down to libc, under `root`.
    pub(crate) fn unpack_with_dependencies(&self, packages: &[&str], root: &Path) -> Result<()> {
        let options = &self.options;
        let fetch = cmd!(self.shell, "apt-get {options...} -qq --download-only install");
        fetch.args(packages).quiet().run()?;
        let archives = self.shell.read_dir(self.state.path().join("archives"))?;
        let mut archives = archives.iter().filter(|it| files::has_extension(it, "deb"));
        archives.try_for_each(|archive| self.extract(archive, root))
    }

    fn extract(&self, archive: &Path, root: &Path) -> Result<()> {
        self.shell.create_dir(root)?;
        Ok(cmd!(self.shell, "dpkg-deb --extract {archive} {root}").quiet().run()?)
    }
}

/// The cache folder `name` with these packages of Debian 12 unpacked in it.
pub(crate) fn cached(
    shell: &Shell,
    name: &str,
    architecture: &str,
    packages: &[&str],
) -> Result<PathBuf> {
    tools::cached(shell, name, &packages.join(" "), |folder| {
        eprintln!("Fetching {}", packages.join(", "));
        Apt::new(shell, &["bookworm"], architecture)?.unpack(packages, folder)
    })
}

fn mirror(shell: &Shell) -> Result<String> {
    if let Ok(mirror) = shell.var("RDAQ_DEBIAN_MIRROR") {
        return Ok(mirror);
    }
    let format = "$(RELEASE) $(REPO_URI)";
    let list = cmd!(shell, "apt-get indextargets --no-release-info --format {format}");
    let sources = list.read().context("this task needs Debian's apt")?;
    // Other vendors also call a suite "bookworm", but only Debian has its updates.
    let suites = ["bookworm-updates ", "trixie-updates ", "bookworm ", "trixie "];
    let serving = |suite| sources.lines().find_map(|line| line.strip_prefix(suite));
    let mirror = suites.into_iter().find_map(serving).map(str::to_owned);
    mirror.context("apt is set up with no Debian mirror; name one in RDAQ_DEBIAN_MIRROR")
}
