//! SigMF recordings that must be read, and the stream that each must give.

use rdaq_core::Rate;
use rdaq_files::{Container, FileInfo, Overrides, Piece, Reader};

use crate::build::{captures, meta, ramp};
use crate::support::*;

/// Reads `metadata` over ten samples of `ci16_le`.
#[track_caller]
fn read_ten(metadata: impl AsRef<[u8]>) -> (FileInfo, Vec<Run>) {
    read(&Folder::new().pair(metadata, &ramp(40)), &none())
}

/// Those of the ten in `range`, at a stream index.
fn run(index: u64, range: std::ops::Range<usize>) -> Run {
    Run::Bytes(index, ramp(40)[4 * range.start..4 * range.end].to_vec())
}

#[test]
fn either_file_or_the_base_name_opens_a_pair() {
    let folder = Folder::new();
    for (meta_name, data_name) in
        [("a.1.sigmf-meta", "a.1.sigmf-data"), ("B.SIGMF-META", "B.SIGMF-DATA")]
    {
        folder.file(meta_name, meta("", ""));
        folder.file(data_name, ramp(40));
    }
    for name in ["a.1.sigmf-meta", "a.1.sigmf-data", "a.1", "a.1.sigmf-", "B.SIGMF-DATA"] {
        let (info, runs) = read(&folder.path(name), &none());
        assert_eq!((info.container, info.rate.hz()), (Container::Sigmf, 1000.0));
        assert_eq!((runs, info.notes), (whole(&ramp(40)), vec![]));
    }
}

