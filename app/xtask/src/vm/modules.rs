//! Runs kbuild on a copy of `driver/`, since it writes beside the sources.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::kernel::{self, Installed};
use crate::files;

const STAND_INS: &str = "tests/stand-ins";
/// Each stand-in for a module of NVIDIA's, and the variable that builds our module for it.
const NV_P2P: [(&str, &str); 2] = [("tegra", "RDAQ_P2P_TEGRA"), ("desktop", "RDAQ_P2P_DESKTOP")];

/// Which modules to build. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    /// `rdaq.ko`.
    Core,
    /// The nv-p2p modules, and the stand-ins that they link to.
    Product,
    /// Every other test module.
    Tests,
}

/// A copy of the driver for one kernel.
pub(crate) struct Tree<'a> {
    shell: &'a Shell,
    kernel: &'a Installed,
    folder: PathBuf,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(shell: &'a Shell, kernel: &'a Installed, parent: &Path) -> Self {
        Self { shell, kernel, folder: parent.join(&kernel.name) }
    }

    /// Builds what has changed, and gives the folder of the `.ko` files. The product's passes get
    /// `variables`, and `judge` gets what those printed.
    pub(crate) fn build(
        &self,
        scope: Scope,
        variables: &[String],
        judge: impl FnOnce(&str) -> Result<()>,
    ) -> Result<PathBuf> {
        let (shell, driver) = (self.shell, self.shell.current_dir().join("driver"));
        let mut sources = files::under(&driver)?;
        sources.retain(|file| may_affect_modules(file));
        // kbuild notices changed files, but neither removed ones nor another kernel.
        let layout = format!("{} {sources:?}", self.kernel.identity()?);
        files::unless_fresh(shell, &self.folder.join("layout"), &layout, || self.discard())?;

        let contents = files::fingerprint(shell, sources.iter().map(|file| driver.join(file)))?;
        let inputs = format!("{contents} {scope:?} {variables:?}");
        files::unless_fresh(shell, &self.folder.join("built"), &inputs, || {
            eprintln!("Building modules for {}", self.kernel.name);
            for file in &sources {
                let (text, copy) = (shell.read_binary_file(driver.join(file))?, self.copy(file));
                if shell.read_binary_file(&copy).ok().as_ref() != Some(&text) {
                    shell.write_file(copy, text)?;
                }
            }
            shell.remove_path(self.products())?;
            shell.create_dir(self.products())?;
            judge(&self.run_passes(scope, variables)?)
        })?;
        Ok(self.products())
    }

    /// Makes the next build start afresh.
    pub(super) fn discard(&self) -> Result<()> {
        Ok(self.shell.remove_path(&self.folder)?)
    }

    /// All passes share one folder, so `rdaq.ko`'s objects are compiled once.
    fn run_passes(&self, scope: Scope, variables: &[String]) -> Result<String> {
        let driver = self.folder.join("driver");
        let mut printed = self.kbuild(&driver, variables, Some("rdaq.ko"))?;
        if scope == Scope::Core {
            return Ok(printed);
        }
        for stand_in in files::entries(self.shell, driver.join(STAND_INS))? {
            let variant = NV_P2P.iter().find(|(name, _)| stand_in.ends_with(name));
            if stand_in.join("Kbuild").exists() && (variant.is_some() || scope == Scope::Tests) {
                self.kbuild(&stand_in, &[], None)?;
                // The stand-ins export the same names, so no pass may see both.
                if let Some((name, variable)) = variant {
                    let stand_in = stand_in.display();
                    let selection = [
                        format!("{variable}={stand_in}/include"),
                        format!("KBUILD_EXTRA_SYMBOLS={stand_in}/Module.symvers"),
                    ];
                    let (variables, module) =
                        ([variables, &selection].concat(), format!("rdaq-p2p-{name}.ko"));
                    printed += &self.kbuild(&driver, &variables, Some(&module))?;
                }
            }
        }
        Ok(printed)
    }

    /// One pass. Keeps the modules that it made, and gives what it printed.
    fn kbuild(
        &self,
        folder: &Path,
        variables: &[String],
        expected: Option<&str>,
    ) -> Result<String> {
        let (shell, tree, parallel) = (self.shell, self.kernel.build_tree(), kernel::parallel());
        let make = cmd!(shell, "make -s {parallel} -C {tree} M={folder} {variables...} modules")
            .args(self.kernel.architecture.make_variables())
            // BTF would need pahole and the kernel's own image.
            .arg("CONFIG_DEBUG_INFO_BTF_MODULES=");
        let output = make.ignore_status().output()?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            .replace(&format!("{}/", self.folder.display()), "");
        ensure!(output.status.success(), "kbuild failed for {}:\n{printed}", self.kernel.name);
        for listed in shell.read_file(folder.join("modules.order"))?.lines() {
            shell.copy_file(folder.join(listed).with_extension("ko"), self.products())?;
        }
        if let Some(module) = expected {
            ensure!(self.products().join(module).exists(), "driver/Kbuild made no {module}");
        }
        Ok(printed)
    }

    fn copy(&self, file: &Path) -> PathBuf {
        self.folder.join("driver").join(file)
    }

    fn products(&self) -> PathBuf {
        self.folder.join("modules")
    }
}

/// Lets a change to a suite or a test program skip kbuild.
fn may_affect_modules(file: &Path) -> bool {
    !file.starts_with("tests") || file.starts_with(STAND_INS) || files::has_extension(file, "h")
}
