//! Streams the extents of any container into the caller's buffer, without allocating.

use std::path::Path;

use rdaq_core::Align;

use crate::detect::{self, Detected};
use crate::error::{FileError, Problem};
use crate::extents::{Extent, Extents};
use crate::input::Input;
use crate::{FileInfo, Overrides, Piece, raw, sigmf, wav};

/// An open file and a position in its stream.
#[derive(Debug)]
pub struct Reader {
    input: Input,
    info: FileInfo,
    extents: Extents,
    /// The file has three bytes for each 32-bit word delivered.
    widens: bool,
    /// What is left of the extent under way.
    pending: Option<Extent>,
    next_index: u64,
}

impl Reader {
    /// Opens a SigMF, WAV or raw file and reads its description. A SigMF recording may be named by
    /// either of its files or by their base name.
    pub fn open(path: &Path, overrides: &Overrides) -> Result<Self, FileError> {
        if overrides.format.is_some() && overrides.skip_bytes.is_some() {
            return raw::open(detect::open_as_raw(path)?, overrides);
        }
        match detect::detect(path)? {
            Detected::Sigmf(meta) => sigmf::open(sigmf::Recording::pair(meta), overrides),
            Detected::Archive(tar) => sigmf::open(sigmf::Recording::archive(tar)?, overrides),
            Detected::Wav(input) => wav::open(input, overrides),
            Detected::LoneData(data, meta) if overrides.format.is_none() => {
                Err(data.error(Problem::NoMetadata(meta)))
            }
            Detected::Raw(input) | Detected::LoneData(input, _) => raw::open(input, overrides),
        }
    }

    pub(crate) fn new(input: Input, info: FileInfo, extents: Extents) -> Self {
        Self { next_index: info.first_index, input, info, extents, widens: false, pending: None }
    }

    /// The same reader, for a file that stores three bytes of each 32-bit word.
    pub(crate) fn widening(self) -> Self {
        Self { widens: true, ..self }
    }

    /// What the file holds.
    pub fn info(&self) -> &FileInfo {
        &self.info
    }

    /// Fills `buffer` with as many whole samples as fit, fewer only before a gap or the end; or
    /// reports that gap or end. After an error the position is unknown until [`Self::rewind`].
    pub fn next(&mut self, buffer: &mut [u8]) -> Result<Piece, FileError> {
        let sample_bytes = self.info.format.sample_bytes();
        let capacity = buffer.len() / sample_bytes;
        if capacity == 0 {
            let problem = Problem::SmallBuffer { buffer: buffer.len(), sample: sample_bytes };
            return Err(self.input.error(problem));
        }
        let start = self.next_index;
        let mut filled = 0;
        while filled < capacity {
            if self.pending.is_none() {
                self.pending = self.extents.next(&self.input)?;
            }
            match self.pending {
                Some(Extent::Stored { offset, samples }) => {
                    let count = samples.min((capacity - filled) as u64) as usize;
                    let room = &mut buffer[filled * sample_bytes..][..count * sample_bytes];
                    let offset = offset + self.read(offset, room)?;
                    let samples = samples - count as u64;
                    self.pending = (samples > 0).then_some(Extent::Stored { offset, samples });
                    filled += count;
                }
                Some(Extent::Lost { samples }) if filled == 0 => {
                    self.pending = None;
                    self.next_index += samples;
                    return Ok(Piece::Gap { start, samples });
                }
                Some(Extent::Lost { .. }) | None => break,
            }
        }
        self.next_index += filled as u64;
        Ok(if filled == 0 { Piece::End } else { Piece::Samples { start, samples: filled } })
    }

    /// Goes back to the first piece.
    pub fn rewind(&mut self) {
        self.extents.rewind();
        self.pending = None;
        self.next_index = self.info.first_index;
    }

    /// Fills `room` and returns how many bytes of the file that took.
    fn read(&self, offset: u64, room: &mut [u8]) -> Result<u64, FileError> {
        let stored = if self.widens { room.len() / 4 * 3 } else { room.len() };
        self.input.read(offset, &mut room[..stored])?;
        if self.widens {
            let format = self.info.format;
            widen(room, format.datatype().is_big_endian() == (format.align() == Align::Right));
        }
        Ok(stored as u64)
    }
}

/// Spreads the three-byte words at the front of `room` over all of it. Going backwards never
/// overwrites a word that is still to be moved.
fn widen(room: &mut [u8], zero_first: bool) {
    for word in (0..room.len() / 4).rev() {
        let [a, b, c] = [room[3 * word], room[3 * word + 1], room[3 * word + 2]];
        let wide = if zero_first { [0, a, b, c] } else { [a, b, c, 0] };
        room[4 * word..][..4].copy_from_slice(&wide);
    }
}
