//! Puts together the guest that a suite asks for, boots it, and fetches what it left in `/out`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::card::Card;
use super::initramfs::Initramfs;
use super::judge::Verdict;
use super::kernel::{Architecture, Installed, Kernel};
use super::machine::Machine;
use super::modules::{Scope, Tree};
use super::programs;
use super::qemu::Qemu;
use super::suite::Suite;
use super::transcript::Line;
use crate::{files, tools};

/// The images are sparse, so only what is written costs anything.
const DISK_BYTES: u64 = 2 << 30;

/// What every guest of one invocation shares.
#[derive(Clone)]
pub(super) struct Workshop<'a> {
    pub(super) shell: &'a Shell,
    /// Our part of the target folder.
    pub(super) work: PathBuf,
    pub(super) recordings: PathBuf,
    pub(super) variables: &'a [(String, String)],
    pub(super) scope: Scope,
    pub(super) programs: Vec<PathBuf>,
    pub(super) card_program: Option<PathBuf>,
}

/// One suite on one kernel.
pub(super) struct Guest<'a> {
    workshop: &'a Workshop<'a>,
    suite: &'a Suite,
    kernel: Kernel,
    folder: PathBuf,
}

impl Workshop<'_> {
    /// Builds the virtual card if any of `suites` has one.
    pub(super) fn build_card<'s>(
        &mut self,
        suites: impl IntoIterator<Item = &'s Suite>,
    ) -> Result<()> {
        if suites.into_iter().any(|suite| !suite.cards.is_empty()) {
            self.card_program = Some(Card::build(self.shell)?);
        }
        Ok(())
    }
}

impl<'a> Guest<'a> {
    /// Clears the last run's folder and copies the suite's inputs there.
    pub(super) fn new(workshop: &'a Workshop, suite: &'a Suite, kernel: Kernel) -> Result<Self> {
        let folder = workshop.work.join(format!("runs/{}-{kernel}", suite.name));
        let (shell, guest) = (workshop.shell, Self { workshop, suite, kernel, folder });
        shell.remove_path(&guest.folder)?;
        shell.create_dir(guest.outputs())?;
        let inputs = shell.create_dir(guest.inputs())?;
        for input in guest.expand(&suite.inputs) {
            cmd!(shell, "cp -RL --no-preserve=mode {input} {inputs}").quiet().run()?;
        }
        Ok(guest)
    }

    pub(super) fn inputs(&self) -> PathBuf {
        self.folder.join("in")
    }

    pub(super) fn outputs(&self) -> PathBuf {
        self.folder.join("out")
    }

    pub(super) fn log(&self) -> PathBuf {
        self.folder.join("console.log")
    }

    pub(super) fn expand(&self, words: &[String]) -> Vec<String> {
        let expand = |word: &String| {
            word.replace("$RECORDINGS", &self.workshop.recordings.to_string_lossy())
                .replace("$IN", &self.inputs().to_string_lossy())
        };
        words.iter().map(expand).collect()
    }

    pub(super) fn run(&self, show: &mut dyn FnMut(&Line)) -> Result<(Vec<Line>, Verdict)> {
        let shell = self.workshop.shell;
        let (qemu, kernel) = (Qemu::fetch(shell)?, self.kernel.fetch(shell, Architecture::Arm64)?);
        // A socket's path must be short, which the target folder's may not be.
        let (sockets, scratch) = (tempfile::tempdir()?, tempfile::tempdir_in(&self.folder)?);
        let card =
            |(number, words): (_, &Vec<_>)| Card::new(number, &self.expand(words), sockets.path());
        let cards: Vec<_> = self.suite.cards.iter().enumerate().map(card).collect();
        let initramfs = scratch.path().join("initramfs");
        self.pack(&kernel, &cards, &initramfs)?;

        let machine = Machine {
            qemu: &qemu,
            suite: self.suite,
            image: kernel.image(),
            initramfs,
            iommu: self.kernel.has_iommu(),
            disks: self.make_disks(scratch.path())?,
            cards,
            card_program: self.workshop.card_program.clone(),
            sockets: sockets.path(),
        };
        let (transcript, outcome) = machine.boot(&self.log(), show)?;
        let mut verdict = Verdict::of(&transcript);
        verdict.faults.splice(..0, outcome.err().map(|error| format!("{error:#}")));
        if verdict.status.is_some() {
            // A disk that the guest left blank reads as an empty archive.
            let (archive, outputs) = (scratch.path().join("out"), self.outputs());
            cmd!(shell, "tar -x --no-same-owner --touch -f {archive} -C {outputs}")
                .quiet()
                .run()?;
        }
        Ok((transcript, verdict))
    }

