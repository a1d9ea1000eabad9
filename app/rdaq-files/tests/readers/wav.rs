//! WAV files as the specification has them, and as recorders really leave them.

use rdaq_core::Align;
use rdaq_files::{FileInfo, Overrides, Reader};

use crate::build::*;
use crate::support::*;

#[track_caller]
fn read_wav(chunks: &[Vec<u8>], given: &Overrides) -> (FileInfo, Vec<Run>) {
    read(&Folder::new().file("a.wav", riff(chunks)), given)
}

fn data(len: usize) -> Vec<u8> {
    chunk(b"data", &ramp(len))
}

#[test]
fn every_word_type_and_channel_count_passes_unchanged() {
    for (fmt, expected) in [
        (pcm(1, 8), "ru8"),
        (pcm(2, 8), "cu8"),
        (pcm(1, 16), "ri16_le"),
        (pcm(2, 12), "ci16_le (12 bits, left-aligned)"),
        (pcm(3, 32), "ri32_le, 3 channels"),
        (chunk(b"fmt ", &fmt_body(3, 2, 32)), "cf32_le"),
        (chunk(b"fmt ", &fmt_body(3, 1, 64)), "rf64_le"),
        (extensible(1, 8, 16, 14), "ri16_le (14 bits, left-aligned), 8 channels"),
        (extensible(1, 1, 32, 24), "ri32_le (24 bits, left-aligned)"),
        (extensible(3, 2, 32, 32), "cf32_le"),
    ] {
        let (info, runs) = read_wav(&[fmt, data(48)], &none());
        assert_eq!((&*info.format.to_string(), info.rate.hz()), (expected, 8000.0));
        assert_eq!(runs, whole(&ramp(48)));
    }
}

#[test]
fn words_of_24_bits_keep_their_value() {
    let values = |(info, runs): (FileInfo, Vec<Run>)| {
        let [Run::Bytes(_, bytes)] = &runs[..] else { panic!("{runs:?}") };
        let mut values = [0.0; 2];
        info.format.decode(bytes, &mut values);
        values
    };
    let little = [pcm(1, 24), chunk(b"data", &[0x00, 0x00, 0x40, 0x00, 0x00, 0xFC])];
    assert_eq!(values(read_wav(&little, &none())), [0.5, -1.0 / 32.0]);
    let low_20 = Overrides { bits: Some(20), align: Some(Align::Right), ..none() };
    assert_eq!(values(read_wav(&little, &low_20)), [0.0, -0.5]);

    let folder = Folder::new();
    let big = b"RIFX\0\0\0\x2aWAVEfmt \0\0\0\x10\0\x01\0\x01\0\0\x1f\x40\0\0\x5d\xc0\0\x03\0\x18\
                data\0\0\0\x06\x40\0\0\xfc\0\0";
    let big = folder.file("a.wav", big);
    assert_eq!(read(&big, &none()).0.format.to_string(), "ri32_be (24 bits, left-aligned)");
    assert_eq!(values(read(&big, &none())), [0.5, -1.0 / 32.0]);
    assert_eq!(values(read(&big, &low_20)), [0.0, -0.5]);
    assert_refused(&big, &Overrides { bits: Some(28), ..none() }, &["--bits", "2 to 24"]);
}

#[test]
fn stereo_is_iq_with_a_note_unless_two_channels_are_asked_for() {
    let stereo = [pcm(2, 16), data(16)];
    assert_mentions(&read_wav(&stereo, &none()).0.notes, "--channels 2");
    let (info, _) = read_wav(&stereo, &Overrides { channels: Some(2), ..none() });
    assert_eq!((&*info.format.to_string(), info.notes.len()), ("ri16_le, 2 channels", 0));
    let (info, _) = read_wav(&[pcm(4, 16), data(16)], &as_format("ci16_le"));
    assert_eq!(info.format.to_string(), "ci16_le, 2 channels");

    let folder = Folder::new();
    let path = folder.file("a.wav", riff(&stereo));
    assert_refused(&path, &Overrides { channels: Some(3), ..none() }, &["--channels", "says 3"]);
    assert_refused(&path, &as_format("cf32_le"), &["--format", "ci16_le", "--skip"]);
    assert_refused(&path, &Overrides { skip_bytes: Some(4), ..none() }, &["--skip", "--format"]);
}

#[test]
fn other_chunks_are_passed_over_padded_or_not() {
    let unpadded = [header(b"note", 3), b"abc".into()].concat();
    let chunks =
        [chunk(b"JUNK", b"x"), data(3), unpadded, data(0), pcm(1, 8), data(5), chunk(b"LIST", b"")];
    let (info, runs) = read_wav(&chunks, &none());
    assert_eq!((runs, info.notes), (whole(&[0, 1, 2, 0, 1, 2, 3, 4]), vec![]));
}

