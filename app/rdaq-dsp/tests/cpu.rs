//! The CPU back end against SciPy's stored answers, and against itself at other block sizes.

mod common;

use common::{Random, format, on_cpu, settings, signal, worst_difference_db};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rdaq_core::{Datatype, FftSize, Overlap, Rate, SampleFormat, Window};
use rdaq_dsp::{Integration, SpectrumScale};
use serde_json::Value;

#[test]
fn spectra_and_levels_equal_scipys() {
    let mut random = Random(7);
    let code = |n: usize| (random.next() % 512) as i16 + if n % 14 < 7 { 12000 } else { -9000 };
    let bytes: Vec<u8> = (0..2000).map(code).flat_map(i16::to_le_bytes).collect();
    let stored: Value = serde_json::from_str(include_str!("data/welch.json")).unwrap();
    let cases = stored["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 24);
    for case in cases {
        let number = |key: &str| case[key].as_f64().unwrap();
        let numbers = |key: &str| serde_json::from_value::<Vec<f64>>(case[key].clone()).unwrap();
        let format = format(case["format"].as_str().unwrap(), 1);
        let window = case["window"].as_str().unwrap().parse().unwrap();
        let settings = settings(64, window, Overlap::from_fraction(number("overlap")).unwrap());
        let sums = on_cpu(format, settings, &bytes, &[(0, 37), (0, 200)], 2);
        let scale = SpectrumScale::new(&format, Rate::new(2_000_000, 1).unwrap(), &settings);

        let near = |ours: &[f64], key: &str, tolerance: f64| {
            let theirs = if case[key].is_array() { numbers(key) } else { vec![number(key)] };
            assert_eq!(ours.len(), theirs.len());
            for (ours, theirs) in ours.iter().zip(theirs) {
                assert!(
                    (ours - theirs).abs() < tolerance,
                    "{format} {settings:?} {key}: {ours} vs {theirs}"
                );
            }
        };
        let (channel, samples) = (&sums.channels[0], sums.samples as f64);
        let density = scale.average_db(channel, sums.frames);
        let last_hz = scale.first_hz() + scale.step_hz() * (density.len() - 1) as f64;
        near(&[sums.frames as f64], "segments", 0.5);
        near(&[scale.first_hz(), last_hz], "hz", 1e-6);
        near(&density, "density", 1e-3);
        near(&scale.max_hold_db(channel, sums.frames), "max_hold", 1e-3);
        near(&[channel.levels.energy / samples], "mean_power", 1e-7);
        near(&[channel.levels.peak_power.into()], "peak_power", 1e-7);
        near(&channel.levels.sum.map(|sum| sum / samples), "dc", 1e-9);
    }
}

#[test]
fn a_tone_on_a_bin_keeps_its_level_at_every_size_and_window() {
    // A quarter of the rate at half of full scale: -6.02 dBFS complex, 3.01 dB less real.
    let complex: [i16; 8] = [16384, 0, 0, 16384, -16384, 0, 0, -16384];
    let real: [i16; 4] = [16384, 0, -16384, 0];
    for (datatype, period, level) in
        [("ci16_le", &complex[..], -6.0206), ("ri16_le", &real, -9.0309)]
    {
        let format = format(datatype, 1);
        let bytes: Vec<u8> =
            period.repeat(1 << 14).into_iter().flat_map(i16::to_le_bytes).collect();
        for (fft, window) in
            FftSize::all().flat_map(|fft| Window::ALL.iter().map(move |it| (fft, *it)))
        {
            let settings = settings(fft.points() as u64, window, Overlap::None);
            let sums = on_cpu(format, settings, &bytes, &[(0, 1 << 14)], 1);
            let scale = SpectrumScale::new(&format, Rate::new(1000, 1).unwrap(), &settings);
            let bin = ((250.0 - scale.first_hz()) / scale.step_hz()) as usize;
            let density = scale.average_db(&sums.channels[0], sums.frames)[bin];
            let tone = density + 10.0 * scale.noise_bandwidth_hz().log10();
            assert!((tone - level).abs() < 1e-3, "{datatype} {settings:?}: {tone}");
        }
    }
}

#[test]
fn clipped_and_invalid_samples_are_counted_once_despite_overlap() {
    let settings = settings(64, Window::Hann, Overlap::ThreeQuarters);
    let mut codes = [0i8; 2 * 300];
    (codes[0], codes[1], codes[201], codes[598]) = (127, -128, -128, 127);
    (codes[50], codes[51]) = (126, -127);
    let sums = on_cpu(format("ci8", 1), settings, &codes.map(|it| it as u8), &[(0, 70)], 2);
    assert_eq!(sums.channels[0].levels.clipped, 3);

    let mut floats = [0.25f32; 300];
    (floats[3], floats[100], floats[299], floats[7]) = (f32::NAN, f32::INFINITY, -3e30, 2.0);
    let bytes: Vec<u8> = floats.into_iter().flat_map(f32::to_le_bytes).collect();
    let channel = on_cpu(format("rf32_le", 1), settings, &bytes, &[(0, 70)], 2).channels.remove(0);
    assert_eq!((channel.levels.invalid, channel.levels.clipped), (3, 1));
    assert_eq!(channel.levels.sum, [296.0 * 0.25 + 2.0, 0.0]);
    assert!(channel.power.iter().all(|power| power.is_finite()));
}

#[test]
fn a_sum_of_many_frames_keeps_growing() {
    let (format, settings) = (format("ci8", 1), settings(64, Window::Rect, Overlap::None));
    let one = on_cpu(format, settings, &[64; 128], &[(0, 64)], 1);
    let mut total = one.clone();
    for _ in 0..26 {
        total.add(&total.clone());
    }
    total.add(&one);
    assert_eq!(total.channels[0].power[0], 2048.0 * f64::from((1 << 26) + 1));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The reference takes each unbroken run and each channel by itself, in one block.
    #[test]
    fn results_do_not_depend_on_blocks_threads_or_interleaving(
        datatype in prop::sample::select(Datatype::all().collect::<Vec<_>>()),
        channels in 1u64..=8,
        overlap in prop::sample::select(Overlap::ALL),
        cuts in prop::collection::vec((prop::sample::select(&[0u64, 0, 0, 0, 5][..]), 1usize..700), 1..12),
        threads in 1usize..4,
    ) {
        let format = SampleFormat::new(datatype, channels).unwrap();
        let settings = settings(256, Window::Hann, overlap);
        let samples = cuts.iter().map(|cut| cut.1).sum();
        let bytes = signal(&format, samples, channels);
        let found = on_cpu(format, settings, &bytes, &cuts, threads);

        let mut expected = Integration::new(&format, &settings);
        let mut rest = &bytes[..];
        for run in cuts.chunk_by(|_, next| next.0 == 0) {
            let samples: usize = run.iter().map(|cut| cut.1).sum();
            let (now, later) = rest.split_at(samples * format.sample_bytes());
            let mut sums = Integration { channels: Vec::new(), ..expected };
            for channel in 0..format.channels() {
                let own = now.chunks(datatype.bytes()).skip(channel).step_by(format.channels());
                let own: Vec<u8> = own.flatten().copied().collect();
                let alone = SampleFormat::new(datatype, 1).unwrap();
                let mut one = on_cpu(alone, settings, &own, &[(0, samples)], 1);
                sums.channels.append(&mut one.channels);
                (sums.samples, sums.frames) = (one.samples, one.frames);
            }
            expected.add(&sums);
            rest = later;
        }
        prop_assert!(worst_difference_db(&found, &expected, "") < 1e-9);
    }
}