    fn pack(&self, kernel: &Installed, cards: &[Card], path: &Path) -> Result<()> {
        let Workshop { shell, work, scope, .. } = self.workshop;
        // Guests share what is built for them.
        static BUILDING: Mutex<()> = Mutex::new(());
        let _building = BUILDING.lock();
        let modules = Tree::new(shell, kernel, &work.join("modules"));
        let modules = modules.build(*scope, &[], |printed| {
            eprint!("{printed}");
            Ok(())
        })?;
        let tests = shell.current_dir().join("driver/tests");
        let mut root = Initramfs::create(path)?;
        root.copy("init", &tests.join("guest/init"))?;
        root.copy("bin/host", &tests.join("guest/host"))?;
        root.copy("lib/helpers.sh", &tests.join("guest/helpers.sh"))?;
        root.copy("bin/busybox", &programs::busybox(shell)?)?;
        root.copy_folder("lib/virtio", &kernel.stock_modules())?;
        root.copy_folder("modules", &modules)?;
        root.copy_folder("suites", &tests.join("suites"))?;
        root.copy_folder("in", &self.inputs())?;
        for program in &self.workshop.programs {
            root.copy(format!("bin/{}", files::name(program)), program)?;
        }
        if self.suite.needs_rdaq {
            root.copy("bin/rdaq", &programs::rdaq(shell)?)?;
        }
        root.write("etc/suite", self.suite.script.as_bytes())?;
        root.write("etc/settings", self.settings(cards)?.as_bytes())?;
        root.finish()
    }

    /// The variables that `init` and the suite get.
    fn settings(&self, cards: &[Card]) -> Result<String> {
        let ours = [
            ("KERNEL", self.kernel.to_string()),
            ("CARDS", cards.iter().map(Card::address).collect::<Vec<_>>().join(" ")),
            ("IOMMU", if self.kernel.has_iommu() { "yes" } else { "no" }.to_owned()),
            ("BOOT_TIME", SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().to_string()),
        ];
        let given = self.workshop.variables.iter().map(|(name, value)| (&**name, value.clone()));
        let export = |(name, value): (&str, String)| {
            Ok(format!("export {name}={}\n", shlex::try_quote(&value)?))
        };
        given.chain(ours).map(export).collect()
    }

    fn make_disks(&self, scratch: &Path) -> Result<Vec<(&'static str, PathBuf)>> {
        let blank = |name| -> Result<_> {
            File::create(scratch.join(name))?.set_len(DISK_BYTES)?;
            Ok((name, scratch.join(name)))
        };
        let mut disks = vec![blank("out")?];
        if self.kernel == Kernel::Debug {
            let (shell, (name, image)) = (&self.workshop.shell.clone(), blank("data")?);
            tools::prepend_path(shell, Path::new("/usr/sbin"))?;
            tools::require(shell, "mke2fs", "e2fsprogs")?;
            // Unless told that the disk is blank, the guest would spend its time zeroing it.
            let format = cmd!(shell, "mke2fs -q -t ext4 -E assume_storage_prezeroed=1 {image}");
            format.quiet().run().context("cannot make the disk for /data")?;
            disks.push((name, image));
        }
        Ok(disks)
    }
}
