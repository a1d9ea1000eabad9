//! The recorder's settings, checked against the stream on the caller's thread, so that a refusal
//! leaves a recording under way as it was.

use rdaq_core::{PAGE_BYTES, Pool, RecordSettings, StreamInfo};

use super::Tuning;
use super::derived::Derivation;
use crate::StoreError;
use crate::io::disk::Disk;

/// What every session of a run has in common.
#[derive(Clone)]
pub(super) struct Plan {
    pub(super) disk: Disk,
    pub(super) tuning: Tuning,
    pub(super) info: StreamInfo,
    /// Whole pages where that leaves any, so that padding never passes the user's limit.
    pub(super) max_bytes: u64,
    /// The most stream indices from a file's first sample to its last.
    pub(super) max_span: u64,
    on_host: bool,
    /// What the stream was computed from, unless it is the source's own.
    pub(super) derivation: Option<Derivation>,
}

impl Plan {
    pub(super) fn new(
        disk: Disk,
        tuning: Tuning,
        settings: &RecordSettings,
        info: StreamInfo,
        pool: &Pool,
    ) -> Result<Self, StoreError> {
        let sample = info.format.storable().sample_bytes() as u64;
        let limit = settings.max_file_bytes.unwrap_or(u64::MAX);
        if limit < sample {
            return Err(StoreError::Limit { limit, sample });
        }
        if pool.layout().sample_bytes() != info.format.sample_bytes() {
            return Err(StoreError::Internal(format!("the pool does not hold {}", info.format)));
        }
        let page = PAGE_BYTES as u64;
        let max_bytes = if limit < page { limit } else { limit - limit % page };
        let max_span = settings.max_file_duration.map(|span| info.rate.samples_in(span).max(1));
        let max_span = max_span.unwrap_or(u64::MAX);
        let on_host = pool.is_on_host();
        Ok(Self { disk, tuning, info, max_bytes, max_span, on_host, derivation: None })
    }

    /// Adds to the name of a method why samples are copied on their way, if they are.
    pub(super) fn describe(&self, method: &str) -> String {
        let format = self.info.format;
        let copied = if self.on_host { "" } else { ", copied from device memory" };
        match format.storable() == format {
            true => format!("{method}{copied}"),
            false => format!("{method}{copied}, converted from {format}"),
        }
    }
}