#[test]
fn all_28_datatypes_are_counted_by_their_width() {
    let folder = Folder::new();
    let wide = ["f32", "f64", "i32", "i16", "u32", "u16"].into_iter().zip([4, 8, 4, 2, 4, 2]);
    let wide =
        wide.flat_map(|(name, size)| ["_le", "_be"].map(|end| (format!("{name}{end}"), size)));
    for (name, size) in wide.chain([("i8".into(), 1), ("u8".into(), 1)]) {
        for (domain, size) in [("r", size), ("c", 2 * size)] {
            let name = format!("{domain}{name}");
            let text = meta(r#", "core:num_channels": 3"#, "").replace("ci16_le", &name);
            let (info, _) = read(&folder.pair(text, &ramp(96)), &none());
            assert_eq!((info.format.datatype().to_string(), info.samples), (name, 32 / size));
        }
    }
}

#[test]
fn a_jump_in_the_global_index_is_a_gap() {
    let starts = [(0, 100), (2, 102), (4, 110), (4, 120), (9, 126)];
    let (info, runs) = read_ten(meta("", &captures(&starts)));
    let expected =
        [run(100, 0..4), Run::Gap(104, 16), run(120, 4..9), Run::Gap(125, 1), run(126, 9..10)];
    assert_eq!((info.first_index, &runs[..]), (100, &expected[..]));
}

#[test]
fn odd_captures_still_give_one_ordered_stream() {
    let no_index = captures(&[(0, 50)]) + r#", {"core:sample_start": 5}"#;
    for (captures, expected, note) in [
        (captures(&[(0, 0), (10, 20), (99, 200)]), vec![run(0, 0..10)], "captures[1] and any"),
        (captures(&[(3, 53)]), vec![run(50, 0..10)], "are read too"),
        (captures(&[(3, 1)]), vec![run(1, 3..10)], "left out"),
        (no_index, vec![run(50, 0..10)], "taken as no loss"),
        (
            captures(&[(5, 7), (0, 0)]),
            vec![run(0, 0..5), Run::Gap(5, 2), run(7, 5..10)],
            "out of order",
        ),
    ] {
        let (info, runs) = read_ten(meta("", &captures));
        assert_eq!(runs, expected, "{captures}");
        assert_mentions(&info.notes, note);
    }
}

#[test]
fn an_offset_is_understood_whichever_way_the_captures_count() {
    for first in [0, 1000] {
        let second = captures(&[(first + 4, 1010)]);
        let both = format!(r#"{{"core:sample_start": {first}}}, {second}"#);
        let (_, runs) = read_ten(meta(r#", "core:offset": 1000"#, &both));
        assert_eq!(runs, [run(1000, 0..4), Run::Gap(1004, 6), run(1010, 4..10)]);
    }
}

#[test]
fn the_first_frequency_and_any_time_describe_the_start() {
    let (info, _) = read_ten(meta(
        "",
        r#"{"core:sample_start": 0, "core:frequency": 1e9},
           {"core:sample_start": 4, "core:frequency": 2e9, "core:global_index": 500,
            "core:datetime": "2026-01-31T12:00:00.000000001999Z"}"#,
    ));
    assert_eq!(info.center_hz, Some(1e9));
    assert_eq!(info.start_time.unwrap().to_string(), "2026-01-31T11:59:59.500000001Z");
    assert_eq!(info.notes.len(), 1);
    assert_mentions(&info.notes, "retunes to 2 GHz");
    for (written, taken) in [
        ("2026-01-31T13:00:00+01:00", Some("2026-01-31T12:00:00Z")),
        ("2026-01-31 12:00:00", Some("2026-01-31T12:00:00Z")),
        ("yesterday", None),
    ] {
        let capture = format!(r#"{{"core:sample_start": 0, "core:datetime": "{written}"}}"#);
        let (info, _) = read_ten(meta("", &capture));
        assert_eq!(info.start_time.map(|time| time.to_string()).as_deref(), taken);
        assert_mentions(&info.notes, written);
    }
}

#[test]
fn headers_and_a_footer_of_a_foreign_dataset_are_left_out() {
    let folder = Folder::new();
    let bytes = ramp(3 + 8 + 5 + 12 + 6);
    folder.file("foreign.dat", &bytes);
    let text = meta(
        r#", "core:dataset": "foreign.dat", "core:trailing_bytes": 6, "core:metadata_only": true"#,
        r#"{"core:sample_start": 0, "core:header_bytes": 3},
           {"core:sample_start": 2, "core:header_bytes": 5}"#,
    );
    let (info, runs) = read(&folder.file("a.sigmf-meta", text), &none());
    assert_eq!((runs, info.notes), (whole(&[&bytes[3..11], &bytes[16..28]].concat()), vec![]));
}

#[test]
fn the_way_metadata_is_saved_or_spelled_changes_nothing() {
    let plain = meta(r#", "core:num_channels": 2"#, &captures(&[(0, 2000), (3, 9007199254740993)]));
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let marked = format!("\u{FEFF}{plain}");
    let forms: [Vec<u8>; 9] = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&plain, u16::to_le_bytes),
        marked.replace('\n', "\r\n").into(),
        plain.to_uppercase().into(),
        plain.replace("2000", "2e3").replace("1000", "1.0E+3").into(),
        plain.replace("993", "993.0").replace(": 2}", ": 2.0}").into(),
        plain.replace("1000", "\"1000\"").into(),
        plain.replace("core:num", r"core\u003anum").into(),
    ];
    let expected = read_ten(&plain);
    assert_eq!(expected.1[2], Run::Bytes(9007199254740993, ramp(40)[24..].to_vec()));
    for form in forms {
        assert_eq!(read_ten(form), expected);
    }
}

#[test]
fn harmless_faults_are_noted() {
    for (text, format, note) in [
        (meta("", "").replace("ci16_le", "ci16"), "ci16_le", "taken as ci16_le"),
        (meta("", "").replace("ci16_le", "ci8_le"), "ci8", "taken as ci8"),
        (meta(r#", "x:gain": -Infinity, "x:y": "\" NaN""#, ""), "ci16_le", "line 2: -Infinity"),
        (meta("", "").replace("ci16_le", "cf64_le"), "cf64_le", "last 8 bytes"),
    ] {
        let (info, _) = read_ten(text);
        assert_eq!((&*info.format.to_string(), info.notes.len()), (format, 1));
        assert_mentions(&info.notes, note);
    }
}

#[test]
fn options_replace_or_supply_what_the_file_says() {
    let folder = Folder::new();
    let tuned = meta("", r#"{"core:sample_start": 0, "core:frequency": 5}"#);
    let given = Overrides { center_hz: Some(6.0), bits: Some(12), ..at_rate(2000) };
    let (info, _) = read(&folder.pair(&tuned, &ramp(8)), &given);
    assert_eq!((info.rate.hz(), info.center_hz, info.format.bits()), (2000.0, Some(6.0), 12));
    for stated in ["file's 1 kS/s", "file's 5 Hz", "file's ci16_le"] {
        assert_mentions(&info.notes, stated);
    }
    let broken = tuned.replace("1000", "NaN").replace("ci16_le", "i16_le");
    let given = Overrides { rate: given.rate, ..as_format("ri16_le") };
    assert_eq!(read(&folder.pair(broken, &ramp(8)), &given).0.samples, 4);
}

const OWN: &str =
    r#", "core:extensions": [{"name": "rdaq", "version": "1.0.0", "optional": true}]"#;

#[test]
fn a_span_that_starts_before_the_first_sample_starts_with_a_gap() {
    let capture = r#"{"core:sample_start": 0, "core:global_index": 1500,
                      "core:datetime": "2020-01-01T00:00:01Z"}"#;
    let (info, runs) = read_ten(meta(&format!(r#"{OWN}, "rdaq:start_index": 500"#), capture));
    assert_eq!(runs, [Run::Gap(500, 1000), run(1500, 0..10)]);
    assert_eq!(info.start_time.unwrap().to_string(), "2020-01-01T00:00:00Z");
}

#[test]
fn a_jump_in_time_that_no_index_explains_gets_a_note() {
    let notes = |time: &str| {
        let first = r#"{"core:sample_start": 0, "core:datetime": "2020-01-01T00:00:00Z"}"#;
        let second =
            format!(r#"{{"core:sample_start": 5, "core:datetime": "2020-01-01T{time}Z"}}"#);
        read_ten(meta("", &format!("{first}, {second}"))).0.notes
    };
    assert_mentions(&notes("00:00:00.5"), "495 ms later");
    assert_eq!(notes("00:00:00.006"), Vec::<String>::new());
}

#[test]
fn our_extension_gives_what_core_sigmf_cannot() {
    let fields = r#", "rdaq:rate": [1000, 3], "rdaq:bits": 14, "rdaq:modelled": true,
                    "rdaq:state": "complete", "rdaq:end_index": 25"#;
    let text = meta(&format!("{OWN}{fields}"), "");
    let (info, runs) = read_ten(text.replace(": 1000,", ": 333.3333333333333,"));
    assert_eq!((info.rate, info.format.bits()), (Rate::new(1000, 3).unwrap(), 14));
    assert_eq!((info.modelled, info.notes), (true, vec![]));
    assert_eq!(runs, [run(0, 0..10), Run::Gap(10, 15)]);

    let (edited, _) = read_ten(&text);
    assert_eq!(edited.rate.hz(), 1000.0);
    assert_mentions(&edited.notes, "rdaq:rate");
    let (future, _) = read_ten(text.replace("1.0.0", "2.0.0"));
    assert_eq!(future.format.bits(), 16);
}

#[test]
fn an_unfinished_recording_is_read_only_as_far_as_it_is_committed() {
    let fields = format!(r#"{OWN}, "rdaq:state": "recording", "rdaq:committed_samples": 6"#);
    let (info, runs) = read_ten(meta(&fields, &captures(&[(0, 0), (4, 5), (6, 30)])));
    assert_eq!(runs, [run(0, 0..4), Run::Gap(4, 1), run(5, 4..6)]);
    assert_eq!(info.notes.len(), 1);
    assert_mentions(&info.notes, "rdaq recover");
}

#[test]
fn a_recording_with_100_000_gaps_opens_with_few_notes_and_reads_without_allocating() {
    const COUNT: u64 = 100_000;
    let capture = |n| {
        format!(r#"{{"core:sample_start":{n},"core:global_index":{},"core:frequency":{n}}}"#, 3 * n)
    };
    let annotation = |n| format!(r#"{{"core:sample_start":{n}}}"#);
    let list = |item: &dyn Fn(u64) -> String| (0..COUNT).map(item).collect::<Vec<_>>().join(",");
    let text = meta("", &list(&capture)).replace("[]", &format!("[{}]", list(&annotation)));
    let folder = Folder::new();
    let mut reader = Reader::open(&folder.pair(text, &ramp(4 * COUNT as usize)), &none()).unwrap();
    assert_eq!(reader.info().notes.len(), 1);
    assert_mentions(&reader.info().notes, "99998 more");
    let mut lost = 0;
    let reading = allocation_counter::measure(|| {
        loop {
            match reader.next(&mut [0; 64]).unwrap() {
                Piece::Gap { samples, .. } => lost += samples,
                Piece::Samples { .. } => {}
                Piece::End => break,
            }
        }
    });
    assert_eq!((lost, reading.count_total), (2 * (COUNT - 1), 0));
}
