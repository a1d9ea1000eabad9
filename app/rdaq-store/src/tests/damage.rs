//! Verification must notice each kind of damage, and say exactly where it is.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::reader::{Files, files, lay_out};
use super::rig::{BLOCK, FIRST, Setup};
use crate::format::sidecar::checksum;
use crate::{Check, Damage, StoreError, Verification, verify};

const BASE: &str = "2026-12-25T10-00-00Z";

/// Four chunks of 2,048 samples, with a gap of 100 after the second.
static SOUND: LazyLock<Files> = LazyLock::new(|| {
    let mut rig = Setup::default().start();
    rig.send(BLOCK);
    rig.skip(100);
    rig.send(BLOCK);
    files(&rig.finish().dir)
});

fn check(files: &Files, name: &str) -> Result<Verification, StoreError> {
    verify(&lay_out(files).path().join(name), &mut |_, _| {})
}

fn try_altered(suffix: &str, alter: impl FnOnce(&mut Vec<u8>)) -> Result<Verification, StoreError> {
    let mut files = SOUND.clone();
    alter(files.get_mut(&format!("{BASE}.{suffix}")).unwrap());
    check(&files, BASE)
}

fn altered(suffix: &str, alter: impl FnOnce(&mut Vec<u8>)) -> Verification {
    try_altered(suffix, alter).unwrap()
}

fn edited(edit: impl FnOnce(&mut Value)) -> Result<Verification, StoreError> {
    try_altered("sigmf-meta", |bytes| {
        let mut meta = serde_json::from_slice(bytes).unwrap();
        edit(&mut meta);
        *bytes = serde_json::to_vec(&meta).unwrap();
    })
}

fn damage(start: u64, end: u64) -> Damage {
    let shift = FIRST + if start < 4096 { 0 } else { 100 };
    Damage { samples: start..end, indices: start + shift..end + shift, bytes: start * 4..end * 4 }
}

#[test]
fn a_sound_recording_passes_by_any_of_its_names() {
    for suffix in ["", ".sigmf-meta", ".sigmf-data"] {
        let (dir, mut seen) = (lay_out(&SOUND), (0, 0));
        let path = dir.path().join(format!("{BASE}{suffix}"));
        let verdict = verify(&path, &mut |done, all| seen = (done, all)).unwrap();
        assert!(verdict.ok, "{verdict}");
        assert_eq!(verdict.checked, [Check::Metadata, Check::Checksums, Check::Captures]);
        assert_eq!((verdict.samples, seen), (8192, (32_768, 32_768)));
    }
}

#[test]
fn damaged_samples_are_named() {
    type Alter = fn(&mut Vec<u8>);
    let cases: [(Alter, Vec<Damage>); 5] = [
        (|data| data[8191] ^= 0x80, vec![damage(0, 2048)]),
        (|data| data[24_576] ^= 1, vec![damage(6144, 8192)]),
        (|data| data[16_384..].rotate_left(8192), vec![damage(4096, 8192)]),
        (|data| data.truncate(16_380), vec![damage(2048, 4096), damage(4096, 8192)]),
        (|data| data.extend([0; 4]), vec![]),
    ];
    for (alter, expected) in cases {
        let verdict = altered("sigmf-data", alter);
        assert!(!verdict.ok && verdict.damaged == expected, "{verdict}");
    }
    let summary = altered("sigmf-data", |data| data[0] ^= 1).to_string();
    assert!(summary.contains("samples 0..2048 (stream 5000000000..5000002048, bytes 0..8192)"));
}

#[test]
fn any_change_to_the_checksum_file_is_noticed_and_not_blamed_on_the_samples() {
    let len = SOUND[&format!("{BASE}.rdaq-sums")].len();
    let flips = (0..len).map(|at| altered("rdaq-sums", |sums| sums[at] ^= 1 << (at % 8)));
    let cuts = (0..len).step_by(3).map(|at| altered("rdaq-sums", |sums| sums.truncate(at)));
    let others = [
        altered("rdaq-sums", |sums| sums.truncate(len - 32)),
        altered("rdaq-sums", |sums| sums.push(0)),
        altered("rdaq-sums", |sums| sums[len - 96..len - 32].rotate_left(32)),
    ];
    for verdict in flips.chain(cuts).chain(others) {
        assert!(!verdict.ok && verdict.damaged.is_empty(), "{verdict}");
        assert!(verdict.faults.iter().any(|fault| fault.contains(".rdaq-sums")), "{verdict}");
    }
}