#[test]
fn many_data_chunks_are_read_in_constant_memory() {
    let folder = Folder::new();
    let measure = |count: usize| {
        let block = [chunk(b"kiwi", &[0; 10]), data(6)].concat();
        let path = folder.file("a.wav", riff(&[pcm(2, 24), block.repeat(count)]));
        let mut reader = None;
        let opening = allocation_counter::measure(|| reader = Reader::open(&path, &none()).ok());
        let mut reader = reader.unwrap();
        assert_eq!(reader.info().samples, count as u64);
        let reading = allocation_counter::measure(|| {
            while reader.next(&mut [0; 100]).unwrap() != rdaq_files::Piece::End {}
        });
        assert_eq!(reading.count_total, 0);
        opening.bytes_max
    };
    assert_eq!(measure(20_000), measure(2));
}

#[test]
fn sizes_never_filled_in_mean_the_rest_of_the_file() {
    // These samples start like a chunk header whose size would fit.
    let samples = [&b"abcd\x02\0\0\0"[..], &ramp(24)].concat();
    for size in [0, u32::MAX, 0x7FFF_F000] {
        let (info, runs) = read_wav(&[pcm(1, 16), header(b"data", size), samples.clone()], &none());
        assert_eq!(runs, whole(&samples));
        assert_mentions(&info.notes, "never filled in");
    }
}

#[test]
fn a_cut_file_gives_its_whole_samples_and_a_tail_is_not_taken_for_samples() {
    let (info, runs) = read_wav(&[pcm(1, 16), header(b"data", 100), ramp(7)], &none());
    assert_eq!(runs, whole(&ramp(6)));
    assert_mentions(&info.notes, "7 of 100");
    let (info, runs) = read_wav(&[pcm(1, 16), data(6), vec![0; 128]], &none());
    assert_eq!(runs, whole(&ramp(6)));
    assert_mentions(&info.notes, "128 B");
}

#[test]
fn files_past_4_gib_have_all_their_samples() {
    let folder = Folder::new();
    let bytes = (1 << 32) + 1000;
    let wrapped = riff(&[pcm(1, 16), header(b"data", 1000)]);
    for head in [rf64_head(b"RF64", bytes), rf64_head(b"BW64", bytes), wrapped] {
        let path = folder.sparse("a.wav", &head, bytes, &chunk(b"LIST", b"INFO"));
        assert_eq!(Reader::open(&path, &none()).unwrap().info().samples, bytes / 2);
    }
    let unfinished = folder.file("b.wav", [rf64_head(b"RF64", 0), ramp(20)].concat());
    assert_eq!(read(&unfinished, &none()).1, whole(&ramp(20)));
}

#[test]
fn the_centre_comes_from_a_binary_auxi_chunk_only() {
    let time = [2026u16, 1, 6, 31, 12, 0, 0, 0].map(u16::to_le_bytes).concat();
    let binary = [&time[..], &time, &7_100_000u32.to_le_bytes(), &[0; 128]].concat();
    let xml = r#"<?xml version="1.0"?><Root/>"#.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (body, center) in [(binary, Some(7.1e6)), (xml, None)] {
        let (info, _) = read_wav(&[pcm(2, 16), chunk(b"auxi", &body), data(4)], &none());
        assert_eq!(info.center_hz, center);
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    let folder = Folder::new();
    let mut no_rate = pcm(1, 16);
    no_rate[12..16].fill(0);
    for (chunks, words) in [
        (vec![chunk(b"fmt ", &fmt_body(0x55, 1, 16)), data(4)], "0x0055"),
        (vec![chunk(b"fmt ", &[1, 0, 1, 0]), data(4)], "ends after 4 bytes"),
        (vec![pcm(0, 16), data(4)], "0 channels"),
        (vec![pcm(9, 8), data(9)], "1 to 8"),
        (vec![pcm(1, 64), data(8)], "64-bit integers"),
        (vec![no_rate, data(4)], "--rate"),
        (vec![data(4)], "no whole fmt chunk"),
        (vec![pcm(1, 16)], "no data chunk"),
        (vec![pcm(1, 16), data(0)], "no whole sample"),
        (vec![pcm(1, 16), data(4), pcm(1, 8), data(4)], "second fmt chunk"),
        (vec![pcm(1, 16), chunk(b"JUNK", b"").repeat(10_001), data(4)], "limit of 10000"),
    ] {
        assert_refused(&folder.file("a.wav", riff(&chunks)), &none(), &[words]);
    }
}
