//! Walks the chunks of a WAV file in constant memory. Recorders crash, write to pipes and run past
//! 4 GiB, so a stated size is checked against the file before it is believed.

use crate::error::{FileError, Problem};
use crate::extents::Extent;
use crate::input::Input;

/// "RIFF", a size that is too often wrong to be of use, and "WAVE".
const FIRST_CHUNK: u64 = 12;
const HEADER_BYTES: u64 = 8;
/// What sox, arecord and others state when they cannot come back to the header.
const PLACEHOLDER_SIZES: [u64; 4] = [0, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000];

pub(super) const DATA: [u8; 4] = *b"data";

/// The byte order of a file's headers and samples.
#[derive(Debug, Clone, Copy)]
pub(super) struct ByteOrder {
    pub(super) big_endian: bool,
}

impl ByteOrder {
    /// The unsigned number of `width` bytes at `at`, if `bytes` reaches that far.
    pub(super) fn number(self, bytes: &[u8], at: usize, width: usize) -> Option<u64> {
        let field = bytes.get(at..at + width)?.iter();
        let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(if self.big_endian { field.fold(0, push) } else { field.rev().fold(0, push) })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Chunk {
    pub(super) id: [u8; 4],
    /// Where the body starts.
    pub(super) offset: u64,
    pub(super) bytes: u64,
    pub(super) repair: Option<Repair>,
}

/// Why a data chunk's size is not the stated one.
#[derive(Debug, Clone, Copy)]
pub(super) enum Repair {
    NeverFilledIn,
    Wrapped,
    CutShort { stated: u64 },
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Chunks {
    pub(super) order: ByteOrder,
    /// The size of the data according to RF64's `ds64` chunk.
    long_data_bytes: Option<u64>,
    position: u64,
}

impl Chunks {
    pub(super) fn new(input: &Input) -> Result<Self, FileError> {
        let mut head = [0; 36];
        let head = input.read_up_to(0, &mut head)?;
        let order = ByteOrder { big_endian: head.starts_with(b"RIFX") };
        let has_long_sizes = head.get(12..16) == Some(b"ds64");
        let long_data_bytes = order.number(head, 28, 8).filter(|_| has_long_sizes);
        Ok(Self { order, long_data_bytes, position: FIRST_CHUNK })
    }

    /// The next chunk, or `None` at the end of the file or at bytes that are no chunk.
    pub(super) fn next(&mut self, input: &Input) -> Result<Option<Chunk>, FileError> {
        let Some((id, stated)) = self.header_at(input, self.position)? else { return Ok(None) };
        let offset = self.position + HEADER_BYTES;
        let (bytes, repair) = match id {
            DATA => self.data_size(input, offset, stated)?,
            _ if stated > input.len - offset => return Ok(None),
            _ => (stated, None),
        };
        self.position = self.after(input, offset, bytes)?;
        Ok(Some(Chunk { id, offset, bytes, repair }))
    }

    /// Bytes of the file that the walk has not passed.
    pub(super) fn bytes_left(&self, input: &Input) -> u64 {
        input.len.saturating_sub(self.position)
    }

    fn header_at(&self, input: &Input, at: u64) -> Result<Option<([u8; 4], u64)>, FileError> {
        let mut header = [0; HEADER_BYTES as usize];
        let header = input.read_up_to(at, &mut header)?;
        // A second "RIFF" starts another file, not a chunk of this one.
        let is_id = |id: &&[u8; 4]| id.iter().all(|b| (b' '..=b'~').contains(b)) && *id != b"RIFF";
        Ok(header.first_chunk().filter(is_id).copied().zip(self.order.number(header, 4, 4)))
    }

    /// Where the chunk after this body starts. Some writers forget to pad an odd size.
    fn after(&self, input: &Input, offset: u64, bytes: u64) -> Result<u64, FileError> {
        let end = offset + bytes;
        let padded = end + bytes % 2;
        let forgot =
            padded != end && !self.is_boundary(input, padded)? && self.is_boundary(input, end)?;
        Ok(if forgot { end } else { padded })
    }

    /// Whether the file ends at `at` or a chunk starts there. Samples can look like one header by
    /// chance, so its size must lead to another, or to the end.
    fn is_boundary(&self, input: &Input, at: u64) -> Result<bool, FileError> {
        let Some((id, bytes)) = self.header_at(input, at)? else { return Ok(at >= input.len) };
        let end = at + HEADER_BYTES + bytes;
        let padded = end + bytes % 2;
        Ok(id == DATA
            || (end..=padded).contains(&input.len)
            || self.header_at(input, padded)?.is_some()
            || self.header_at(input, end)?.is_some())
    }

    fn data_size(
        &self,
        input: &Input,
        offset: u64,
        stated: u64,
    ) -> Result<(u64, Option<Repair>), FileError> {
        let rest = input.len - offset;
        let never_filled_in = Ok((rest, Some(Repair::NeverFilledIn)));
        let stated = match (stated == u64::from(u32::MAX), self.long_data_bytes) {
            (true, None | Some(u64::MAX)) => return never_filled_in,
            (true, Some(long)) => long,
            (false, _) => stated,
        };
        let is_placeholder = PLACEHOLDER_SIZES.contains(&stated);
        if stated > rest {
            let cut_short = Ok((rest, Some(Repair::CutShort { stated })));
            return if is_placeholder { never_filled_in } else { cut_short };
        }
        let ends_well = |bytes| self.is_boundary(input, self.after(input, offset, bytes)?);
        let whole_wraps = (rest - stated) >> 32 << 32;
        if (!is_placeholder && whole_wraps == 0) || ends_well(stated)? {
            Ok((stated, None))
        } else if whole_wraps > 0 && ends_well(stated + whole_wraps)? {
            Ok((stated + whole_wraps, Some(Repair::Wrapped)))
        } else {
            never_filled_in
        }
    }
}

/// The samples of a WAV file, one data chunk at a time.
#[derive(Debug)]
pub(crate) struct DataChunks {
    chunks: Chunks,
    frame_bytes: u64,
    samples: u64,
    samples_left: u64,
}

impl DataChunks {
    pub(super) fn new(chunks: Chunks, frame_bytes: u64, samples: u64) -> Self {
        Self { chunks, frame_bytes, samples, samples_left: samples }
    }

    pub(crate) fn next(&mut self, input: &Input) -> Result<Option<Extent>, FileError> {
        while self.samples_left > 0 {
            let chunk = self.chunks.next(input)?.ok_or_else(|| input.error(Problem::Shrank))?;
            let samples = (chunk.bytes / self.frame_bytes).min(self.samples_left);
            if chunk.id == DATA && samples > 0 {
                self.samples_left -= samples;
                return Ok(Some(Extent::Stored { offset: chunk.offset, samples }));
            }
        }
        Ok(None)
    }

    pub(crate) fn rewind(&mut self) {
        self.chunks.position = FIRST_CHUNK;
        self.samples_left = self.samples;
    }
}
