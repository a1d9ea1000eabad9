//! The scenarios. Each runs on a box that is freshly flashed, or that those before it have used.

mod booting;
mod fleet;
mod going_back;
mod power_cuts;
mod updating;

use anyhow::Result;
use serde_json::Value;

use super::appliance::Appliance;
use super::releases::Release::{self, *};

pub(super) struct Scenario {
    pub(super) name: &'static str,
    pub(super) run: Run,
    /// The releases that it installs.
    pub(super) needs: &'static [Release],
    pub(super) is_exhaustive: bool,
}

/// The chains run side by side. Within one, the releases that stay only get newer.
pub(super) const CHAINS: [&[Scenario]; 2] = [
    &[
        always("boot", booting::first_boot, &[]),
        always("refusals", updating::refusals, &[]),
        always("cut-while-writing", power_cuts::while_writing, &[Good]),
        always("upload", updating::upload, &[Good]),
        always("cut-after-switch", power_cuts::after_the_switch, &[Better]),
        always("no-card", updating::without_a_card, &[Better]),
        exhaustive("reboots", booting::many_reboots, &[]),
        exhaustive("watchdog", booting::watchdog, &[]),
        exhaustive("hawkbit", fleet::hawkbit, &[Better]),
        exhaustive("capsule", updating::capsule, &[Capsule]),
    ],
    &[
        always("no-nvme", booting::without_nvme, &[]),
        always("crash", going_back::crash, &[Crashing]),
        always("hang", going_back::hang, &[Hanging]),
        always("cut-every-boot", power_cuts::at_every_boot, &[Crashing]),
        exhaustive("card-lost", going_back::card_lost, &[Cardless]),
        exhaustive("unmountable", going_back::unmountable, &[Unmountable, Good]),
        exhaustive("no-updater", going_back::no_updater, &[Helpless]),
    ],
];

type Run = fn(&mut Appliance) -> Result<()>;

const fn always(name: &'static str, run: Run, needs: &'static [Release]) -> Scenario {
    Scenario { name, run, needs, is_exhaustive: false }
}

const fn exhaustive(name: &'static str, run: Run, needs: &'static [Release]) -> Scenario {
    Scenario { name, run, needs, is_exhaustive: true }
}

/// Where a box stood before an update.
struct Before {
    slot: usize,
    spare: usize,
    version: Value,
    bytes: Vec<u8>,
}

impl Before {
    fn take(it: &mut Appliance) -> Result<Self> {
        let status = it.update("the updater to be idle", |status| status["phase"] == "idle")?;
        let (slot, version) = (it.slot()?, status["version"].clone());
        Ok(Self { slot, spare: 1 - slot, version, bytes: it.board.disks.slot(slot)? })
    }

    fn slot_is_untouched(&self, it: &mut Appliance) -> Result<()> {
        let is_same = it.board.disks.slot(self.slot)? == self.bytes;
        it.check("the slot that ran has every byte that it had", is_same, self.slot)
    }

    /// The box has just started, and must be trying `release` from the other slot.
    fn is_on_trial(&self, it: &mut Appliance, release: Release) -> Result<()> {
        it.board.connect()?;
        let slot = it.slot()?;
        it.check("the other slot has booted", slot == self.spare, slot)?;
        let status = it.update("the trial", |status| status["phase"] == "on_trial")?;
        it.check("the new release runs", status["version"] == it.version_of(release), status)
    }

    /// The health check keeps `release`, with nobody's help.
    fn is_confirmed(&self, it: &mut Appliance, release: Release) -> Result<()> {
        it.update("the end of the trial", |status| status["phase"] == "idle")?;
        it.serving()?;
        let status = it.call("GET", "update", &[])?;
        let (last, version) = (&status["last"], it.version_of(release));
        let is_reported = last["result"] == "installed" && last["to"] == version;
        it.check("the update is reported as installed", is_reported, &status)?;
        let slot = &status["slots"][self.spare];
        it.check("the new slot is good", slot["running"] == true && slot["good"] == true, slot)?;
        let holds = it.board.disks.holds(self.spare, &it.board.parts.releases.image(release))?;
        it.check("the new slot has every byte of the image", holds, self.spare)?;
        is_verified(it, self.spare)?;
        self.slot_is_untouched(it)?;
        it.data_is_intact()
    }

    /// The box has just started, and must be as it was and say why. Gives that sentence.
    fn is_back(&self, it: &mut Appliance, result: &str, code: &str) -> Result<String> {
        it.board.connect()?;
        let slot = it.slot()?;
        it.check("the old slot runs", slot == self.slot, slot)?;
        it.update("the updater to be idle", |status| status["phase"] == "idle")?;
        let page = it.acquiring()?;
        let is_shown = page["alerts"].to_string().contains(&format!("update_{result}"));
        it.check("the page has an alert for it", is_shown, &page["alerts"])?;
        let status = &page["update"];
        it.check("the old release runs", status["version"] == self.version, status)?;
        let last = &status["last"];
        let is_reported = last["result"] == result && last["code"] == code;
        it.check(&format!("the outcome is {result}: {code}"), is_reported, last)?;
        let is_barred = status["can_roll_back"] == false;
        it.check("the spoilt slot is no place to go back to", is_barred, status)?;
        is_verified(it, self.slot)?;
        self.slot_is_untouched(it)?;
        it.data_is_intact()?;
        Ok(last["message"].as_str().unwrap_or_default().to_owned())
    }
}

/// The firmware has been told that this boot was good, and will start the same slot next.
fn is_verified(it: &mut Appliance, slot: usize) -> Result<()> {
    let line = format!("slot: {slot}, retry_count: 3, status: normal");
    let dump = it.board.wait("the boot to be verified", |board| {
        let dump = board.run("nvbootctrl -t rootfs dump-slots-info | tr -s ' '")?;
        Ok(dump.contains(&line).then_some(dump))
    })?;
    let active = format!("Active rootfs slot: {}", ["A", "B"][slot]);
    it.check("the firmware keeps to this slot", dump.contains(&active), dump)
}
