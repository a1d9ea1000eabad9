//! SigMF's 28 datatypes and our two packed ones, and their names.

use std::fmt;
use std::str::FromStr;

use super::FormatError;

/// How one component is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Two's complement, 8 bits.
    I8,
    /// Offset binary, 8 bits.
    U8,
    /// Two's complement, 16 bits.
    I16,
    /// Offset binary, 16 bits.
    U16,
    /// Two's complement, 32 bits.
    I32,
    /// Offset binary, 32 bits.
    U32,
    /// IEEE 754 single precision.
    F32,
    /// IEEE 754 double precision.
    F64,
    /// Two's complement, I and Q in three bytes. Big-endian is "high bits first": the pair 0x123,
    /// 0xABC is `12 3A BC`. Little-endian is "low bits first": `23 C1 AB`.
    Packed12,
}

impl Encoding {
    /// Stored width.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::Packed12 => 12,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// Whether it is floating point.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is offset binary.
    pub(super) fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }
}

/// The type of one channel's sample, such as `ci16_le`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Datatype {
    complex: bool,
    encoding: Encoding,
    big_endian: bool,
}

impl Datatype {
    /// Complex 16-bit little-endian integers.
    pub const CI16_LE: Self = Self { complex: true, encoding: Encoding::I16, big_endian: false };

    /// The datatype with these properties. Single bytes have no order, and packed samples are
    /// always complex, so those arguments are then ignored.
    pub fn new(complex: bool, encoding: Encoding, big_endian: bool) -> Self {
        let complex = complex || encoding == Encoding::Packed12;
        Self { complex, encoding, big_endian: big_endian && encoding.bits() > 8 }
    }

    /// All thirty.
    pub fn all() -> impl Iterator<Item = Self> {
        use Encoding::*;
        [I8, U8, I16, U16, I32, U32, F32, F64, Packed12].into_iter().flat_map(|encoding| {
            [(true, false), (true, true), (false, false), (false, true)]
                .into_iter()
                .map(move |(complex, big_endian)| Self { complex, encoding, big_endian })
                .filter(|it| *it == Self::new(it.complex, it.encoding, it.big_endian))
        })
    }

    /// Whether a sample is I then Q.
    pub fn is_complex(self) -> bool {
        self.complex
    }

    /// How each component is stored.
    pub const fn encoding(self) -> Encoding {
        self.encoding
    }

    /// Whether the high bits come first.
    pub fn is_big_endian(self) -> bool {
        self.big_endian
    }

    /// Whether SigMF has this datatype.
    pub fn is_sigmf(self) -> bool {
        self.encoding != Encoding::Packed12
    }

    /// 2 for complex, 1 for real.
    pub fn components(self) -> usize {
        1 + usize::from(self.complex)
    }

    /// Bytes in one channel's sample.
    pub fn bytes(self) -> usize {
        self.components() * self.encoding.bits() as usize / 8
    }

    pub(super) fn can_be_part_filled(self) -> bool {
        self.is_sigmf() && !self.encoding.is_float()
    }

    pub(super) fn allowed_bits(self) -> String {
        let whole = self.encoding.bits();
        if self.can_be_part_filled() {
            format!("use 2 to {whole}, or leave bits out")
        } else {
            format!("it always has {whole}, so leave bits out")
        }
    }
}

impl fmt::Display for Datatype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let domain = if self.complex { 'c' } else { 'r' };
        let kind = match self.encoding {
            encoding if encoding.is_float() => 'f',
            encoding if encoding.is_unsigned() => 'u',
            _ => 'i',
        };
        let bits = self.encoding.bits();
        let order = match (bits, self.big_endian) {
            (8, _) => "",
            (12, true) => "_msb",
            (12, false) => "_lsb",
            (_, true) => "_be",
            (_, false) => "_le",
        };
        f.pad(&format!("{domain}{kind}{bits}{order}"))
    }
}

impl FromStr for Datatype {
    type Err = FormatError;

    fn from_str(text: &str) -> Result<Self, FormatError> {
        let named = |name: &str| {
            Self::all().find(|it| crate::UnknownKeyword::same_word(&it.to_string(), name))
        };
        let text: String = text.trim().chars().take(60).collect();
        named(&text).ok_or_else(|| match named(&format!("{text}_le")) {
            Some(_) => FormatError::ByteOrder(text.to_ascii_lowercase()),
            None => FormatError::Datatype(text),
        })
    }
}

impl serde::Serialize for Datatype {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
