//! What needs attention, in plain words and with its cure. Each alert follows from the status
//! alone, so it goes when its cause does.

use rdaq_core::units::{bytes, seconds};
use rdaq_core::{GapCause, SourceKind, Timestamp};
use rdaq_engine::{Loss, PoolStatus, State, Status};
use rdaq_host::Temperature;
use rdaq_web::documents::Severity::{Alarm, Warning};
use rdaq_web::documents::{Alert, InstrumentStatus, Severity};

use super::filling::Filling;
use crate::console::grouped;
use crate::restart;

/// How the alarm for a failed start begins.
pub(super) const NO_START: &str = "acquisition could not start: ";

/// Loss is an alarm for this long, and then a warning until the run ends.
const FRESH_LOSS_S: f64 = 60.0;
const DISK_ALARM_S: f64 = 60.0;
const DISK_WARNING_S: f64 = 600.0;
/// The source's quarter is always free, and the recorder's half full leaves half.
const LOW_POOL: f64 = 0.5;
const BUSY_LINK: f64 = 0.9;
const HOT_WITHIN_CELSIUS: f64 = 5.0;
const LATE_START_S: f64 = 2.0;

pub(super) fn alert(id: &'static str, severity: Severity, message: &str, cure: &str) -> Alert {
    Alert { id, severity, message: sentence(message), cure: sentence(cure) }
}

fn sentence(words: &str) -> String {
    let words = words.trim_end_matches('.');
    let (first, rest) = words.split_at_checked(1).unwrap_or(("", words));
    format!("{}{rest}.", first.to_uppercase())
}

/// `archive` has the alarms of the event log and the history. `is_stuck` says that the acquisition
/// thread has fallen silent, and `retries` that a start which failed is repeated.
pub(super) fn of(
    status: &InstrumentStatus,
    archive: &[String],
    filling: Filling,
    is_stuck: bool,
    retries: bool,
) -> Vec<Alert> {
    let accounts = &status.accounts;
    let alarms = accounts.alarms.iter();
    let mut alerts: Vec<_> = alarms.map(|it| from_alarm(it, accounts, archive, retries)).collect();
    alerts.extend(from_system(&std::env::var("RDAQ_ALARMS").unwrap_or_default()));
    if is_stuck {
        let cure = "restart rdaq, and send a support bundle if it happens again";
        alerts.push(alert("stuck", Alarm, "acquisition has stopped answering", cure));
    }
    alerts.extend(losses(accounts, Timestamp::now()));
    alerts.extend(levels(accounts));
    if accounts.state == State::Running {
        let ceiling = status.card.as_ref().and_then(|card| card.ceiling_bytes_per_s);
        alerts.extend(waiting(accounts));
        alerts.extend(status.disk.as_ref().and_then(|it| disk(it.free_bytes, filling)));
        // A file fills the pool on purpose.
        alerts.extend(pool(accounts.pool).filter(|_| accounts.source != SourceKind::Replay));
        alerts.extend(ceiling.and_then(|ceiling| link(accounts.stream_bytes_per_s / ceiling)));
    }
    alerts.extend(status.host.temperatures.iter().filter_map(heat));
    alerts.extend(status.update.as_ref().and_then(super::update::alert_for));
    alerts.sort_by_key(|alert| alert.severity != Alarm);
    alerts
}

