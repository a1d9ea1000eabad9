//! A folder that looks like a box, and the real program running on it.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rdaq_update::{Client, Code, Error, Health, Status, monotonic_ms};
use tempfile::TempDir;

pub(crate) const VARIABLES: &str = "sys/firmware/efi/efivars";
pub(crate) const NVIDIA: &str = "781e084c-a330-417c-b678-38e696380cb9";
const UPDATER: &str = env!("CARGO_BIN_EXE_rdaq-updater");

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The shape of a bundle. The stand-in for SWUpdate takes its manifest from `offered.json`.
pub(crate) fn bundle() -> Vec<u8> {
    let mut bytes = Vec::new();
    for name in ["sw-description", "sw-description.sig", "TRAILER!!!"] {
        write!(bytes, "070701{:088}{:08X}{:08}{name}\0", 0, name.len() + 1, 0).unwrap();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}

pub(crate) fn refusal(result: Result<(), Error>) -> Code {
    match result {
        Err(Error::Refused(refusal)) => refusal.code,
        other => panic!("{other:?}"),
    }
}

pub(crate) struct Bench {
    root: TempDir,
    board: &'static str,
    boots: u32,
    /// The daemon, and perhaps the fleet client.
    services: Vec<Child>,
    pub(crate) client: Client,
}

impl Bench {
    /// Flashed, and not yet switched on.
    pub(crate) fn new(board: &'static str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let client = Client::at(root.path().join("run/rdaq-update"));
        let bench = Self { root, board, boots: 0, services: Vec::new(), client };
        for (partition, label) in [(1, "APP"), (2, "APP_b")] {
            bench.write(&format!("dev/p{partition}"), "");
            bench.write(&format!("sys/emmc/p{partition}/dev"), format!("179:{partition}"));
            bench.link(&format!("dev/disk/by-partlabel/{label}"), &format!("dev/p{partition}"));
            bench.link(&format!("sys/class/block/p{partition}"), &format!("sys/emmc/p{partition}"));
        }
        bench.write(&format!("{VARIABLES}/RootfsStatusSlotA-{NVIDIA}"), [7, 0, 0, 0, 0, 0, 0, 0]);
        bench.write("boot/efi/launcher", "");
        bench.write("active", "A\n");
        bench.write("dump", "Current version: 36.4.0\nnum_slots: 2\n");
        bench.write("offered.json", bench.release("2", "36.4.0"));
        bench.write("data/config/config.yaml", "first");

        // Another process copies it, since a file that one of our threads has open cannot be run.
        let script = in_repository("app/rdaq-updater/tests/daemon/stand-in.sh");
        fs::create_dir_all(bench.at("usr/bin")).unwrap();
        assert!(
            Command::new("cp")
                .arg(script)
                .arg(bench.at("usr/bin/rdaq"))
                .status()
                .unwrap()
                .success()
        );
        for tool in ["nvbootctrl", "swupdate", "systemctl"] {
            bench.link(&format!("usr/bin/{tool}"), "usr/bin/rdaq");
        }
        symlink(UPDATER, bench.at("usr/bin/rdaq-updater")).unwrap();
        // Run as root, the updater becomes the app's user for the config.
        for path in ["", "usr", "usr/bin", "usr/bin/rdaq", "data", "data/config"] {
            fs::set_permissions(bench.at(path), Permissions::from_mode(0o777)).unwrap();
        }
        // Were this folder `noexec`, the search of PATH would go on to the real tools.
        assert!(bench.command(bench.at("usr/bin/rdaq")).status().unwrap().success());
        bench
    }

    pub(crate) fn running() -> Self {
        let mut bench = Self::new("orin");
        bench.reboot();
        bench
    }

    pub(crate) fn at(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap_or_default().trim().to_owned()
    }

    pub(crate) fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let (path, draft) = (self.at(path), self.at("draft"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, contents).unwrap();
        fs::set_permissions(&draft, Permissions::from_mode(0o666)).unwrap();
        fs::rename(draft, path).unwrap();
    }

    pub(crate) fn link(&self, path: &str, target: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        let _ = fs::remove_file(self.at(path));
        symlink(self.at(target), self.at(path)).unwrap();
    }

    pub(crate) fn release(&self, version: &str, firmware: &str) -> String {
        let board = self.board;
        format!(
            r#"{{"format":1,"version":"{version}","board":"{board}","firmware":"{firmware}","gateware":[1]}}"#
        )
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let path = format!("{}:{}", self.at("usr/bin").display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("RDAQ_UPDATER_ROOT", self.root.path());
        command.env("HOOK", in_repository("images/update/hook.sh"));
        command.env("RDAQ_TRIAL_SETTLE_S", "1").stderr(Stdio::null()).stdout(Stdio::null());
        command
    }

    /// Starts the active slot, with none of our units.
    pub(crate) fn reset(&mut self) {
        self.stop();
        let _ = (fs::remove_dir_all(self.at("run")), fs::remove_file(self.at("systemctl")));
        fs::create_dir(self.at("run")).unwrap();
        self.boots += 1;
        self.write("proc/sys/kernel/random/boot_id", self.boots.to_string());
        self.write("current", self.read("active"));
        let number = if self.read("active") == "A" { "1" } else { "2" };
        self.write("usr/lib/rdaq/release.json", self.release(number, "36.4.0"));
        let others = "2 1 179:8 / /boot/efi rw\n3 1 179:9 / /data rw\n";
        self.write("proc/self/mountinfo", format!("1 0 179:{number} / / ro\n{others}"));
    }

    pub(crate) fn reboot(&mut self) {
        self.reset();
        assert!(self.command(UPDATER).arg("boot").status().unwrap().success());
        self.start("serve");
        self.until(|_| true);
    }

    pub(crate) fn start(&mut self, service: &str) {
        self.services.push(self.command(UPDATER).arg(service).spawn().unwrap());
    }

    fn stop(&mut self) {
        for mut service in self.services.drain(..) {
            let _ = (service.kill(), service.wait());
        }
    }

    pub(crate) fn install(&self) -> Result<(), Error> {
        self.client.install(&bundle()[..], bundle().len() as u64, false)
    }

    /// One sign of life from the app.
    pub(crate) fn beat(&self, health: Health) {
        let health = Health { pid: std::process::id(), beat_ms: monotonic_ms(), ..health };
        fs::create_dir_all(self.at("run/rdaq")).unwrap();
        health.write(&self.at("run/rdaq")).unwrap();
    }

    pub(crate) fn until(&self, is_reached: impl Fn(&Status) -> bool) -> Status {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            match self.client.status() {
                Ok(status) if is_reached(&status) => return status,
                other => assert!(Instant::now() < deadline, "{other:?}"),
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop();
    }
}
