//! A run's status in words.

use rdaq_core::units::{bytes, seconds, si, si_rounded};
use rdaq_core::{Gap, GapCause};
use rdaq_engine::Status;

use crate::console::grouped;

/// Longer lists end with a count.
const LISTED: usize = 10;

/// What is being acquired, and where it is processed.
pub(crate) fn stream(status: &Status) -> String {
    let Status { source, format, backend, path, .. } = status;
    let modelled = if status.modelled { " (modelled data)" } else { "" };
    let channels =
        if status.channels > 1 { format!("{} x ", status.channels) } else { String::new() };
    let device = status.device.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    let rate = si(status.sample_rate_hz, "S/s");
    format!("{source}{modelled}, {channels}{format} at {rate}, on {backend}{device}, path {path}")
}

/// The live status line.
pub(crate) fn line(status: &Status) -> String {
    let recorder = &status.recorder;
    let recording = match (recorder.recording, &recorder.alarm) {
        (true, _) if recorder.lost > 0 => {
            format!("recording {}, missed {}", bytes(recorder.bytes), grouped(recorder.lost))
        }
        (true, _) => format!("recording {}", bytes(recorder.bytes)),
        (false, Some(_)) => "RECORDER FAILED".to_owned(),
        (false, None) => "not recording".to_owned(),
    };
    format!(
        "{:.0} s | {} | lost {} | pool {}% free | {recording}",
        status.elapsed_s,
        si_rounded(status.processed_rate_hz, "S/s", 3),
        grouped(status.lost),
        100 * status.pool.free / status.pool.blocks.max(1),
    )
}

pub(crate) fn gap(gap: &Gap) -> String {
    let who = match gap.cause {
        GapCause::Card => "never delivered by the source",
        GapCause::Processing => "skipped by processing",
        GapCause::Recorder => "missed by the recorder",
    };
    format!("{} samples from index {}, {who}", grouped(gap.samples), gap.start)
}

/// The accounts at the end of a run.
pub(crate) fn summary(status: &Status) -> String {
    let recorder = &status.recorder;
    let mut lines = vec![
        format!("State      {} after {}", status.state, seconds(status.elapsed_s)),
        format!("Source     {}", stream(status)),
        format!("Produced   {} samples", grouped(status.produced)),
        format!("Processed  {}", grouped(status.processed)),
        format!("Lost       {}", grouped(status.lost)),
    ];
    lines.extend(listed("Gap", status.gaps.iter().map(gap), status.gap_count));
    if !status.recordings.is_empty() {
        lines.push(format!(
            "Recorded   {} samples, {}; missed {}; by {}",
            grouped(recorder.recorded),
            bytes(recorder.bytes),
            grouped(recorder.lost),
            recorder.method.as_deref().unwrap_or("no method"),
        ));
    }
    let files = status.recordings.iter().map(|path| path.display().to_string());
    lines.extend(listed("File", files, status.recordings.len() as u64));
    lines.extend(status.alarms.iter().map(|alarm| format!("ALARM      {alarm}")));
    lines.join("\n")
}

/// The first few of `count` items, a line each.
pub(crate) fn listed(label: &str, items: impl Iterator<Item = String>, count: u64) -> Vec<String> {
    let mut lines: Vec<_> = items.take(LISTED).map(|item| format!("{label:<11}{item}")).collect();
    let more = count.saturating_sub(lines.len() as u64);
    if more > 0 {
        lines.push(format!("{:<11}and {} more; see --json", "", grouped(more)));
    }
    lines
}
