//! Raw files, and what happens before any container is chosen.

use std::path::Path;

use rdaq_core::Align;
use rdaq_files::{Container, Overrides, Reader};

use crate::build::{chunk, meta, pcm, ramp, riff};
use crate::support::*;

#[test]
fn the_extension_gives_the_format() {
    let folder = Folder::new();
    for (extension, datatype, samples) in [
        ("cu8", "cu8", 24),
        ("CS8", "ci8", 24),
        ("complex16u", "cu8", 24),
        ("cs12", "ci12_lsb", 16),
        ("sc16", "ci16_le", 12),
        ("ci16", "ci16_le", 12),
        ("ci16_be", "ci16_be", 12),
        ("complex32s", "ci16_le", 12),
        ("cfile", "cf32_le", 6),
        ("cf64", "cf64_le", 3),
        ("s16", "ri16_le", 24),
        ("f32", "rf32_le", 12),
    ] {
        let (info, runs) = read(&folder.file(&format!("a.{extension}"), ramp(48)), &at_rate(10));
        assert_eq!((&*info.format.to_string(), info.samples), (datatype, samples), "{extension}");
        assert_eq!((info.container, runs), (Container::Raw, whole(&ramp(48))));
    }
}

#[test]
fn what_the_name_does_not_say_is_asked_for() {
    let folder = Folder::new();
    for name in ["a.bin", "a.dat", "a.iq", "a.raw", "a"] {
        assert_refused(&folder.file(name, ramp(8)), &at_rate(1), &["--format", "source.format"]);
    }
    assert_refused(&folder.file("a_2M.cu8", ramp(8)), &none(), &["--rate", "source.rate"]);
    folder.file("a.sigmf-meta", meta("", ""));
    assert_refused(&folder.path("a.dat"), &none(), &["open", "a.sigmf-meta"]);
}

#[test]
fn gqrx_and_rtl_433_names_give_rate_and_centre_unless_overridden() {
    let folder = Folder::new();
    let gqrx = folder.file("gqrx_20260131_120000_144800000_1800000_fc.raw", ramp(16));
    let (info, _) = read(&gqrx, &none());
    assert_eq!((info.rate.hz(), info.center_hz, info.samples), (1.8e6, Some(144.8e6), 2));
    let rtl = folder.file("g001_433.92M_250k.cu8", ramp(16));
    let (info, _) = read(&rtl, &none());
    assert_eq!((info.rate.hz(), info.center_hz), (250e3, Some(433.92e6)));
    assert_mentions(&info.notes, "433.92 MHz");
    assert_eq!(read(&rtl, &at_rate(7)).0.rate.hz(), 7.0);
}

#[test]
fn options_describe_a_file_with_a_header_and_a_ragged_end() {
    let folder = Folder::new();
    let given = Overrides {
        channels: Some(2),
        bits: Some(10),
        align: Some(Align::Right),
        skip_bytes: Some(5),
        center_hz: Some(-3.0),
        rate: at_rate(9).rate,
        ..as_format("ru16_le")
    };
    let (info, runs) = read(&folder.file("a.dat", ramp(20)), &given);
    assert_eq!(info.format.to_string(), "ru16_le (10 bits, right-aligned), 2 channels");
    assert_eq!((info.center_hz, runs), (Some(-3.0), whole(&ramp(20)[5..17])));
    assert_mentions(&info.notes, "last 3 bytes");
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let folder = Folder::new();
    let path = folder.file("a.cs16", ramp(8));
    for (given, option) in [
        (Overrides { skip_bytes: Some(8), ..at_rate(1) }, "--skip"),
        (Overrides { channels: Some(9), ..at_rate(1) }, "--channels"),
        (Overrides { bits: Some(17), ..at_rate(1) }, "--bits"),
        (Overrides { align: Some(Align::Right), ..at_rate(1) }, "--align"),
        (Overrides { center_hz: Some(f64::NAN), ..at_rate(1) }, "--center"),
    ] {
        assert_refused(&path, &given, &[option]);
    }
}

#[test]
fn content_outranks_the_name_until_format_and_skip_force_raw() {
    let folder = Folder::new();
    let bytes = riff(&[pcm(1, 16), chunk(b"data", &ramp(8))]);
    let path = folder.file("a.cu8", &bytes);
    assert_eq!(read(&path, &none()).0.container, Container::Wav);
    let forced = Overrides { skip_bytes: Some(0), rate: at_rate(1).rate, ..as_format("ru8") };
    assert_eq!(read(&path, &forced).1, whole(&bytes));
    let metadata = folder.pair("not JSON", &ramp(8));
    assert_eq!(read(&metadata, &forced).1, whole(&ramp(8)));
    assert_refused(&folder.file("b.wav", ramp(64)), &none(), &["named like a WAV", "--skip"]);
    assert_refused(&folder.file("c.cu8", b"\x1f\x8b\x08\0\0\0"), &at_rate(1), &["gunzip"]);
}

#[test]
fn what_is_not_a_file_of_samples_is_refused_without_waiting() {
    let folder = Folder::new();
    assert_refused(&folder.path("absent.cu8"), &at_rate(1), &["no such file"]);
    assert_refused(&folder.file("empty.cu8", ""), &at_rate(1), &["empty"]);
    assert_refused(&folder.file("byte.cu8", "x"), &at_rate(1), &["no whole sample"]);
    std::fs::create_dir(folder.path("folder")).unwrap();
    assert_refused(&folder.path("folder"), &at_rate(1), &["directory"]);
    assert_refused(Path::new("/dev/null"), &at_rate(1), &["device"]);
    // A pipe that nobody writes to, named directly and as the other half of a pair.
    let pipe = folder.path("a.sigmf-data");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert_refused(&pipe, &none(), &["pipe"]);
    assert_refused(&folder.file("a.sigmf-meta", meta("", "")), &none(), &["a.sigmf-data", "pipe"]);
}

#[test]
fn a_tiny_buffer_or_a_shrinking_file_is_an_error_and_not_an_end() {
    let folder = Folder::new();
    let mut reader = Reader::open(&folder.file("a.cs16", ramp(16)), &at_rate(1)).unwrap();
    assert!(reader.next(&mut [0; 3]).unwrap_err().to_string().contains("cannot hold one sample"));
    folder.file("a.cs16", ramp(4));
    assert!(reader.next(&mut [0; 16]).unwrap_err().to_string().contains("became shorter"));
}
