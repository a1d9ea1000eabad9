//! Containers built by hand, so that no expected value passes through the code under test or the
//! libraries that it uses.

/// Bytes that differ from their neighbours and do not repeat at any power of two.
pub(crate) fn ramp(len: usize) -> Vec<u8> {
    (0..len).map(|at| (at % 251) as u8).collect()
}

/// Metadata for `ci16_le` at 1000 S/s. `global` is further fields, each with a leading comma.
pub(crate) fn meta(global: &str, captures: &str) -> String {
    format!(
        r#"{{"global": {{"core:datatype": "ci16_le", "core:version": "1.2.6",
             "core:sample_rate": 1000{global}}},
           "captures": [{captures}], "annotations": []}}"#
    )
}

/// Captures from pairs of `sample_start` and `global_index`.
pub(crate) fn captures(starts: &[(u64, u64)]) -> String {
    let capture = |(start, index): &(u64, u64)| {
        format!(r#"{{"core:sample_start": {start}, "core:global_index": {index}}}"#)
    };
    starts.iter().map(capture).collect::<Vec<_>>().join(",")
}

pub(crate) fn header(id: &[u8; 4], size: u32) -> Vec<u8> {
    [*id, size.to_le_bytes()].concat()
}

pub(crate) fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [&header(id, body.len() as u32), body, &[0][..body.len() % 2]].concat()
}

/// The body of a `fmt ` chunk at 8000 S/s.
pub(crate) fn fmt_body(tag: u16, channels: u16, bits: u16) -> Vec<u8> {
    let frame = channels * bits.div_ceil(8);
    let rates = [8000, 8000 * u32::from(frame)].map(u32::to_le_bytes).concat();
    let [tag, channels, frame, bits] = [tag, channels, frame, bits].map(u16::to_le_bytes);
    [&tag[..], &channels, &rates, &frame, &bits].concat()
}

pub(crate) fn pcm(channels: u16, bits: u16) -> Vec<u8> {
    chunk(b"fmt ", &fmt_body(1, channels, bits))
}

pub(crate) fn extensible(tag: u8, channels: u16, bits: u16, valid_bits: u8) -> Vec<u8> {
    let extra = [22, 0, valid_bits, 0, 0, 0, 0, 0];
    let guid = [tag, 0, 0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xAA, 0, 0x38, 0x9B, 0x71];
    chunk(b"fmt ", &[&fmt_body(0xFFFE, channels, bits)[..], &extra, &guid].concat())
}

pub(crate) fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    let body = chunks.concat();
    [&header(b"RIFF", body.len() as u32 + 4)[..], b"WAVE", &body].concat()
}

/// An RF64 or BW64 file of 16-bit mono, up to where its samples start.
pub(crate) fn rf64_head(magic: &[u8; 4], data_bytes: u64) -> Vec<u8> {
    let sizes = [data_bytes + 72, data_bytes, data_bytes / 2].map(u64::to_le_bytes).concat();
    let ds64 = chunk(b"ds64", &[&sizes[..], &[0; 4]].concat());
    [header(magic, u32::MAX), b"WAVE".into(), ds64, pcm(1, 16), header(b"data", u32::MAX)].concat()
}

/// A ustar header. `kind` is `0` for a file, `x` for pax records and `L` for a GNU long name.
pub(crate) fn tar_header(name: &str, kind: u8, size: usize) -> Vec<u8> {
    let mut block = vec![0; 512];
    let mut put = |at: usize, text: &[u8]| block[at..at + text.len()].copy_from_slice(text);
    put(0, name.as_bytes());
    put(100, b"0000644");
    put(124, format!("{size:011o}").as_bytes());
    put(148, b"        ");
    put(156, &[kind]);
    put(257, b"ustar\x0000");
    let sum: u32 = block.iter().copied().map(u32::from).sum();
    block[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    block
}

pub(crate) fn member(name: &str, kind: u8, body: &[u8]) -> Vec<u8> {
    let mut bytes = [&tar_header(name, kind, body.len()), body].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

/// A pax header with one record, whose length counts its own digits.
pub(crate) fn pax(key: &str, value: &str) -> Vec<u8> {
    let record = |length: usize| format!("{length} {key}={value}\n");
    let length = (1..1000).find(|length| record(*length).len() == *length).unwrap();
    member("PaxHeader", b'x', record(length).as_bytes())
}

pub(crate) fn tar(members: &[Vec<u8>]) -> Vec<u8> {
    [members.concat(), vec![0; 1024]].concat()
}
