//! Rates and times, against figures worked out by hand.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use rdaq_core::{Anchor, Pace, Rate};

#[test]
fn decimals_are_taken_exactly_and_come_back_unchanged() {
    let rate = Rate::from_hz(12001.132).unwrap();
    assert_eq!((rate.numerator(), rate.denominator(), rate.hz()), (3_000_283, 250, 12001.132));
    for wrong in [0.0, -1.0, f64::NAN, f64::INFINITY, 1.1e12, 1e-9] {
        assert!(Rate::from_hz(wrong).is_err(), "{wrong}");
    }
    assert!(Rate::new(1, 0).is_err() && Rate::new(0, 0).is_err());
}

#[test]
fn time_is_exact_far_beyond_what_a_float_holds() {
    let anchor = Anchor { index: 1 << 53, time: "2026-12-25T10:00:00Z".parse().unwrap() };
    let at = |offset: u64, rate| format!("{:.9}", anchor.time_of((1 << 53) + offset, rate));
    assert_eq!(at(254_904, Rate::whole(500_000_000)), "2026-12-25T10:00:00.000509808Z");
    // 365 days and one sample.
    let year = 365 * 86_400 * 1_000_000_000 + 1;
    assert_eq!(at(year, Rate::whole(1_000_000_000)), "2027-12-25T10:00:00.000000001Z");
    assert_eq!(
        at(100_000_001, Rate::new(100_000_000, 3).unwrap()),
        "2026-12-25T10:00:03.000000030Z"
    );
    let earlier = anchor.time_of((1 << 53) - 1, Rate::whole(4));
    assert_eq!(earlier.to_string(), "2026-12-25T09:59:59.75Z");
}

#[test]
fn extremes_saturate() {
    let (slowest, fastest) = (Rate::from_hz(1e-3).unwrap(), Rate::from_hz(1e12).unwrap());
    assert_eq!(slowest.duration_of(u64::MAX).as_secs(), u64::MAX);
    assert_eq!(fastest.samples_in(Duration::MAX), u64::MAX);
    assert_eq!(Rate::new(100_000_000, 3).unwrap().samples_in(Duration::from_millis(1)), 33_333);
}

#[test]
fn slow_streams_hand_over_part_filled_blocks() {
    assert_eq!(Pace::block_fill(Rate::whole(1_000_000), 262_144), 262_144);
    assert_eq!(Pace::block_fill(Rate::whole(48_000), 262_144), 4096);
    assert_eq!(Pace::block_fill(Rate::whole(1), 262_144), 1);
}
