//! What the channels tell the API, and the switch of each one's recorder.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use rdaq_core::lock;
use rdaq_store::{RecorderControl, StoreError};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Sample;
use crate::zeromq::Audience;

/// One down-converted channel, with its totals over the run.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ChannelStatus {
    /// Its name in the config.
    pub name: String,
    /// Its centre, as an offset from the source's.
    pub offset_hz: f64,
    /// The frequency that its 0 Hz stands for, where known.
    pub center_hz: Option<f64>,
    /// Its samples per second.
    pub rate_hz: f64,
    /// Its sample k stands for the source's sample k times this.
    pub decimation: u64,
    /// Samples that it has given out.
    pub produced: u64,
    /// Samples that it left out, because a gap lay within reach of their filter.
    pub lost: u64,
    /// The metadata file that it is being recorded to; the folder, until the first sample.
    pub recording: Option<String>,
    /// Its metadata files of this run: the latest thousand, oldest first.
    #[serde(serialize_with = "rdaq_core::path_text::each")]
    #[schema(value_type = Vec<String>)]
    pub recordings: Vec<PathBuf>,
    /// Samples that those recordings lack, whoever missed them.
    pub recording_lost: u64,
    /// Its ZeroMQ stream, if it is published.
    pub zeromq: Option<ZeroMqStatus>,
    /// Why its recording stopped or could not start, and the cure.
    pub alarm: Option<String>,
}

impl ChannelStatus {
    /// What one second of it takes in a recording.
    pub fn bytes_per_s(&self) -> f64 {
        self.rate_hz * size_of::<Sample>() as f64
    }
}

/// A channel's PUB socket.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct ZeroMqStatus {
    /// The address and port that it is bound to.
    pub listen: String,
    /// Whether each message carries time, rate and frequency.
    pub tags: bool,
    /// Connections that have subscribed.
    pub subscribers: usize,
    /// Samples that subscribers were too slow to take, summed over them.
    pub dropped: u64,
}

/// Why a channel's recording could not be started or stopped.
#[derive(Debug, thiserror::Error)]
pub enum ChannelError {
    /// The config has no such channel.
    #[error("there is no channel named {0:?}; add it to channels_out in the config")]
    NoSuchChannel(String),
    /// The run has no folder to record in.
    #[error("this run writes no files; give it a folder to record in")]
    NoFolder,
    /// The recorder failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What one channel shares with the view.
pub(crate) struct Posted {
    /// The fields that the stage itself keeps.
    pub(crate) status: Mutex<ChannelStatus>,
    pub(crate) recorder: Option<(RecorderControl, PathBuf)>,
    pub(crate) audience: Option<Arc<Audience>>,
}

impl Posted {
    pub(crate) fn lock(&self) -> MutexGuard<'_, ChannelStatus> {
        lock(&self.status)
    }

    fn now(&self) -> ChannelStatus {
        let mut status = self.lock().clone();
        if let Some((recorder, folder)) = &self.recorder {
            let recorder = recorder.status();
            let file = recorder.recordings.last().unwrap_or(folder);
            status.recording = recorder.recording.then(|| file.to_string_lossy().into_owned());
            status.recordings = recorder.recordings;
            status.recording_lost = recorder.lost;
            status.alarm = recorder.alarm.or(status.alarm);
        }
        if let (Some(zeromq), Some(audience)) = (&mut status.zeromq, &self.audience) {
            (zeromq.subscribers, zeromq.dropped) = (audience.subscribers(), audience.dropped());
        }
        status
    }
}

/// Watches the channels from any thread, during the run and after it.
#[derive(Clone)]
pub struct ChannelsView(pub(crate) Vec<Arc<Posted>>);

impl ChannelsView {
    /// Every channel, in the config's order. This never waits for a disk or a subscriber.
    pub fn status(&self) -> Vec<ChannelStatus> {
        self.0.iter().map(|channel| channel.now()).collect()
    }

    /// Starts or stops recording the channel `name`. It waits for the disk, with a deadline.
    pub fn set_recording(&self, name: &str, on: bool) -> Result<(), ChannelError> {
        let channel = self.0.iter().find(|channel| channel.lock().name == name);
        let unknown = || ChannelError::NoSuchChannel(name.chars().take(100).collect());
        let channel = channel.ok_or_else(unknown)?;
        let (recorder, _) = channel.recorder.as_ref().ok_or(ChannelError::NoFolder)?;
        channel.lock().alarm = None;
        Ok(if on { recorder.start() } else { recorder.stop() }?)
    }
}
