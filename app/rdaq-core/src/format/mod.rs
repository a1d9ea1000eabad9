//! How samples are laid out in bytes, and what number each one stands for.

mod datatype;
mod decode;
mod encode;
mod storable;

pub use datatype::{Datatype, Encoding};

crate::keyword_enum! {
    /// Where a converter's bits sit in a wider word.
    pub enum Align as "alignment" {
        /// At the top, so that the word read whole has the right level.
        Left = "left",
        /// At the bottom.
        Right = "right",
    }
}

/// A description of samples that does not hold together.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// Not a datatype.
    #[error(
        "{0:?} is not a sample format; use c (complex) or r (real), then i8, u8, or one of i16, \
         u16, i32, u32, f32, f64 with _le or _be (such as ci16_le), or packed ci12_msb or ci12_lsb"
    )]
    Datatype(String),
    /// A datatype wider than a byte with no byte order.
    #[error("{0:?} does not give a byte order; use {0}_le or {0}_be")]
    ByteOrder(String),
    /// Too few or too many channels.
    #[error("{0} channels are not supported; use 1 to {max}", max = SampleFormat::MAX_CHANNELS)]
    Channels(u64),
    /// A converter width that the datatype cannot hold.
    #[error("{bits} bits do not fit {datatype}; {}", datatype.allowed_bits())]
    Bits {
        /// The width asked for.
        bits: u64,
        /// The datatype that cannot hold it.
        datatype: Datatype,
    },
}

/// A datatype, a channel count, and the part of each word that the converter fills.
///
/// A *component* is one stored number. A *sample* is one index of the stream: one component, or
/// I then Q, for each channel in turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SampleFormat {
    datatype: Datatype,
    channels: u8,
    bits: u8,
    align: Align,
}

/// The recipe that turns any integer word into a left-aligned signed 32-bit value:
/// `((word << shift) ^ flip) & mask`. Dividing that by 2^31 gives the sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IntegerLayout {
    /// Brings the converter's top bit to bit 31.
    pub shift: u32,
    /// Turns offset binary into two's complement.
    pub flip: u32,
    /// Clears what lies below the converter's lowest bit.
    pub mask: u32,
}

impl IntegerLayout {
    #[inline(always)]
    fn left_aligned(self, word: u32) -> i32 {
        (((word << self.shift) ^ self.flip) & self.mask) as i32
    }
}

impl SampleFormat {
    /// The most interleaved channels.
    pub const MAX_CHANNELS: usize = 8;

    /// Floats beyond this magnitude, like NaN and infinity, are invalid: their spectra would
    /// overflow single precision.
    pub const LARGEST_FLOAT: f32 = 1e12;

    /// `channels` interleaved channels that use the whole of each word.
    pub fn new(datatype: Datatype, channels: u64) -> Result<Self, FormatError> {
        if !(1..=Self::MAX_CHANNELS as u64).contains(&channels) {
            return Err(FormatError::Channels(channels));
        }
        Ok(Self { channels: channels as u8, ..Self::single(datatype) })
    }

    /// One channel that uses the whole of each word.
    pub const fn single(datatype: Datatype) -> Self {
        Self { datatype, channels: 1, bits: datatype.encoding().bits() as u8, align: Align::Left }
    }

    /// The same words, of which only `bits` carry the sample. The other bits are ignored.
    pub fn with_bits(self, bits: u64, align: Align) -> Result<Self, FormatError> {
        let whole = u64::from(self.datatype.encoding().bits());
        if bits == whole {
            return Ok(Self { bits: bits as u8, align: Align::Left, ..self });
        }
        if !self.datatype.can_be_part_filled() || !(2..whole).contains(&bits) {
            return Err(FormatError::Bits { bits, datatype: self.datatype });
        }
        Ok(Self { bits: bits as u8, align, ..self })
    }

    /// The type of one channel's sample.
    pub fn datatype(&self) -> Datatype {
        self.datatype
    }

    /// Interleaved channels.
    pub fn channels(&self) -> usize {
        self.channels.into()
    }

    /// Bits of each word that carry the sample.
    pub fn bits(&self) -> u32 {
        self.bits.into()
    }

    /// Where those bits sit; left when they fill the word.
    pub fn align(&self) -> Align {
        self.align
    }

    /// Whether each channel has I and Q.
    pub fn is_complex(&self) -> bool {
        self.datatype.is_complex()
    }

    /// Bytes in one sample, over all channels.
    pub fn sample_bytes(&self) -> usize {
        self.datatype.bytes() * self.channels()
    }

    /// Components in one sample, over all channels.
    pub fn sample_components(&self) -> usize {
        self.datatype.components() * self.channels()
    }

    /// How integer words are read; `None` for floats.
    pub fn integer_layout(&self) -> Option<IntegerLayout> {
        let encoding = self.datatype.encoding();
        let top = match self.align {
            Align::Left => encoding.bits(),
            Align::Right => self.bits(),
        };
        (!encoding.is_float()).then(|| IntegerLayout {
            shift: 32 - top,
            flip: u32::from(encoding.is_unsigned()) << 31,
            mask: u32::MAX << (32 - self.bits()),
        })
    }

    /// The value of the highest code, or 1 for floats. A component at or above it, or at or
    /// below -1, counts as clipped.
    pub fn highest_value(&self) -> f32 {
        match self.integer_layout() {
            Some(_) => (1.0 - 0.5f64.powi(self.bits() as i32 - 1)) as f32,
            None => 1.0,
        }
    }
}

impl std::fmt::Display for SampleFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.datatype)?;
        if self.bits() != self.datatype.encoding().bits() {
            write!(f, " ({} bits, {}-aligned)", self.bits, self.align)?;
        }
        if self.channels > 1 {
            write!(f, ", {} channels", self.channels)?;
        }
        Ok(())
    }
}
