//! WAV in its RIFF, RIFX, RF64 and BW64 forms. Audio libraries stop at the first data chunk and
//! trust its size, which loses most of a KiwiSDR file and all of a crashed recording.

mod chunks;
mod format;

use rdaq_core::{Rate, units};

pub(crate) use chunks::DataChunks;
use chunks::{Chunk, Chunks, DATA, Repair};
use format::WavFormat;

use crate::description::Description;
use crate::error::{FileError, Problem, READ_AS_RAW};
use crate::extents::Extents;
use crate::input::Input;
use crate::notes::Notes;
use crate::{Container, Overrides, Reader};

/// Most chunks in a row that hold no sample.
const MAX_IDLE_CHUNKS: u32 = 10_000;
const FMT: [u8; 4] = *b"fmt ";
/// SpectraVue's chunk, which most SDR programs write.
const AUXI: [u8; 4] = *b"auxi";

pub(crate) fn starts_like_wav(head: &[u8]) -> bool {
    [b"RIFF", b"RIFX", b"RF64", b"BW64"].iter().any(|magic| head.starts_with(*magic))
        && head.get(8..12) == Some(b"WAVE")
}

pub(crate) fn open(input: Input, given: &Overrides) -> Result<Reader, FileError> {
    let chunks = Chunks::new(&input)?;
    let stored = find_format(&input, chunks)?;
    let format = stored.as_signal(given).map_err(|problem| input.error(problem))?;
    let mut description = Description::new(Container::Wav, format, 0);
    description.rate = Rate::new(stored.rate_hz, 1).ok();
    if format.is_complex() && stored.channels == 2 && given.format.is_none() {
        let text = "the two channels are read as I and Q; --channels 2 (source.channels in a \
                    config) reads them as two real channels";
        description.notes.add("stereo", text);
    }
    survey(&input, chunks, stored, &mut description)?;
    let data = DataChunks::new(chunks, stored.frame_bytes(), description.samples);
    let info = description.resolve(given).map_err(|problem| input.error(problem))?;
    let reader = Reader::new(input, info, Extents::Wav(data));
    Ok(if stored.is_24_bit() { reader.widening() } else { reader })
}

/// Looks past data chunks too: a few writers put the format last.
fn find_format(input: &Input, mut chunks: Chunks) -> Result<WavFormat, FileError> {
    for _ in 0..MAX_IDLE_CHUNKS {
        match chunks.next(input)? {
            Some(chunk) if chunk.id == FMT => return read_format(input, &chunks, chunk),
            Some(_) => {}
            None => return Err(input.error(Problem::Wav("it has no whole fmt chunk".to_owned()))),
        }
    }
    Err(too_many_chunks(input))
}

fn read_format(input: &Input, chunks: &Chunks, chunk: Chunk) -> Result<WavFormat, FileError> {
    let mut body = [0; format::LONGEST];
    let body = read_body(input, chunk, &mut body)?;
    WavFormat::parse(body, chunks.order).map_err(|problem| input.error(problem))
}

fn read_body<'a>(input: &Input, chunk: Chunk, room: &'a mut [u8]) -> Result<&'a [u8], FileError> {
    let bytes = chunk.bytes.min(room.len() as u64) as usize;
    input.read_up_to(chunk.offset, &mut room[..bytes])
}

/// Walks the whole file to count its samples and to note what is odd about it.
fn survey(
    input: &Input,
    mut chunks: Chunks,
    stored: WavFormat,
    description: &mut Description,
) -> Result<(), FileError> {
    let mut idle_chunks = 0;
    let mut has_data = false;
    while let Some(chunk) = chunks.next(input)? {
        idle_chunks += 1;
        match chunk.id {
            DATA => {
                has_data = true;
                if chunk.bytes >= stored.frame_bytes() {
                    idle_chunks = 0;
                }
                description.samples += chunk.bytes / stored.frame_bytes();
                note_data_faults(chunk, stored.frame_bytes(), &mut description.notes);
            }
            FMT if read_format(input, &chunks, chunk)? != stored => {
                let why = format!("a second fmt chunk, at byte {}, differs", chunk.offset);
                return Err(input.error(Problem::Wav(why)));
            }
            AUXI if description.center_hz.is_none() => {
                description.center_hz = center_in_auxi(input, &chunks, chunk)?;
            }
            _ => {}
        }
        if idle_chunks > MAX_IDLE_CHUNKS {
            return Err(too_many_chunks(input));
        }
    }
    if !has_data {
        return Err(input.error(Problem::Wav("it has no data chunk".to_owned())));
    }
    if let left @ 1.. = chunks.bytes_left(input) {
        let text = format!(
            "the last {} of the file belong to no chunk and are left out; {READ_AS_RAW}",
            units::bytes(left)
        );
        description.notes.add("tail", text);
    }
    Ok(())
}

fn note_data_faults(chunk: Chunk, frame_bytes: u64, notes: &mut Notes) {
    match chunk.repair {
        Some(Repair::NeverFilledIn) => {
            notes.add("size", "the data size was never filled in, so all of the file is read");
        }
        Some(Repair::Wrapped) => {
            notes.add("size", "the data size wrapped past 4 GiB, so the file's length is used");
        }
        Some(Repair::CutShort { stated }) => {
            let present = chunk.bytes;
            notes.add("size", format!("the file is cut short: {present} of {stated} data bytes"));
        }
        None => {}
    }
    if let spare @ 1.. = chunk.bytes % frame_bytes {
        notes.add(
            "partial",
            format_args!("a data chunk ends {spare} bytes into a sample: left out"),
        );
    }
}

/// The chunk holds two Windows times and then the centre. The times are local or UTC at the
/// writer's whim, so they only serve to tell this layout from the XML that others put there.
fn center_in_auxi(input: &Input, chunks: &Chunks, chunk: Chunk) -> Result<Option<f64>, FileError> {
    let mut body = [0; 36];
    let body = read_body(input, chunk, &mut body)?;
    let has_month = chunks.order.number(body, 2, 2).is_some_and(|month| month <= 12);
    Ok(chunks.order.number(body, 32, 4).filter(|hz| has_month && *hz > 0).map(|hz| hz as f64))
}

fn too_many_chunks(input: &Input) -> FileError {
    input.error(Problem::Limit {
        found: "a run of chunks without samples".to_owned(),
        limit: MAX_IDLE_CHUNKS.to_string(),
        cure: READ_AS_RAW,
    })
}
