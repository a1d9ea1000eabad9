//! SigMF archives, read where they lie.

use rdaq_files::{Container, Reader};

use crate::build::*;
use crate::support::*;

fn metadata(name: &str) -> Vec<u8> {
    member(name, b'0', meta("", "").as_bytes())
}

fn dataset(name: &str) -> Vec<u8> {
    member(name, b'0', &ramp(600))
}

#[test]
fn any_layout_and_any_kind_of_long_name_is_read() {
    let folder = Folder::new();
    let long = |extension| format!("{}/a.sigmf-{extension}", "d".repeat(200));
    let gnu = |extension| member("././@LongLink", b'L', (long(extension) + "\0").as_bytes());
    let foreign = meta(r#", "core:dataset": "b.dat""#, "");
    for members in [
        vec![metadata("a.sigmf-meta"), dataset("./a.sigmf-data")],
        vec![member("x/", b'5', b""), dataset("x/a.sigmf-data"), metadata("x/a.sigmf-meta")],
        vec![pax("path", &long("meta")), metadata("1"), pax("path", &long("data")), dataset("2")],
        vec![gnu("meta"), metadata("1"), gnu("data"), dataset("2")],
        vec![metadata("._a.sigmf-meta"), metadata("a.sigmf-meta"), dataset("a.sigmf-data")],
        vec![member("x/a.sigmf-meta", b'0', foreign.as_bytes()), dataset("x/b.dat")],
    ] {
        folder.file("one.sigmf", tar(&members));
        folder.file("renamed.bin", tar(&members));
        for name in ["one.sigmf", "one", "renamed.bin"] {
            let (info, runs) = read(&folder.path(name), &none());
            assert_eq!((info.container, runs), (Container::SigmfArchive, whole(&ramp(600))));
        }
    }
}

#[test]
fn a_dataset_past_8_gib_takes_its_size_from_pax() {
    let folder = Folder::new();
    let bytes = 9 << 30;
    let head = [pax("size", &format!("{bytes}")), tar_header("a.sigmf-data", b'0', 0)].concat();
    let path = folder.sparse("a.sigmf", &head, bytes, &tar(&[metadata("a.sigmf-meta")]));
    assert_eq!(Reader::open(&path, &none()).unwrap().info().samples, bytes / 4);
}

#[test]
fn a_cut_archive_gives_the_samples_that_are_left() {
    let folder = Folder::new();
    let bytes = tar(&[metadata("a.sigmf-meta"), dataset("a.sigmf-data")]);
    let (info, runs) = read(&folder.file("a.sigmf", &bytes[..3 * 512 + 100]), &none());
    assert_eq!(runs, whole(&ramp(100)));
    assert_mentions(&info.notes, "cut short by 500 B");
}

#[test]
fn what_is_not_one_plain_recording_is_refused_with_a_cure() {
    let folder = Folder::new();
    let a = || metadata("a.sigmf-meta");
    let sparse = pax("GNU.sparse.name", "a.sigmf-data");
    for (bytes, words) in [
        (tar(&[a(), metadata("b.sigmf-meta")]), ["(a.sigmf-meta, b.sigmf-meta)", "tar -xf"]),
        (tar(&[dataset("a.sigmf-data")]), ["no .sigmf-meta", "tar -xf"]),
        (tar(&[a(), dataset("x/a.sigmf-data")]), ["(a.sigmf-meta)", "is missing"]),
        (tar(&[a(), member("a.sigmf-data", b'2', b"")]), ["link", "tar -xf"]),
        (tar(&[a(), sparse, dataset("GNUSparseFile.1/a")]), ["sparse", "tar -xf"]),
        (a()[..600].to_vec(), ["ends inside the metadata", "copy it again"]),
        (ramp(2000), ["tar archive cannot be read", "copy it again"]),
        (b"\xfd7zXZ\0\0".to_vec(), ["xz", "unxz"]),
        (b"PK\x03\x04".to_vec(), ["zip", "unzip"]),
    ] {
        assert_refused(&folder.file("a.sigmf", bytes), &none(), &words);
    }
    let endless_name = folder.sparse("b.sigmf", &tar_header("n", b'L', 1 << 32), 1 << 32, b"");
    assert_refused(&endless_name, &none(), &["limit of 16 MiB"]);
}
