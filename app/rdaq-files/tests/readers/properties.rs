//! What must hold for every file and every buffer. The seed is fixed, so a failure repeats.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rdaq_files::{Reader, check_sigmf};

use crate::build::*;
use crate::support::*;

/// Numbers on the edges of what metadata may hold, and things that are not numbers.
const EDGE_VALUES: &[&str] = &[
    "0",
    "1",
    "3",
    "10",
    "11",
    "-1",
    "1e-300",
    "1e999",
    "4611686018427387904",
    "9223372036854775800",
    "9223372036854775807",
    "18446744073709551615",
    "NaN",
    "null",
    "[]",
    "\"é\"",
];

/// Metadata with a `#` for each number that steers the reader, and a sound value for each.
const TEMPLATE: &str = r#"{"global": {"core:datatype": "ci16_le", "core:sample_rate": #,
    "core:num_channels": #, "core:offset": #, "core:trailing_bytes": #, "rdaq:bits": #,
    "rdaq:rate": [#, #], "rdaq:end_index": #, "rdaq:state": #, "rdaq:committed_samples": #},
  "captures": [
    {"core:sample_start": #, "core:global_index": #, "core:header_bytes": #},
    {"core:sample_start": #, "core:global_index": #, "core:header_bytes": #,
     "core:datetime": "2026-01-31T12:00:00.5Z"}],
  "annotations": [{"core:sample_start": #, "core:sample_count": #}]}"#;
const SOUND_VALUES: &str = r#"10 1 0 2 12 10 1 99 "recording" 9 0 5 1 4 20 1 0 1"#;

fn filled_template(changes: &[(Index, &'static str)]) -> String {
    let mut values: Vec<&str> = SOUND_VALUES.split(' ').collect();
    for (which, value) in changes {
        *which.get_mut(&mut values) = value;
    }
    values.into_iter().fold(TEMPLATE.to_owned(), |text, value| text.replacen('#', value, 1))
}

/// Whatever opens must keep every promise of the stream; whatever does not must say where.
fn assert_reads_or_refuses(path: &Path) {
    let folder = path.parent().unwrap().to_str().unwrap();
    let read = Reader::open(path, &none()).map(|mut reader| drain(&mut reader, 200));
    let checked = check_sigmf(path, &mut |_, _| {});
    for error in [read.err(), checked.err()].into_iter().flatten() {
        assert!(error.to_string().starts_with(folder), "{error}");
    }
}

fn sound_files() -> Vec<(&'static str, Vec<u8>)> {
    let text = filled_template(&[]).into_bytes();
    let data = || chunk(b"data", &ramp(18));
    let archived = [pax("path", "a.sigmf-meta"), member("m", b'0', &text)].concat();
    vec![
        ("a.wav", riff(&[extensible(1, 2, 24, 20), chunk(b"auxi", &[1; 37]), data(), data()])),
        ("a.wav", [rf64_head(b"RF64", 20), ramp(20)].concat()),
        ("a.sigmf", [archived, member("a.sigmf-data", b'0', &ramp(44))].concat()),
        ("a.sigmf-meta", text),
    ]
}

#[test]
fn the_files_that_get_damaged_are_sound_to_begin_with() {
    let folder = Folder::new();
    folder.file("a.sigmf-data", ramp(44));
    let samples = |(name, bytes)| read(&folder.file(name, bytes), &none()).0.samples;
    assert_eq!(sound_files().into_iter().map(samples).collect::<Vec<_>>(), [6, 10, 9, 9]);
}

#[test]
fn a_file_cut_at_any_byte_reads_or_is_refused() {
    let folder = Folder::new();
    folder.file("a.sigmf-data", ramp(44));
    for (name, bytes) in sound_files() {
        for len in 0..bytes.len() {
            assert_reads_or_refuses(&folder.file(name, &bytes[..len]));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(0x7264_6171),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn captures_give_the_same_stream_with_any_buffer_and_after_any_rewind(
        parts in vec((prop_oneof![Just(0), 1..1u64 << 40], 0..9usize, 1..20usize), 1..8),
        buffers in vec(4..200usize, 2),
        pieces_before_rewind in 0..5,
    ) {
        let (mut data, mut described, mut expected) = (vec![], vec![], vec![]);
        let (mut position, mut index) = (0, 0);
        for (lost, header_bytes, samples) in parts {
            if lost > 0 && position > 0 {
                expected.push(Run::Gap(index, lost));
            }
            index += lost;
            described.push(format!(
                r#"{{"core:sample_start": {position}, "core:global_index": {index},
                     "core:header_bytes": {header_bytes}}}"#
            ));
            let bytes = ramp(4 * (position + samples)).split_off(4 * position);
            data.extend([vec![0xFF; header_bytes], bytes.clone()].concat());
            match expected.last_mut() {
                Some(Run::Bytes(_, run)) => run.extend(bytes),
                _ => expected.push(Run::Bytes(index, bytes)),
            }
            position += samples;
            index += samples as u64;
        }
        let folder = Folder::new();
        let path = folder.pair(meta("", &described.join(",")), &data);
        let mut reader = Reader::open(&path, &none()).unwrap();
        for buffer_bytes in buffers {
            prop_assert_eq!(&drain(&mut reader, buffer_bytes), &expected);
            reader.rewind();
            for _ in 0..pieces_before_rewind {
                reader.next(&mut [0; 12]).unwrap();
            }
            reader.rewind();
        }
    }

    #[test]
    fn data_chunks_give_the_same_stream_with_any_buffer(
        channels in 1..=8usize,
        word_bytes in 1..=4usize,
        mut parts in vec((0..20usize, vec(any::<u8>(), 0..6)), 1..8),
        buffers in vec(32..300usize, 2),
    ) {
        parts[0].0 += 1;
        let mut chunks = vec![pcm(channels as u16, 8 * word_bytes as u16)];
        let mut stored = vec![];
        for (frames, other) in parts {
            let bytes = ramp(stored.len() + frames * channels * word_bytes).split_off(stored.len());
            chunks.extend([chunk(b"data", &bytes), chunk(b"misc", &other)]);
            stored.extend(bytes);
        }
        if word_bytes == 3 {
            stored = stored.chunks(3).flat_map(|word| [&[0], word].concat()).collect();
        }
        let folder = Folder::new();
        let mut reader = Reader::open(&folder.file("a.wav", riff(&chunks)), &none()).unwrap();
        for buffer_bytes in buffers {
            prop_assert_eq!(drain(&mut reader, buffer_bytes), whole(&stored));
            reader.rewind();
        }
    }

    #[test]
    fn a_file_with_changed_bytes_reads_or_is_refused(
        changes in vec((any::<Index>(), prop_oneof![Just(0), Just(0xFF), any::<u8>()]), 1..5),
    ) {
        let folder = Folder::new();
        folder.file("a.sigmf-data", ramp(44));
        for (name, mut bytes) in sound_files() {
            for (at, byte) in &changes {
                *at.get_mut(&mut bytes) = *byte;
            }
            assert_reads_or_refuses(&folder.file(name, bytes));
        }
    }

    #[test]
    fn metadata_with_extreme_numbers_reads_or_is_refused(
        changes in vec((any::<Index>(), select(EDGE_VALUES)), 1..6),
    ) {
        let folder = Folder::new();
        assert_reads_or_refuses(&folder.pair(filled_template(&changes), &ramp(44)));
    }
}
