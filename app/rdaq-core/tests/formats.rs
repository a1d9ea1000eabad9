//! Sample formats, against bytes worked out by hand from the specifications.
#![allow(clippy::unwrap_used)]

use rdaq_core::{Align, Datatype, FormatError, SampleFormat};

fn format(name: &str) -> SampleFormat {
    SampleFormat::single(name.parse().unwrap())
}

fn decoded(format: SampleFormat, bytes: &[u8]) -> Vec<f32> {
    let mut values =
        vec![f32::NAN; bytes.len() / format.sample_bytes() * format.sample_components()];
    format.decode(bytes, &mut values);
    values
}

#[test]
fn there_are_28_sigmf_datatypes_and_two_packed_ones_in_any_letter_case() {
    assert_eq!(Datatype::all().filter(|it| it.is_sigmf()).count(), 28);
    assert_eq!(Datatype::all().count(), 30);
    for datatype in Datatype::all() {
        assert_eq!(datatype.to_string().to_uppercase().parse(), Ok(datatype));
    }
    assert_eq!("CI16".parse::<Datatype>(), Err(FormatError::ByteOrder("ci16".into())));
    for wrong in ["", "ci8_le", "ci16_lejunk", "cf16_le", "ri12_msb", "i16_le"] {
        assert_eq!(wrong.parse::<Datatype>(), Err(FormatError::Datatype(wrong.into())));
    }
}

#[test]
fn words_scale_by_two_to_the_bits_less_one() {
    let cases: [(&str, &[u8]); 10] = [
        ("ci8", &[0x80, 0x40]),
        ("cu8", &[0x00, 0xC0]),
        ("ri16_le", &[0x00, 0x80, 0x00, 0x40]),
        ("cu16_be", &[0x00, 0x00, 0xC0, 0x00]),
        ("ci32_be", &[0x80, 0, 0, 0, 0x40, 0, 0, 0]),
        ("ru32_le", &[0, 0, 0, 0, 0, 0, 0, 0xC0]),
        ("cf32_be", &[0xBF, 0x80, 0, 0, 0x3F, 0, 0, 0]),
        ("rf64_le", &[0, 0, 0, 0, 0, 0, 0xF0, 0xBF, 0, 0, 0, 0, 0, 0, 0xE0, 0x3F]),
        ("ci12_msb", &[0x80, 0x04, 0x00]),
        ("ci12_lsb", &[0x00, 0x08, 0x40]),
    ];
    for (name, bytes) in cases {
        assert_eq!(decoded(format(name), bytes), [-1.0, 0.5], "{name}");
        let mut encoded = vec![0xEE; bytes.len()];
        format(name).encode(&[-1.0, 0.5], &mut encoded);
        assert_eq!(encoded, bytes, "{name}");
    }
}

#[test]
fn both_packed_layouts_hold_the_same_pair() {
    for (name, bytes) in [("ci12_msb", [0x12, 0x3A, 0xBC]), ("ci12_lsb", [0x23, 0xC1, 0xAB])] {
        assert_eq!(decoded(format(name), &bytes), [291.0 / 2048.0, -1348.0 / 2048.0]);
        let mut stored = [0; 4];
        format(name).to_storable(&bytes, &mut stored);
        assert_eq!(stored, [0x30, 0x12, 0xC0, 0xAB]);
    }
}

#[test]
fn spare_bits_are_ignored_on_either_side() {
    let twelve = |name, align| format(name).with_bits(12, align).unwrap();
    let words = [0x0C, 0x00, 0xFC, 0x00, 0x54, 0x00];
    assert_eq!(decoded(twelve("ri16_be", Align::Right), &words), [-0.5, -0.5, 0.5]);
    assert_eq!(decoded(twelve("ru16_be", Align::Right), &words), [0.5, 0.5, -0.5]);
    assert_eq!(decoded(twelve("ri16_be", Align::Left), &[0xC0, 0x0F]), [-0.5]);
}

#[test]
fn overloads_stop_at_the_rails_and_storing_changes_no_value() {
    let narrow = |format: SampleFormat| {
        let widths = [6, 10, 12, 14, 24].into_iter();
        widths.flat_map(move |bits| {
            Align::ALL.iter().filter_map(move |it| format.with_bits(bits, *it).ok())
        })
    };
    for format in Datatype::all().map(SampleFormat::single).flat_map(|it| narrow(it).chain([it])) {
        let samples = 4 / format.sample_components();
        let mut bytes = vec![0; samples * format.sample_bytes()];
        format.encode(&[-3.0, 3.0, 0.25, -0.125], &mut bytes);
        let values = decoded(format, &bytes);
        if format.integer_layout().is_some() {
            assert_eq!([values[0], values[2], values[3]], [-1.0, 0.25, -0.125], "{format}");
            assert!((format.highest_value() - values[1]).abs() < 3e-7, "{format}");
        }

        let storable = format.storable();
        let mut stored = vec![0; samples * storable.sample_bytes()];
        format.to_storable(&bytes, &mut stored);
        assert!(storable.datatype().is_sigmf());
        assert_eq!(decoded(SampleFormat::single(storable.datatype()), &stored), values, "{format}");
    }
}

#[test]
fn impossible_formats_are_refused() {
    assert!(SampleFormat::new(Datatype::CI16_LE, 0).is_err());
    assert!(SampleFormat::new(Datatype::CI16_LE, 9).is_err());
    for (name, bits) in
        [("ci8", 12), ("ci16_le", 17), ("ci16_le", 0), ("cf32_le", 12), ("ci12_msb", 10)]
    {
        assert!(format(name).with_bits(bits, Align::Left).is_err(), "{bits} bits in {name}");
    }
}
