//! Checks a data file against its sidecar, one chunk in memory at a time.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{Check, Damage, Verification};
use crate::StoreError;
use crate::format::ledger::Ledger;
use crate::format::scan::Scan;
use crate::format::sidecar::checksum;

const MAX_RANGES: usize = 1000;

/// Gives what the sidecar says that the file should hold.
pub(super) fn check(
    scan: &mut Scan,
    path: &Path,
    report: &mut Verification,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<Ledger, StoreError> {
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (len, file) = opened.map_err(StoreError::at("open", path))?;
    let sample_bytes = scan.description.sample_bytes;
    let total = scan.samples.saturating_mul(sample_bytes);
    let (mut buffer, mut damaged) = (Vec::new(), 0);
    let ledger = scan.replay(|before, samples, sum| {
        let (offset, bytes) = (before.bytes(), samples * sample_bytes);
        buffer.resize(bytes as usize, 0);
        // A bad sector is damage like any other, and the rest may still be good.
        if file.read_exact_at(&mut buffer, offset).is_err() || checksum(offset, &buffer) != sum {
            damaged += samples;
            let damage = Damage {
                samples: before.samples..before.samples + samples,
                indices: before.end_index..before.end_index.saturating_add(samples),
                bytes: offset..offset + bytes,
            };
            note(&mut report.damaged, damage);
        }
        progress(offset + bytes, total);
    })?;
    report.checked.push(Check::Checksums);
    let (name, expected) = (path.display(), ledger.bytes());
    if damaged > 0 {
        let fault = format!("{damaged} samples of {name} lie in blocks that fail their checksums");
        report.faults.push(fault);
    }
    if len < expected {
        report.faults.push(format!("{name} is cut short: it has {len} of {expected} bytes"));
    } else if len > expected && ledger.ending.is_some() {
        let extra = len - expected;
        report.faults.push(format!("{name} has {extra} bytes past the {expected} recorded"));
    }
    Ok(ledger)
}

fn note(ranges: &mut Vec<Damage>, next: Damage) {
    let has_room = ranges.len() < MAX_RANGES;
    match ranges.last_mut() {
        Some(last) if last.indices.end == next.indices.start => {
            last.samples.end = next.samples.end;
            last.indices.end = next.indices.end;
            last.bytes.end = next.bytes.end;
        }
        _ if has_room => ranges.push(next),
        _ => {}
    }
}