/// An error's last clause is its cure, where it has one.
fn from_alarm(alarm: &str, accounts: &Status, archive: &[String], retries: bool) -> Alert {
    let captures = accounts.stages.captures.iter().flat_map(|it| &it.alarm);
    let channels = accounts.stages.channels_out.iter().flat_map(|it| &it.alarm);
    let is_storage = captures.chain(channels).chain(archive).any(|it| it == alarm);
    let is_out = accounts.outages.last().is_some_and(|outage| !outage.resumed);
    let (id, usual_cure) = if accounts.recorder.alarm.as_deref() == Some(alarm) {
        ("recorder", "check the drive, then start recording again")
    } else if alarm.starts_with(NO_START) && retries {
        ("start", "see what the doctor says. Acquisition starts by itself when it can")
    } else if alarm.starts_with(NO_START) {
        ("start", "see what the doctor says, then start again")
    } else if alarm.starts_with(super::kernels::ALARM) {
        ("kernel", "check the drive, then stop and start acquisition")
    } else if alarm.starts_with(crate::panics::ALARM) {
        ("fault", "restart rdaq")
    } else if alarm.starts_with("stage `") {
        ("stage", "see the log, mend or remove that stage, then start again")
    } else if is_storage || accounts.state == State::Running {
        ("storage", "check the drive and its free space")
    } else if is_out {
        ("source", "check the card's power, slot and clock; acquisition resumes when it is back")
    } else {
        ("fault", "start again, and send a support bundle if it happens again")
    };
    let (message, cure) = alarm.rsplit_once("; ").unwrap_or((alarm, usual_cure));
    alert(id, Alarm, message, cure)
}

/// What whoever started rdaq found wrong with the machine, one a line.
fn from_system(lines: &str) -> impl Iterator<Item = Alert> {
    lines.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
        let (message, cure) =
            line.rsplit_once("; ").unwrap_or((line, "mend it, then restart rdaq"));
        alert("system", Alarm, message, cure)
    })
}

fn losses(accounts: &Status, now: Timestamp) -> impl Iterator<Item = Alert> {
    accounts.losses.iter().map(move |&Loss { cause, samples, last_at }| {
        let (id, what, cure) = match (cause, accounts.source) {
            (GapCause::Card, SourceKind::Replay) => (
                "loss_source",
                "never came from the file",
                "if the recording has no gaps there, lower the rate or set source.paced to false",
            ),
            (GapCause::Card, _) if is_only_a_restart(accounts, samples) => (
                "loss_source",
                "were missed while rdaq restarted",
                "mend the kernel that failed, or leave it disabled",
            ),
            (GapCause::Card, _) => (
                "loss_source",
                "never came from the source",
                "raise pool.size, lower the rate, or find what held this machine or its card up",
            ),
            (GapCause::Processing, _) => (
                "loss_processing",
                "were left out of the spectra",
                "lower the overlap or the rate, or process on a GPU; recordings are not affected",
            ),
            (GapCause::Recorder, _) => (
                "loss_recorder",
                "could not be recorded",
                "use a faster disk, raise pool.size, or lower the rate",
            ),
            (GapCause::Stage, _) => (
                "loss_stage",
                "were missed by triggers, pulses, channels or a kernel",
                "see which stage is over its budget, and lighten it or lower the rate",
            ),
        };
        let is_fresh = now.duration_since(last_at).as_secs_f64() < FRESH_LOSS_S;
        let severity = if is_fresh && accounts.state != State::Stopped { Alarm } else { Warning };
        alert(id, severity, &format!("{} samples {what}", grouped(samples)), cure)
    })
}

fn is_only_a_restart(accounts: &Status, lost_at_source: u64) -> bool {
    accounts.outages.first().is_some_and(|outage| {
        outage.cause.starts_with(restart::REASON) && outage.estimated_samples == lost_at_source
    })
}

fn levels(accounts: &Status) -> impl Iterator<Item = Alert> {
    accounts.levels.iter().enumerate().flat_map(|(channel, levels)| {
        let said = |id, count, what: &str, cure| {
            let message = format!("channel {channel} has had {} {what}", grouped(count));
            (count > 0).then(|| alert(id, Warning, &message, cure))
        };
        let gain = "lower the gain before the converter, then reset the spectrum";
        let format = "check source.format, then reset the spectrum";
        let clipping = said("clipping", levels.clipped, "samples at full scale", gain);
        clipping.into_iter().chain(said(
            "invalid",
            levels.invalid,
            "values that are no numbers",
            format,
        ))
    })
}

