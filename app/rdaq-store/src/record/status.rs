//! What the recorder's threads tell everybody else. The acquisition thread never comes here, so
//! a lock is fine; it is never held across a storage call.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use rdaq_core::{Gap, GapCause, lock};
use serde::Serialize;
use utoipa::ToSchema;

use crate::StoreError;

const MAX_RECORDINGS: usize = 1000;

/// The recorder's state, and its totals over the run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct RecorderStatus {
    /// Whether samples are being stored.
    pub recording: bool,
    /// The metadata files of this run: the latest thousand, oldest first.
    #[serde(serialize_with = "rdaq_core::path_text::each")]
    #[schema(value_type = Vec<String>)]
    pub recordings: Vec<PathBuf>,
    /// Samples that are safely on the disk, counting one channel.
    pub recorded: u64,
    /// Samples that fell between a start and a stop but are not on the disk, whoever missed them
    /// and even after a failure. With `recorded`, this is that span as far as the last commit.
    pub lost: u64,
    /// The size of the recorded samples.
    pub bytes: u64,
    /// How they are written, with the reason for any fallback.
    pub method: Option<String>,
    /// Why recording stopped or could not start, and the cure. The next good start clears it.
    pub alarm: Option<String>,
}

#[derive(Default)]
pub(super) struct Posted {
    pub(super) status: RecorderStatus,
    /// Accepted but not stored, and not yet reported.
    pub(super) unstored: Vec<Gap>,
}

/// The shared copy of the status.
#[derive(Clone, Default)]
pub(super) struct Board(Arc<Mutex<Posted>>);

impl Board {
    pub(super) fn lock(&self) -> MutexGuard<'_, Posted> {
        lock(&self.0)
    }

    pub(super) fn raise_alarm(&self, error: &StoreError) {
        let status = &mut self.lock().status;
        status.recording = false;
        status.alarm = Some(error.to_string());
    }

    pub(super) fn list(&self, meta: PathBuf) {
        let recordings = &mut self.lock().status.recordings;
        if recordings.len() == MAX_RECORDINGS {
            recordings.remove(0);
        }
        recordings.push(meta);
    }

    pub(super) fn report_unstored(&self, start: u64, samples: u64) {
        let gap = Gap { start, samples, cause: GapCause::Recorder };
        let unstored = &mut self.lock().unstored;
        if !unstored.last_mut().is_some_and(|last| last.absorb(&gap)) {
            unstored.push(gap);
        }
    }
}
