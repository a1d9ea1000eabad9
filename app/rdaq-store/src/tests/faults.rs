//! What happens when the disk stalls, fills, fails or goes away.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use nix::errno::Errno;
use rdaq_core::{Gap, GapCause};

use super::reader::{joined, read_folder};
use super::rig::{BLOCK, FIRST, PASS, QUOTA, Setup, disk, is_data, is_data_write, wait_until};
use crate::io::disk::{Call, Disk};
use crate::{StoreError, recover};

/// A disk that consults `hook` only while the switch is on.
fn switched(
    hook: impl Fn(Call, &std::path::Path, &AtomicBool) -> io::Result<usize> + Send + Sync + 'static,
) -> (Disk, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(false));
    let on = Arc::clone(&switch);
    (disk(move |call, path| if on.load(SeqCst) { hook(call, path, &on) } else { PASS }), switch)
}

fn stalling() -> (Disk, Arc<AtomicBool>) {
    switched(|call, path, on| {
        wait_until(|| !is_data_write(call, path) || !on.load(SeqCst));
        PASS
    })
}

#[test]
fn a_stall_holds_only_the_quota_and_loses_no_gap() {
    let (disk, stalled) = stalling();
    let mut rig = Setup::on(disk).start();
    stalled.store(true, SeqCst);
    (0..QUOTA).for_each(|_| assert_eq!(rig.offer(BLOCK), None));
    let lost_from = rig.next;
    for _ in 0..20_000 {
        let start = rig.next;
        assert_eq!(rig.offer(2), Some(Gap { start, samples: 2, cause: GapCause::Recorder }));
        rig.skip(1);
    }
    assert!(!rig.feed.has_room());
    assert_eq!(rig.control.status().recorded, 0);
    stalled.store(false, SeqCst);
    rig.send(BLOCK);
    let done = rig.finish();
    assert_eq!(done.read()[0].gaps, [(lost_from..lost_from + 60_000, "card+recorder".to_owned())]);
    assert_eq!((done.status.lost, done.unstored), (60_000, vec![]));
}

#[test]
fn a_dead_disk_does_not_hang_stop_or_finish() {
    let (disk, stalled) = stalling();
    let mut setup = Setup::on(disk);
    setup.settings.mode = rdaq_core::RecordMode::Off;
    setup.tuning.patience = Duration::from_millis(20);
    let mut rig = setup.start();
    wait_until(|| rig.control.start().is_ok());
    stalled.store(true, SeqCst);
    rig.send(BLOCK);
    assert!(matches!(rig.control.stop(), Err(StoreError::Stalled { .. })));
    let status = rig.recorder.finish();
    assert!(!status.recording && status.alarm.unwrap().contains("has not answered"));
    assert_eq!(rig.pool.free_blocks(), rig.pool.layout().blocks() - 1, "freed while in flight");
    stalled.store(false, SeqCst);
    wait_until(|| rig.pool.free_blocks() == rig.pool.layout().blocks());
}

#[test]
fn short_and_interrupted_writes_are_completed() {
    for (refused, most) in [(Call::Ring, 4096), (Call::Rename, 4096), (Call::Direct, 1000)] {
        let calls = AtomicUsize::new(0);
        let mut rig = Setup::on(disk(move |call, path| match call {
            Call::Ring | Call::Direct if call == refused => Err(Errno::EPERM.into()),
            _ if !is_data_write(call, path) => Ok(if most == 1000 { 100 } else { most }),
            _ if calls.fetch_add(1, SeqCst).is_multiple_of(3) => Err(Errno::EINTR.into()),
            _ => Ok(most),
        }))
        .start();
        rig.play_mixture();
        let done = rig.finish();
        assert_eq!(done.read()[0].samples(), done.span - 518);
    }
}

