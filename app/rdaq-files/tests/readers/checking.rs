//! The strict check, above all on what the usual validator lets through.

use std::path::Path;

use rdaq_files::{SigmfCheck, check_sigmf};

use crate::build::{captures, member, meta, ramp, tar};
use crate::support::*;

/// The SHA-512 of "abc", from FIPS 180.
const ABC_HASH: &str = "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
                        2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f";

fn check(path: &Path) -> SigmfCheck {
    check_sigmf(path, &mut |_, _| {}).unwrap()
}

fn check_ten(metadata: &str) -> SigmfCheck {
    check(&Folder::new().pair(metadata, &ramp(40)))
}

fn annotated(annotations: &str) -> String {
    meta("", "").replace(r#""annotations": []"#, &format!(r#""annotations": [{annotations}]"#))
}

fn dated(time: &str) -> String {
    meta("", &format!(r#"{{"core:sample_start": 0, "core:datetime": "{time}"}}"#))
}

#[test]
fn sound_recordings_have_nothing_to_report() {
    let extended = r#", "core:extensions": [{"name": "x", "version": "1.0.0", "optional": true}],
        "x:y": {"z": []}, "core:geolocation": {"type": "Point", "coordinates": [170.5, -45]}"#;
    for (text, samples) in [
        (meta(extended, &captures(&[(0, 5), (9, 50)])), 10),
        (meta("", "").replace("core:sample_rate", "core:offset").replace("1000", "0"), 10),
        (meta(r#", "core:num_channels": 10"#, ""), 1),
        (dated("2016-12-31T23:59:60.123456789012Z"), 10),
        (annotated(r#"{"core:sample_start": 2, "core:sample_count": 8, "core:label": "a"}"#), 10),
    ] {
        let sound = SigmfCheck { samples, faults: vec![], warnings: vec![], sha512: None };
        assert_eq!(check_ten(&text), sound, "{text}");
    }
}

#[test]
fn each_breach_of_the_specification_is_a_fault() {
    let plain = meta("", "");
    let edges = |fields| annotated(&format!(r#"{{"core:sample_start": 0, {fields}}}"#));
    let extensions = |list| meta(&format!(r#", "core:extensions": {list}"#), "");
    for (text, words) in [
        (plain.replace("ci16_le", "ci16"), "\"ci16\""),
        (plain.replace("ci16_le", "ci8_le"), "\"ci8_le\""),
        (plain.replace("ci16_le", "ci16_lejunk"), "\"ci16_lejunk\""),
        (plain.replace("ci16_le", "CI16_LE"), "spell it ci16_le"),
        (plain.replace("ci16_le", "ci12_lsb"), "no packed types"),
        (plain.replace("ci16_le", "cf64_le"), "last 8 bytes"),
        (plain.replace("1000", "NaN"), "core:sample_rate"),
        (plain.replace("1000", "\"1000\""), "without quotes"),
        (plain.replace("core:version", "core:hw"), "no core:version"),
        (plain.replace("1.2.6", "1.2"), "core:version is \"1.2\""),
        (plain.replace(r#", "annotations": []"#, ""), "no \"annotations\""),
        (plain.replace(r#""captures""#, r#""more": 1, "captures""#), "\"more\" is not a section"),
        (dated("2026-01-31T12:00:00+01:00"), "core:datetime"),
        (dated("2026-01-31T12:00:00"), "core:datetime"),
        (dated("2026-13-45T12:00:00Z"), "core:datetime"),
        (edges(r#""core:freq_lower_edge": 1"#), "one frequency edge"),
        (edges(r#""core:freq_lower_edge": 2, "core:freq_upper_edge": 1"#), "swap"),
        (annotated(r#"{"core:sample_start": 2}, {"core:sample_start": 1}"#), "annotations[1] is"),
        (annotated("{}"), "annotations[0] has no core:sample_start"),
        (meta("", &captures(&[(0, 9), (5, 10)])), "goes back"),
        (meta("", &captures(&[(0, 0), (11, 11)])), "past the data"),
        (meta(r#", "core:gain": 1"#, ""), "core:gain is not a core field"),
        (meta(r#", "gain": 1"#, ""), "gain has no namespace"),
        (meta(r#", "core:author": 1"#, ""), "core:author must be a string"),
        (meta(r#", "core:geolocation": {"type": "Point", "coordinates": [0, 91]}"#, ""), "GeoJSON"),
        (meta(r#", "core:sha512": "abc""#, ""), "128 hexadecimal"),
        (meta(r#", "core:dataset": "absent.dat""#, ""), "absent.dat, is missing"),
        (extensions(r#"[{"name": "x", "version": "1", "optional": false}]"#), "mandatory"),
        (extensions(r#"[{"name": "x"}]"#), "exactly name, version and optional"),
        (extensions(r#"{"x": "1"}"#), "array of objects"),
    ] {
        assert_mentions(&check_ten(&text).faults, words);
    }
}

#[test]
fn what_is_only_suspect_is_a_warning() {
    let folder = Folder::new();
    let only_metadata = folder.file("b.sigmf-meta", meta(r#", "core:metadata_only": true"#, ""));
    for (found, words) in [
        (check_ten(&meta(r#", "x:y": 1"#, "")), "does not declare"),
        (check_ten(&annotated(r#"{"core:sample_start": 11}"#)), "runs past the data"),
        (check_ten(&format!("\u{FEFF}{}", meta("", ""))), "byte order mark"),
        (check(&folder.pair(meta("", &captures(&[(0, 0)])), b"")), "no samples"),
        (check(&only_metadata), "only metadata"),
    ] {
        assert_eq!(found.faults, [""; 0]);
        assert_mentions(&found.warnings, words);
    }
}

#[test]
fn the_hash_covers_the_whole_dataset_and_nothing_else() {
    let folder = Folder::new();
    let fields = format!(r#", "core:trailing_bytes": 1, "core:sha512": "{ABC_HASH}""#);
    let text = meta(&fields, "").replace("ci16_le", "cu8");
    let members =
        [member("a.sigmf-data", b'0', b"abc"), member("a.sigmf-meta", b'0', text.as_bytes())];
    let upper = text.replace(ABC_HASH, &ABC_HASH.to_uppercase());
    for path in [folder.pair(upper, b"abc"), folder.file("b.sigmf", tar(&members))] {
        let mut reports = vec![];
        let found = check_sigmf(&path, &mut |done, total| reports.push((done, total))).unwrap();
        assert_eq!((found.sha512, found.faults, found.samples), (Some(true), vec![], 1));
        assert_eq!(reports, [(0, 3), (3, 3)]);
    }
    let damaged = check(&folder.pair(&text, b"abd"));
    assert_eq!(damaged.sha512, Some(false));
    assert_mentions(&damaged.faults, "does not match core:sha512");
}

#[test]
fn what_is_not_sigmf_is_an_error_and_not_a_verdict() {
    let folder = Folder::new();
    let error = check_sigmf(&folder.file("a.cu8", ramp(8)), &mut |_, _| {}).unwrap_err();
    assert!(error.to_string().contains("a.cu8: this is not a SigMF recording"), "{error}");
}
