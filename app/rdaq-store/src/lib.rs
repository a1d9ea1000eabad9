//! The SigMF recorder, with verification and recovery. So far only its interface.
#![allow(missing_docs, unused_variables)]
use rdaq_core::{Anchor, Block, Gap, Pool, Quota, RecordSettings, StreamInfo};
use serde::Serialize;
use std::{
    fmt,
    path::{Path, PathBuf},
};

pub const QUEUE_DEPTH: usize = 8;
#[derive(Debug, thiserror::Error)]
#[error("storage is not implemented yet")]
pub struct StoreError(());
impl StoreError {
    pub fn is_bad_input(&self) -> bool {
        false
    }
}
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct RecorderStatus {
    pub recording: bool,
    pub recordings: Vec<PathBuf>,
    pub recorded: u64,
    pub lost: u64,
    pub bytes: u64,
    pub method: Option<String>,
    pub alarm: Option<String>,
}
pub struct Recorder(());
impl Recorder {
    pub fn spawn(
        settings: &RecordSettings,
        info: StreamInfo,
        pool: &Pool,
        quota: Quota,
    ) -> Result<(Recorder, RecorderFeed), StoreError> {
        Ok((Recorder(()), RecorderFeed(())))
    }
    pub fn control(&self) -> RecorderControl {
        RecorderControl(())
    }
    pub fn finish(self) -> RecorderStatus {
        RecorderStatus::default()
    }
}
#[derive(Clone)]
pub struct RecorderControl(());
impl RecorderControl {
    pub fn start(&self) -> Result<(), StoreError> {
        Err(StoreError(()))
    }
    pub fn stop(&self) -> Result<(), StoreError> {
        Ok(())
    }
    pub fn status(&self) -> RecorderStatus {
        RecorderStatus::default()
    }
    pub fn take_gaps(&self) -> Vec<Gap> {
        Vec::new()
    }
}
pub struct RecorderFeed(());
impl RecorderFeed {
    pub fn begin(&mut self, anchor: Anchor) {}
    pub fn offer(&mut self, block: &Block) -> Option<Gap> {
        None
    }
    pub fn gap(&mut self, gap: Gap) {}
    pub fn has_room(&self) -> bool {
        true
    }
}
#[derive(Debug, Clone, Serialize)]
pub struct Verification {
    pub ok: bool,
    pub samples: u64,
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
}
impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
pub fn verify(path: &Path, progress: &mut dyn FnMut(u64, u64)) -> Result<Verification, StoreError> {
    Err(StoreError(()))
}
#[derive(Debug, Clone, Serialize)]
pub struct Recovery {
    pub ok: bool,
}
impl Recovery {
    pub fn is_empty(&self) -> bool {
        true
    }
}
impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
pub fn recover(dir: &Path) -> Result<Recovery, StoreError> {
    Ok(Recovery { ok: true })
}