#[test]
fn a_full_disk_ends_the_recording_validly_and_a_later_start_works() {
    let (disk, full) = switched(|call, path, _| {
        let is_draft = path.extension().is_some_and(|it| it == "rdaq-draft");
        let needs_space = is_data_write(call, path) || call == Call::Write && is_draft;
        if needs_space || call == Call::Allocate { Err(Errno::ENOSPC.into()) } else { PASS }
    });
    let mut rig = Setup::on(disk).start();
    [BLOCK, 1001].into_iter().for_each(|samples| rig.send(samples));
    rig.settle();
    // Lets the metadata catch up, so that only a write of samples can fail.
    rig.control.stop().and_then(|()| rig.control.start()).unwrap();
    rig.send(777);
    rig.settle();
    let meta = rig.control.status().recordings.remove(1);
    wait_until(|| std::fs::read_to_string(&meta).unwrap().contains("committed_samples\": 777"));
    full.store(true, SeqCst);
    let lost_from = rig.next;
    rig.send(BLOCK);
    wait_until(|| rig.control.status().lost > 0);
    let status = rig.control.status();
    assert!(!status.recording && status.alarm.unwrap().contains("free some space"));
    let gap = Gap { start: lost_from, samples: BLOCK as u64, cause: GapCause::Recorder };
    assert_eq!(rig.control.take_gaps(), [gap]);
    for _ in 0..3 * QUOTA {
        let missed = Gap { start: rig.next, ..gap };
        assert_eq!(rig.offer(BLOCK), Some(missed));
    }
    rig.control.stop().unwrap();
    assert_eq!(rig.offer(BLOCK), None);
    assert!(rig.control.status().alarm.is_some());

    full.store(false, SeqCst);
    rig.control.start().unwrap();
    rig.send(5);
    let done = rig.finish();
    let stored = done.read();
    assert_eq!(stored.iter().map(|it| it.samples()).collect::<Vec<_>>(), [5097, 777, 5]);
    assert_eq!(stored[1].gaps, [(gap.start..gap.end(), "recorder".to_owned())]);
    assert_eq!(stored[1].global["rdaq:ended_by"], "disk-full");
    assert_eq!((done.status.alarm, done.status.lost), (None, ((1 + 3 * QUOTA) * BLOCK) as u64));
}

#[test]
fn samples_under_a_failed_sync_are_lost_though_the_next_sync_succeeds() {
    let (disk, armed) = switched(|call, path, on| {
        let fails = call == Call::Sync && is_data(path) && on.swap(false, SeqCst);
        if fails { Err(Errno::EIO.into()) } else { PASS }
    });
    let mut rig = Setup::on(disk).start();
    rig.send(100);
    rig.settle();
    armed.store(true, SeqCst);
    rig.send(50);
    let done = rig.finish();
    assert_eq!(done.read()[0].samples(), 100);
    assert_eq!(done.unstored, [Gap { start: FIRST + 100, samples: 50, cause: GapCause::Recorder }]);
}

#[test]
fn a_vanished_folder_raises_the_alarm_and_is_not_made_again() {
    let mut rig = Setup::default().start();
    rig.send(100);
    rig.settle();
    std::fs::rename(&rig.dir, rig.home.path().join("elsewhere")).unwrap();
    wait_until(|| !rig.control.status().recording);
    let done = rig.finish();
    assert!(done.status.alarm.unwrap().contains("drive is mounted"));
    assert!(!done.dir.exists());
}

#[test]
fn a_panic_on_any_thread_ends_recording_with_an_alarm() {
    for culprit in [Call::Open, Call::WriteFromPool, Call::Sync] {
        let (disk, armed) = switched(move |call, _, on| {
            assert!(call != culprit || !on.swap(false, SeqCst), "a planted panic");
            PASS
        });
        let mut rig = Setup::on(disk).start();
        armed.store(true, SeqCst);
        rig.send(BLOCK);
        wait_until(|| rig.control.status().alarm.is_some());
        assert!(!rig.control.status().recording);
        (0..3 * QUOTA).for_each(|_| _ = rig.offer(BLOCK));
        assert!(rig.finish().status.alarm.unwrap().contains("panicked"));
    }
}

/// Fails the Nth call, or every call from it on, for every N.
#[test]
fn whichever_call_fails_what_is_stored_is_true_and_the_rest_is_reported() {
    for lasting in [false, true] {
        for nth in 0.. {
            let calls = Arc::new(AtomicUsize::new(0));
            let counter = Arc::clone(&calls);
            let mut setup = Setup::on(disk(move |_, _| match counter.fetch_add(1, SeqCst) {
                count if count == nth || lasting && count > nth => Err(Errno::EIO.into()),
                _ => PASS,
            }));
            setup.settings.max_file_bytes = Some(40_960);
            let Ok(mut rig) = setup.try_start() else { continue };
            rig.play_mixture();
            let refused = rig.refused.clone();
            let done = rig.finish();
            assert!(recover(&done.dir).unwrap().ok, "call {nth}");
            let stored = read_folder(&done.dir, done.format);
            let (status, kept) = (&done.status, stored.iter().map(|it| it.samples()).sum::<u64>());
            // A commit whose sync failed may have landed, and a dead disk cannot take it back.
            assert!(kept == status.recorded || lasting && kept > status.recorded, "call {nth}");

            // Every sample offered is either recorded or reported.
            assert_eq!(status.recorded + status.lost, done.span, "call {nth}");
            let offered =
                [FIRST + 7..FIRST + 9199, FIRST + 9699..FIRST + 17_918].into_iter().flatten();
            let owed = offered.skip(status.recorded as usize).map(|index| index..index + 1);
            let reported = done.unstored.iter().chain(&refused).map(|gap| gap.start..gap.end());
            assert_eq!(joined(reported), joined(owed), "call {nth}");
            if calls.load(SeqCst) <= nth {
                assert!(nth > 50);
                break;
            }
        }
    }
}
