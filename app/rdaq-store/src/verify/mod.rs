//! Checks a recording. Any SigMF file is held to the specification and to its own hash; ours are
//! also held, data and metadata both, to the sidecar.

mod data;
mod report;

use std::fs::{File, TryLockError};
use std::path::Path;

pub use report::{Check, Damage, Verification};
use serde_json::Value;

use crate::StoreError;
use crate::format::meta::Meta;
use crate::format::names::Names;
use crate::format::scan::{Rest, Scan};

/// The global fields that say what the bytes mean. Users may edit the others.
const BINDING_FIELDS: [&str; 14] = [
    "core:datatype",
    "core:sample_rate",
    "core:num_channels",
    "core:offset",
    "core:trailing_bytes",
    "core:dataset",
    "rdaq:rate",
    "rdaq:bits",
    "rdaq:source",
    "rdaq:modelled",
    "rdaq:start_index",
    "rdaq:end_index",
    "rdaq:state",
    "rdaq:ended_by",
];

/// Checks the recording at `path`: either file of the pair, their base name, or an archive.
/// `progress` gets the bytes read and their total.
///
/// Damage is part of the result. An error means that there was nothing to judge.
pub fn verify(path: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<Verification, StoreError> {
    let names = Names::of(path);
    let (meta_path, has_sidecar) = (names.meta(), names.sidecar().is_file());
    let is_pair = meta_path.is_file();
    let path = if is_pair || has_sidecar { meta_path.clone() } else { path.to_owned() };
    let check = rdaq_files::check_sigmf(&path, progress);
    // Only now is the metadata known to be within the limits.
    let meta = (is_pair && check.is_ok()).then(|| Meta::read(&meta_path).ok()).flatten();
    if let Some(meta) = &meta {
        meta.check_version(&meta_path)?;
    }
    let is_ours = has_sidecar || meta.as_ref().is_some_and(|meta| meta.state().is_some());
    let mut report = Verification { path, ..Verification::default() };
    match check {
        Ok(check) => {
            report.checked.push(Check::Metadata);
            report.checked.extend(check.sha512.map(|_| Check::Sha512));
            (report.samples, report.warnings) = (check.samples, check.warnings);
            report.faults = check.faults;
            if check.sha512 == Some(false) && report.faults.is_empty() {
                report.faults.push("the data does not match core:sha512".to_owned());
            } else if check.sha512.is_none() && !is_ours {
                report.warnings.push("it has no checksum, so its samples were not checked".into());
            }
        }
        Err(error) if is_ours => report.faults.push(error.to_string()),
        Err(error) => return Err(error.into()),
    }
    if is_ours {
        match check_ours(&names, meta.as_ref(), &mut report, progress) {
            Err(error @ StoreError::Newer { .. }) => return Err(error),
            Err(error) => report.faults.push(error.to_string()),
            Ok(()) => {}
        }
    }
    report.ok = report.faults.is_empty();
    Ok(report)
}

fn check_ours(
    names: &Names,
    meta: Option<&Meta>,
    report: &mut Verification,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<(), StoreError> {
    let path = names.sidecar();
    if !path.is_file() {
        let fault = "is missing, so the samples cannot be checked".to_owned();
        return Err(StoreError::Sidecar { path, fault });
    }
    let is_unfinished = meta.and_then(Meta::state) == Some("recording");
    if is_unfinished {
        let lock = File::open(&path).map(|file| file.try_lock_shared());
        report.faults.push(match lock {
            Ok(Err(TryLockError::WouldBlock)) => {
                "it is still being recorded; stop that first".into()
            }
            _ => format!("it was interrupted; run `rdaq recover {}`", names.folder().display()),
        });
    }
    let mut scan = Scan::new(&path)?;
    report.samples = scan.samples;
    let ledger = data::check(&mut scan, &names.data(), report, progress)?;
    let is_whole = scan.rest == Rest::Nothing && ledger.ending.is_some();
    if scan.rest == Rest::Damaged || !(is_whole || is_unfinished) {
        return Err(scan.damage());
    }
    match meta {
        Some(_) if is_unfinished => {}
        Some(meta) => compare(meta, &Meta::of(&ledger), report),
        None => report.faults.push("its metadata is not as it was recorded".to_owned()),
    }
    Ok(())
}

fn compare(found: &Meta, recorded: &Meta, report: &mut Verification) {
    report.checked.push(Check::Captures);
    for key in BINDING_FIELDS {
        let [found, recorded] = [found, recorded].map(|it| it.global.get(key));
        let [found, recorded] = [found, recorded].map(|value| value.unwrap_or(&Value::Null));
        // Another program may have written 1000000.0 back as 1000000.
        let same_float = recorded.is_f64() && found.as_f64() == recorded.as_f64();
        if found != recorded && !same_float {
            let found: String = found.to_string().chars().take(60).collect();
            report.faults.push(format!("{key} is {found}, but was recorded as {recorded}"));
        }
    }
    let (have, had) = (&found.captures, &recorded.captures);
    if let Some(at) = (0..have.len().max(had.len())).find(|at| have.get(*at) != had.get(*at)) {
        let original = had.get(at).and_then(|capture| serde_json::to_string(capture).ok());
        let original = original.unwrap_or_else(|| "nothing".to_owned());
        report.faults.push(format!("capture {at} is not as recorded, which was {original}"));
    }
    if !found.gaps().eq(recorded.gaps()) {
        report.faults.push("the annotations do not state the gaps that were recorded".to_owned());
    }
}
