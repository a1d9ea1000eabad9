//! SigMF recordings that must not be read, and what the message must tell.

use rdaq_files::Overrides;

use crate::build::{captures, meta, ramp};
use crate::support::*;

#[test]
fn metadata_that_leaves_the_samples_in_doubt_names_the_field_and_the_cure() {
    let folder = Folder::new();
    let plain = meta("", "");
    let mandatory = r#", "core:extensions": [{"name": "x", "version": "1", "optional": false}]"#;
    for (text, words) in [
        (plain.replace("1000", "1000,"), ["not valid JSON", "line 2"]),
        ("[1, 2]".into(), ["\"global\"", "top level"]),
        (plain.replace("core:sample_rate", "x:y"), ["core:sample_rate", "--rate"]),
        (plain.replace("1000", "0"), ["core:sample_rate is 0", "source.rate"]),
        (plain.replace("1000", "NaN"), ["core:sample_rate", "--rate"]),
        (plain.replace("ci16_le", "cf16_le"), ["cf16_le", "--format"]),
        (meta(r#", "core:sample_rate": 5"#, ""), ["core:sample_rate twice", "remove"]),
        (meta(r#", "core:num_channels": 0"#, ""), ["core:num_channels", "1 or more"]),
        (meta(r#", "core:num_channels": 9"#, ""), ["core:num_channels", "1 to 8"]),
        (meta(r#", "core:trailing_bytes": 999"#, ""), ["a.sigmf-data", "no whole sample"]),
        (meta(mandatory, ""), ["core:extensions[0]: x", "mandatory"]),
        (meta("", r#"{"core:sample_start": 1.5}"#), ["captures[0]", "whole number"]),
        (meta("", r#"{"core:sample_start": -1}"#), ["core:sample_start is -1", "whole number"]),
        (meta("", "7"), ["captures[0] is 7", "object"]),
        (meta("", &captures(&[(0, 9), (5, 10)])), ["captures[1]", "goes back to 10 from 14"]),
        (meta("", &captures(&[(0, (1 << 63) - 5)])), ["captures[0]", "2^63"]),
    ] {
        assert_refused(&folder.pair(text, &ramp(40)), &none(), &words);
    }
}

#[test]
fn options_that_contradict_the_metadata_are_refused() {
    let folder = Folder::new();
    let path = folder.pair(meta("", ""), &ramp(40));
    assert_refused(&path, &as_format("cu8"), &["--format", "says cu8", "says ci16_le"]);
    assert_refused(&path, &Overrides { channels: Some(2), ..none() }, &["source.channels"]);
    assert_refused(&path, &Overrides { skip_bytes: Some(16), ..none() }, &["--skip"]);
}

#[test]
fn a_missing_half_is_named() {
    let folder = Folder::new();
    assert_refused(&folder.file("a.sigmf-meta", meta("", "")), &none(), &["a.sigmf-data, is miss"]);
    let only = folder.file("b.sigmf-meta", meta(r#", "core:metadata_only": true"#, ""));
    assert_refused(&only, &none(), &["core:metadata_only"]);
    let data = folder.file("c.sigmf-data", ramp(8));
    assert_refused(&data, &none(), &["c.sigmf-meta, is missing", "--format"]);
    let described = Overrides { rate: at_rate(1).rate, ..as_format("cu8") };
    assert_eq!(read(&data, &described).1, whole(&ramp(8)));
}

#[test]
fn a_dataset_outside_the_directory_is_not_read() {
    let folder = Folder::new();
    let outside = folder.file("outside.dat", ramp(8));
    std::fs::create_dir(folder.path("inner")).unwrap();
    for name in ["../outside.dat", outside.to_str().unwrap(), "..", ""] {
        let text = meta(&format!(r#", "core:dataset": "{name}""#), "");
        assert_refused(&folder.file("inner/a.sigmf-meta", text), &none(), &["only its name"]);
    }
}

#[test]
fn limits_are_stated_when_they_are_passed() {
    let folder = Folder::new();
    let nested =
        |depth| meta(&format!(r#", "x:y": {}{}"#, "[".repeat(depth), "]".repeat(depth)), "");
    assert_eq!(read(&folder.pair(nested(62), &ramp(8)), &none()).0.samples, 2);
    for (text, limit) in [
        (nested(63), "limit of 64 levels"),
        (meta("", &["{}"; 250_001].join(",")), "captures is past the limit of 250000"),
        (meta(&r#", "x:y": 0"#.repeat(10_000), ""), "global is past the limit of 10000"),
    ] {
        assert_refused(&folder.pair(text, &ramp(8)), &none(), &[limit]);
    }
    let huge = folder.sparse("a.sigmf-meta", b"{", 48 << 20, b"");
    assert_refused(&huge, &none(), &["limit of 48 MiB"]);
}