fn waiting(accounts: &Status) -> Option<Alert> {
    let cure = "check the cable at the card's trigger or PPS input, or set source.start to now";
    (accounts.origin.is_none() && accounts.elapsed_s > LATE_START_S)
        .then(|| alert("waiting", Warning, "the edge that starts the stream has not come", cure))
}

/// Events may never come, so what captures could take is no more than a warning.
fn disk(free_bytes: u64, filling: Filling) -> Option<Alert> {
    let (shortest, longest) = (filling.shortest_s(free_bytes), filling.longest_s(free_bytes));
    let (left, cure) = if longest < DISK_WARNING_S {
        (format!("is {} of recording", seconds(longest)), "stop recording")
    } else if shortest < DISK_WARNING_S {
        (format!("captures could fill in {}", seconds(shortest)), "set a lower record.quota")
    } else {
        return None;
    };
    let message = format!("the disk has {} free, which {left}", bytes(free_bytes));
    let severity = if longest < DISK_ALARM_S { Alarm } else { Warning };
    Some(alert("disk", severity, &message, &format!("delete or move recordings, or {cure}")))
}

fn pool(PoolStatus { free, blocks, look_back, .. }: PoolStatus) -> Option<Alert> {
    let spare = blocks.saturating_sub(look_back);
    let message = format!("only {free} of the pool's {blocks} blocks are free");
    let cure = "the disk or processing is behind; if that lasts, lower the rate or raise pool.size";
    ((free as f64) < LOW_POOL * spare as f64).then(|| alert("pool", Warning, &message, cure))
}

fn link(share: f64) -> Option<Alert> {
    let message = format!("the stream takes {:.0}% of what the card's link carries", 100.0 * share);
    let cure = "lower the rate, pack the samples, or see what the doctor says about the link";
    (share > BUSY_LINK).then(|| alert("link", Warning, &message, cure))
}

fn heat(Temperature { name, celsius, limit_celsius }: &Temperature) -> Option<Alert> {
    let limit = limit_celsius.filter(|limit| *celsius > limit - HOT_WITHIN_CELSIUS)?;
    let message = format!("{name} is at {celsius:.0} °C, and its limit is {limit:.0} °C");
    let severity = if *celsius >= limit { Alarm } else { Warning };
    Some(alert("heat", severity, &message, "check the fan and the vents, and shade the box"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_threshold_is_where_the_manual_puts_it() {
        let (warning, alarm) = (Some(Warning), Some(Alarm));
        let severity = |alert: Option<Alert>| alert.map(|it| it.severity);
        let disks = |filling| [600, 599, 60, 59].map(|free| severity(disk(free, filling)));
        let recording = Filling { recordings: 1.0, ..Filling::default() };
        let armed = Filling { captures: 1.0, capture_room: 1e9, ..Filling::default() };
        assert_eq!(disks(recording), [None, warning, warning, alarm]);
        assert_eq!(disks(armed), [None, warning, warning, warning]);
        assert_eq!(disk(0, Filling::default()), None);

        let gpu =
            |celsius, limit_celsius| Temperature { name: "GPU".into(), celsius, limit_celsius };
        let heats = [94.0, 94.5, 99.0].map(|celsius| severity(heat(&gpu(celsius, Some(99.0)))));
        assert_eq!((heats, heat(&gpu(150.0, None))), ([None, warning, alarm], None));

        let memory = rdaq_core::MemoryKind::Host;
        let pools = [50, 49]
            .map(|free| severity(pool(PoolStatus { memory, blocks: 300, free, look_back: 200 })));
        assert_eq!(
            (pools, [0.9, 0.91].map(|it| severity(link(it)))),
            ([None, warning], [None, warning])
        );
    }

    #[test]
    fn a_sentence_has_one_full_stop_whatever_it_begins_with() {
        let sentences = ["see the log", "Done.", "élan", "/dev/rdaq0 is gone"].map(sentence);
        assert_eq!(sentences, ["See the log.", "Done.", "élan.", "/dev/rdaq0 is gone."]);
    }
}