#[test]
fn each_missing_file_is_a_fault() {
    for name in SOUND.keys() {
        let mut files = SOUND.clone();
        files.remove(name);
        let verdict = check(&files, BASE).unwrap();
        assert!(!verdict.ok && verdict.to_string().contains(name), "{verdict}");
    }
    assert!(check(&Files::new(), BASE).unwrap_err().is_bad_input());
}

#[test]
fn edits_that_change_the_meaning_are_faults_and_notes_are_not() {
    for (pointer, value, words) in [
        ("/captures/1/core:global_index", json!(FIRST + 4197), "capture 1"),
        ("/captures/1/core:sample_start", json!(4095), "capture 1"),
        ("/captures/0/core:datetime", json!("2026-12-25T10:00:00.000000001Z"), "capture 0"),
        ("/captures/0/core:frequency", json!(1e9), "capture 0"),
        ("/captures", json!([]), "capture 0"),
        ("/annotations", json!([]), "gaps"),
        ("/global/core:datatype", json!("cu16_le"), "core:datatype"),
        ("/global/core:sample_rate", json!(2e6), "core:sample_rate"),
        ("/global/rdaq:modelled", json!(false), "rdaq:modelled"),
        ("/global/rdaq:end_index", json!(FIRST + 8293), "rdaq:end_index"),
    ] {
        let verdict = edited(|meta| *meta.pointer_mut(pointer).unwrap() = value).unwrap();
        assert!(!verdict.ok && verdict.to_string().contains(words), "{pointer}: {verdict}");
    }
    let verdict = edited(|meta| {
        meta["global"]["core:author"] = json!("A. Observer");
        meta["global"]["core:sample_rate"] = json!(3_000_000);
        let note = json!({"core:sample_start": 5000, "core:label": "burst"});
        meta["annotations"].as_array_mut().unwrap().push(note);
    });
    assert!(verdict.unwrap().ok);
}

#[test]
fn an_unrecovered_recording_says_what_to_run() {
    let verdict = check(&super::crashes::killed(), BASE).unwrap();
    assert!(!verdict.ok && verdict.to_string().contains("run `rdaq recover"), "{verdict}");
    assert_eq!((verdict.samples, verdict.damaged), (4196, vec![]));
}

#[test]
fn later_major_versions_are_refused_by_name() {
    let extension = edited(|meta| meta["global"]["core:extensions"][0]["version"] = json!("2.1.0"));
    let sidecar = try_altered("rdaq-sums", |sums| {
        sums[8] = 2;
        let end = 16 + usize::from(u16::from_le_bytes([sums[12], sums[13]]));
        let seal = checksum(0, &sums[..end]);
        sums[end..end + 8].copy_from_slice(&seal.to_le_bytes());
    });
    for (result, words) in [(extension, "extension version 2.1.0"), (sidecar, "file version 2.0")] {
        let error = result.unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn foreign_recordings_are_held_to_their_own_hash() {
    // The SHA-512 of "abc", from FIPS 180.
    let hash = "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
                2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f";
    let foreign = |data: &str, hash: Option<&str>| {
        let mut global = json!({"core:datatype": "ri8", "core:version": "1.2.6"});
        hash.into_iter().for_each(|hash| global["core:sha512"] = json!(hash));
        let meta = json!({"global": global, "captures": [], "annotations": []}).to_string();
        let files = [("x.v2.sigmf-meta", meta.as_str()), ("x.v2.sigmf-data", data)];
        check(&files.map(|(name, text)| (name.to_owned(), text.into())).into(), "x.v2").unwrap()
    };
    let good = foreign("abc", Some(hash));
    assert!(good.ok && good.samples == 3 && good.checked.contains(&Check::Sha512), "{good}");
    assert!(!foreign("abd", Some(hash)).ok);
    let unhashed = foreign("abd", None);
    assert!(unhashed.ok && unhashed.to_string().contains("not checked"), "{unhashed}");
}
