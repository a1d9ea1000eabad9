//! What verification found, for scripts and for people.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

/// The summary lists no more damaged ranges than this.
const MAX_LISTED: usize = 20;

rdaq_core::keyword_enum! {
    /// Something that was checked.
    pub enum Check as "check" {
        /// The metadata, against the SigMF specification and the size of the data.
        Metadata = "metadata",
        /// The data, against `core:sha512`.
        Sha512 = "sha512",
        /// Each block of the data, against the checksum file.
        Checksums = "checksums",
        /// The format, captures and gaps in the metadata, against the checksum file.
        Captures = "captures",
    }
}

/// Samples that are wrong, unreadable or missing. No range spans a gap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Damage {
    /// In samples from the start of the file.
    pub samples: Range<u64>,
    /// In stream indices.
    pub indices: Range<u64>,
    /// In bytes of the data file.
    pub bytes: Range<u64>,
}

/// The outcome of [`crate::verify`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Verification {
    /// There are no faults.
    pub ok: bool,
    /// The recording.
    #[serde(serialize_with = "rdaq_core::path_text::one")]
    pub path: PathBuf,
    /// Its samples, counting one channel.
    pub samples: u64,
    /// What was checked. Without a checksum of either kind, damage to samples goes unseen.
    pub checked: Vec<Check>,
    /// The first thousand damaged ranges.
    pub damaged: Vec<Damage>,
    /// What is wrong.
    pub faults: Vec<String>,
    /// What is legal but worth knowing.
    pub warnings: Vec<String>,
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.ok { "OK" } else { "FAILED" };
        write!(f, "{}: {verdict}, {} samples", self.path.display(), self.samples)?;
        if !self.checked.is_empty() {
            let checked: Vec<_> = self.checked.iter().map(|check| check.name()).collect();
            write!(f, "\n  checked: {}", checked.join(", "))?;
        }
        for fault in &self.faults {
            write!(f, "\n  fault: {fault}")?;
        }
        for Damage { samples, indices, bytes } in self.damaged.iter().take(MAX_LISTED) {
            write!(f, "\n  damaged: samples {samples:?} (stream {indices:?}, bytes {bytes:?})")?;
        }
        if self.damaged.len() > MAX_LISTED {
            write!(f, "\n  damaged: {} more; --json lists them", self.damaged.len() - MAX_LISTED)?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\n  warning: {warning}"))
    }
}
