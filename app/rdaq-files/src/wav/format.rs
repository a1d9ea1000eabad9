//! The `fmt ` chunk, and what its audio channels mean as a signal.

use rdaq_core::{Align, Datatype, Encoding, SampleFormat};

use super::chunks::ByteOrder;
use crate::Overrides;
use crate::description::require_layout;
use crate::error::Problem;

const PCM: u64 = 1;
const FLOAT: u64 = 3;
const EXTENSIBLE: u64 = 0xFFFE;

/// The size of an extensible `fmt ` chunk; nothing after that matters.
pub(super) const LONGEST: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct WavFormat {
    /// As delivered, so 32 bits for a file of 24.
    encoding: Encoding,
    big_endian: bool,
    pub(super) channels: u64,
    /// Bytes stored for one channel of one frame.
    word_bytes: u64,
    valid_bits: u64,
    pub(super) rate_hz: u64,
}

impl WavFormat {
    pub(super) fn parse(body: &[u8], order: ByteOrder) -> Result<Self, Problem> {
        let refuse = |why: String| Problem::Wav(format!("the fmt chunk {why}"));
        let field = |at, width| {
            let number = order.number(body, at, width);
            number.ok_or_else(|| refuse(format!("ends after {} bytes", body.len())))
        };
        let (channels, frame_bytes, bits) = (field(2, 2)?, field(12, 2)?, field(14, 2)?);
        let (code, valid_bits) = match field(0, 2)? {
            EXTENSIBLE => (field(24, 4)?, field(18, 2)?),
            code => (code, 0),
        };
        if ![PCM, FLOAT].contains(&code) {
            return Err(refuse(format!("names a compressed encoding (format tag {code:#06x})")));
        }
        if channels == 0 {
            return Err(refuse("gives 0 channels".to_owned()));
        }
        let word_bytes = if frame_bytes == 0 { bits.div_ceil(8) } else { frame_bytes / channels };
        if frame_bytes % channels != 0 || bits.max(valid_bits) > 8 * word_bytes {
            let found = format!("{channels} channels of {} bits", bits.max(valid_bits));
            return Err(refuse(format!("gives {found}, but frames of {frame_bytes} bytes")));
        }
        let encoding = match (code, word_bytes) {
            (PCM, 1) => Encoding::U8,
            (PCM, 2) => Encoding::I16,
            (PCM, 3 | 4) => Encoding::I32,
            (FLOAT, 4) => Encoding::F32,
            (FLOAT, 8) => Encoding::F64,
            _ => {
                let kind = if code == PCM { "integers" } else { "floats" };
                let known = "8, 16, 24 or 32-bit integers or 32 or 64-bit floats";
                return Err(refuse(format!("gives {}-bit {kind}, not {known}", 8 * word_bytes)));
            }
        };
        let stated_bits = [valid_bits, bits].into_iter().find(|bits| *bits > 1 && code == PCM);
        Ok(Self {
            encoding,
            big_endian: order.big_endian,
            channels,
            word_bytes,
            valid_bits: stated_bits.unwrap_or(8 * word_bytes),
            rate_hz: field(4, 4)?,
        })
    }

    pub(super) fn frame_bytes(&self) -> u64 {
        self.channels * self.word_bytes
    }

    pub(super) fn is_24_bit(&self) -> bool {
        self.word_bytes == 3
    }

    /// Stereo is I and Q and anything else is real, unless the user says otherwise.
    pub(super) fn as_signal(&self, given: &Overrides) -> Result<SampleFormat, Problem> {
        let complex = match given.format {
            Some(datatype) => datatype.is_complex() && self.channels.is_multiple_of(2),
            None => self.channels == 2 && given.channels != Some(2),
        };
        let datatype = Datatype::new(complex, self.encoding, self.big_endian);
        let channels = self.channels / datatype.components() as u64;
        require_layout(given, datatype, channels)?;
        if self.is_24_bit() && given.bits.is_some_and(|bits| bits > 24) {
            let why = "the file has 24 bits in each word; use 2 to 24".to_owned();
            return Err(Problem::BadOption { option: "bits", why });
        }
        SampleFormat::new(datatype, channels)
            .and_then(|format| format.with_bits(self.valid_bits, Align::Left))
            .map_err(Problem::Format)
    }
}
