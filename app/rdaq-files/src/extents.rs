//! Where a file's samples lie, in the one form that the reader needs from every container.

use crate::error::FileError;
use crate::input::Input;
use crate::wav::DataChunks;

/// One stretch of the stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Samples that lie back to back from a byte of the file.
    Stored { offset: u64, samples: u64 },
    /// Samples that were lost.
    Lost { samples: u64 },
}

/// The extents of a file in stream order. None is empty.
#[derive(Debug)]
pub(crate) enum Extents {
    Listed {
        all: Vec<Extent>,
        next: usize,
    },
    /// Found again on each pass, since a WAV may have any number of them.
    Wav(DataChunks),
}

impl Extents {
    pub(crate) fn listed(all: Vec<Extent>) -> Self {
        Self::Listed { all, next: 0 }
    }

    pub(crate) fn next(&mut self, input: &Input) -> Result<Option<Extent>, FileError> {
        match self {
            Self::Listed { all, next } => Ok(all.get(*next).copied().inspect(|_| *next += 1)),
            Self::Wav(chunks) => chunks.next(input),
        }
    }

    pub(crate) fn rewind(&mut self) {
        match self {
            Self::Listed { next, .. } => *next = 0,
            Self::Wav(chunks) => chunks.rewind(),
        }
    }
}
