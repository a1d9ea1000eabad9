//! Starting, stopping and naming.

use std::fs;
use std::sync::Arc;

use rdaq_core::RecordMode;

use super::reader::{files, joined};
use super::rig::{BLOCK, FIRST, Setup};
use crate::StoreError;

#[test]
fn only_what_lies_between_start_and_stop_is_recorded() {
    let mut setup = Setup::default();
    setup.settings.mode = RecordMode::Off;
    let mut rig = setup.start();
    (0..20).for_each(|_| assert_eq!(rig.offer(5), None));
    rig.skip(100);
    rig.control.stop().unwrap();
    assert!(!rig.dir.exists() && !rig.control.status().recording);
    for _ in 0..2 {
        rig.control.start().unwrap();
        rig.send(60);
        rig.control.start().unwrap();
        assert!(rig.control.status().recording);
        rig.send(30);
        rig.skip(10);
        rig.control.stop().unwrap();
        rig.control.stop().unwrap();
        rig.send(100);
    }
    let control = rig.control.clone();
    let done = rig.finish();
    let stored = done.read();
    let spans: Vec<_> = stored.iter().map(|it| it.span.clone()).collect();
    assert_eq!(spans, [FIRST + 200..FIRST + 300, FIRST + 400..FIRST + 500]);
    assert_eq!((done.status.recorded, done.status.lost), (180, 20));
    assert_eq!(stored[1].global["rdaq:ended_by"], "stop");
    assert!(matches!(control.start(), Err(StoreError::Ended)));
    control.stop().unwrap();
}

#[test]
fn starts_and_stops_from_another_thread_keep_the_accounts() {
    let mut rig = Setup::default().start();
    let control = rig.control.clone();
    let switching = std::thread::spawn(move || {
        (0..40).try_for_each(|_| control.stop().and_then(|()| control.start())).unwrap();
    });
    let mut refused = Vec::new();
    while !switching.is_finished() {
        refused.extend(rig.offer(3));
        std::thread::sleep(std::time::Duration::from_micros(20));
    }
    switching.join().unwrap();
    let done = rig.finish();
    assert_eq!(done.status.lost, refused.iter().map(|gap| gap.samples).sum::<u64>());
    assert!(done.read().is_sorted_by_key(|it| it.span.start));
}

#[test]
fn a_session_without_samples_leaves_no_files() {
    let mut rig = Setup::default().start();
    rig.skip(1000);
    let done = rig.finish();
    assert!(done.read().is_empty());
    assert_eq!(done.status.lost, 1000);
}

#[test]
fn names_follow_the_first_sample_and_never_take_another_file() {
    let first = Setup::default();
    let (dir, home) = (first.settings.dir.clone(), Arc::clone(&first.home));
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("2026-12-25T10-00-00Z_000001.sigmf-data"), "theirs").unwrap();
    let mut names = Vec::new();
    for mut setup in [first, Setup { home, ..Setup::default() }] {
        (setup.settings.dir, setup.settings.max_file_bytes) = (dir.clone(), Some(16_384));
        let before = files(&dir);
        let mut rig = setup.start();
        rig.send(BLOCK);
        rig.skip(6_000_000);
        rig.send(BLOCK);
        let done = rig.finish();
        let after = files(&dir);
        assert!(before.iter().all(|(name, bytes)| after[name] == *bytes));
        let stems = done.status.recordings.iter().map(|path| path.file_stem().unwrap().to_owned());
        names.extend(stems.map(|stem| stem.to_str().unwrap()[17..].to_owned()));
    }
    assert_eq!(names, ["00Z", "02Z", "00Z_000002", "02Z_000001"]);
}

#[test]
fn a_block_larger_than_the_limit_is_split() {
    let mut setup = Setup::default();
    setup.settings.max_file_bytes = Some(1001);
    let mut rig = setup.start();
    rig.send(BLOCK);
    let stored = rig.finish().read();
    assert_eq!(stored.len(), 17);
    assert_eq!(joined(stored.iter().map(|it| it.span.clone())).len(), 1);
    assert_eq!(stored[0].global["rdaq:ended_by"], "size-limit");
}

#[test]
fn unusable_settings_are_refused_at_once() {
    let blocked = Setup::default();
    fs::write(&blocked.settings.dir, "").unwrap();
    let mut tiny = Setup::default();
    tiny.settings.max_file_bytes = Some(3);
    for (setup, words) in [(blocked, "captures: File exists"), (tiny, "raise the size limit")] {
        let error = setup.try_start().err().unwrap();
        assert!(error.is_bad_input() && error.to_string().contains(words), "{error}");
    }
}
