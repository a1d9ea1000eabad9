//! SigMF has no packed type and no field for alignment, so such samples are stored left-aligned
//! in whole words, where any reader finds the right level.

use super::decode::unpack12;
use super::{Align, Datatype, Encoding, SampleFormat};

impl SampleFormat {
    /// The format in which these samples are recorded. It equals `self` when no conversion is
    /// needed.
    pub fn storable(&self) -> Self {
        let datatype = if self.datatype.is_sigmf() { self.datatype } else { Datatype::CI16_LE };
        Self { datatype, align: Align::Left, ..*self }
    }

    /// Rewrites the samples in `bytes` into `stored` in the [`Self::storable`] format, as far as
    /// both reach. Every sample keeps its value.
    pub fn to_storable(&self, bytes: &[u8], stored: &mut [u8]) {
        let encoding = self.datatype.encoding();
        let big = self.datatype.is_big_endian();
        let up = encoding.bits() - self.bits();
        match (encoding, self.align, big) {
            (Encoding::Packed12, ..) => map(bytes, stored, |packed| {
                let [i, q] = unpack12(packed, big);
                (i << 4 | q << 20).to_le_bytes()
            }),
            (_, Align::Left, _) => map(bytes, stored, |byte: [u8; 1]| byte),
            (Encoding::I8 | Encoding::U8, ..) => map(bytes, stored, |[b]| [b << up]),
            (Encoding::I16 | Encoding::U16, _, false) => {
                map(bytes, stored, |b| (u16::from_le_bytes(b) << up).to_le_bytes());
            }
            (Encoding::I16 | Encoding::U16, _, true) => {
                map(bytes, stored, |b| (u16::from_be_bytes(b) << up).to_be_bytes());
            }
            (.., false) => map(bytes, stored, |b| (u32::from_le_bytes(b) << up).to_le_bytes()),
            (.., true) => map(bytes, stored, |b| (u32::from_be_bytes(b) << up).to_be_bytes()),
        }
    }
}

fn map<const IN: usize, const OUT: usize>(
    from: &[u8],
    to: &mut [u8],
    convert: impl Fn([u8; IN]) -> [u8; OUT],
) {
    for (out, word) in to.as_chunks_mut().0.iter_mut().zip(from.as_chunks().0) {
        *out = convert(*word);
    }
}
