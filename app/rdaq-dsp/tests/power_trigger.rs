//! The power trigger's rules, on bursts whose positions are chosen by hand.
#![allow(clippy::unwrap_used)]

use std::ops::Range;

use rdaq_core::{PowerTrigger, SampleFormat};
use rdaq_dsp::PowerDetector;

/// Events in the second of two channels, given these `runs` of the stream in pieces of `piece`.
fn events(merge: u64, min_length: u64, runs: &[(u64, u64)], piece: usize) -> Vec<Range<u64>> {
    let loud = [20..40, 60..70, 100..131, 190..200];
    let name = "test".to_owned();
    let trigger =
        PowerTrigger { name, channel: 1, window: 10, above_dbfs: -10.0, merge, min_length };
    let format = SampleFormat::new("ri8".parse().unwrap(), 2).unwrap();
    let mut detector = PowerDetector::new(&trigger, format).unwrap();
    let mut found = Vec::new();
    for &(start, end) in runs {
        let sample = |n: u64| [100, if loud.iter().any(|it| it.contains(&n)) { 64 } else { 1 }];
        let bytes: Vec<u8> = (start..end).flat_map(sample).collect();
        for (number, bytes) in bytes.chunks(2 * piece).enumerate() {
            detector.feed(start + (number * piece) as u64, bytes, &mut |event| found.push(event));
        }
    }
    detector.finish(&mut |event| found.push(event));
    found
}

#[test]
fn runs_are_joined_and_then_dropped_at_any_block_size() {
    for piece in [1, 7, 500] {
        assert_eq!(events(0, 0, &[(0, 200)], piece), [20..40, 60..70, 100..130, 190..200]);
        assert_eq!(events(19, 20, &[(0, 200)], piece), [20..40, 100..130]);
        assert_eq!(events(20, 20, &[(0, 200)], piece), [20..70, 100..130]);
    }
}

#[test]
fn windows_keep_their_grid_after_a_gap_and_broken_ones_are_not_judged() {
    assert_eq!(events(0, 0, &[(3, 38), (101, 199)], 16), [20..30, 110..130]);
}
