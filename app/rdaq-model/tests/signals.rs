//! The model's signals: the counter against its definition, the scene against its description.
#![allow(clippy::unwrap_used)]

use rdaq_core::{Datatype, Rate, SampleFormat, Signal};
use rdaq_model::Generator;

fn generate(signal: Signal, format: SampleFormat, start: u64, pieces: &[usize]) -> Vec<u8> {
    let mut generator = Generator::new(signal, format, Rate::whole(1_000_000)).unwrap();
    let (mut bytes, mut index) = (Vec::new(), start);
    for samples in pieces {
        let mut piece = vec![0xEE; samples * format.sample_bytes()];
        generator.fill(index, &mut piece);
        bytes.append(&mut piece);
        index += *samples as u64;
    }
    bytes
}

#[test]
fn each_word_of_the_counter_is_its_byte_offset_over_four() {
    let integers = Datatype::all().filter(|it| !it.encoding().is_float());
    for format in
        integers.flat_map(|it| [1, 3].map(|channels| SampleFormat::new(it, channels).unwrap()))
    {
        for start in [0, 1, (1 << 31) - 3, (1 << 32) - 3, (1 << 53) - 3, (1 << 63) - 99] {
            let bytes = generate(Signal::Counter, format, start, &[1, 1, 2, 9, 1]);
            let first = u128::from(start) * format.sample_bytes() as u128;
            let byte = |offset: u128| ((offset / 4 % (1 << 32)) >> (8 * (offset % 4))) as u8;
            let expected: Vec<_> = (first..).map(byte).take(bytes.len()).collect();
            assert_eq!(bytes, expected, "{format} from {start}");
        }
    }
    let floats = SampleFormat::single("cf32_le".parse().unwrap());
    assert!(Generator::new(Signal::Counter, floats, Rate::whole(1)).is_err());
}

#[test]
fn the_scene_does_not_depend_on_how_it_is_cut() {
    for (datatype, channels) in [("ci16_le", 1), ("ru8", 3), ("ci12_lsb", 2)] {
        let format = SampleFormat::new(datatype.parse().unwrap(), channels).unwrap();
        let whole = generate(Signal::Scene, format, (1 << 62) - 5000, &[10_000]);
        assert!(whole == generate(Signal::Scene, format, (1 << 62) - 5000, &[1, 4998, 4097, 904]));
    }
}

#[test]
fn the_scene_has_its_carriers_and_leaves_headroom() {
    let format = SampleFormat::single("cf32_le".parse().unwrap());
    let mut values = vec![0.0; 2 << 20];
    format.decode(&generate(Signal::Scene, format, 0, &[1 << 20]), &mut values);
    assert!(values.iter().all(|value| value.abs() < 0.7));
    for (frequency, expected_dbfs) in [(0.125, -12.0), (-0.3125, -20.0), (0.359375, -50.0)] {
        let (mut i, mut q) = (0.0, 0.0);
        for (n, sample) in values.chunks(2).enumerate() {
            let (sin, cos) = (-std::f64::consts::TAU * frequency * n as f64).sin_cos();
            i += f64::from(sample[0]) * cos - f64::from(sample[1]) * sin;
            q += f64::from(sample[0]) * sin + f64::from(sample[1]) * cos;
        }
        let dbfs = 20.0 * (f64::hypot(i, q) / f64::from(1 << 20)).log10();
        assert!((dbfs - expected_dbfs).abs() < 0.1, "{dbfs} dBFS at {frequency}");
    }
}
