//! Records a stream that a stage computes. It has no blocks of its own, so its samples are gathered
//! into a small pool and take the same road to the disk as the source's.

use std::time::Duration;

use rdaq_core::{
    Anchor, Filler, Gap, GapCause, MemoryError, Pool, PoolLayout, Quota, RecordMode,
    RecordSettings, StreamEnd, StreamInfo,
};

use super::Tuning;
use super::control::{Recorder, RecorderControl};
use super::feed::RecorderFeed;
use super::plan::Plan;
use super::status::RecorderStatus;
use crate::StoreError;
use crate::io::disk::Disk;

/// How much of the stream is gathered into a block.
const BLOCK_SPAN: Duration = Duration::from_millis(50);
const MAX_BLOCK_BYTES: u64 = 1 << 20;
/// Rides out a stall of 8 s, unless that takes more than `MAX_POOL_BYTES`.
const BLOCKS: u64 = 160;
const MAX_POOL_BYTES: u64 = 64 << 20;

/// What a derived stream is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Derivation {
    /// Follows the time in the names of its files.
    pub name: String,
    /// A sentence or two for the metadata, on how it was computed.
    pub about: String,
}

/// A recorder that is given bytes. It runs on a stage's thread, never on the acquisition thread.
pub struct DerivedRecorder {
    // Dropped before the recorder, which waits for the stream to end.
    feed: RecorderFeed,
    recorder: Recorder,
    plan: Plan,
    filler: Filler,
    can_wait: bool,
    /// Bytes that are gathered before they are passed on.
    block_bytes: usize,
    gathered: Vec<u8>,
    /// The index that follows those.
    next: Option<u64>,
}

impl DerivedRecorder {
    /// Starts a recorder for the stream that `info` describes, with the folder and file limits of
    /// `settings`. It touches no disk until its [`Self::control`] is started. With `can_wait` a
    /// slow disk holds up [`Self::write`]; without, it makes a gap.
    pub fn spawn(
        settings: &RecordSettings,
        derivation: Derivation,
        info: StreamInfo,
        can_wait: bool,
    ) -> Result<Self, StoreError> {
        Self::spawn_on(Disk::default(), settings, derivation, info, can_wait)
    }

    pub(crate) fn spawn_on(
        disk: Disk,
        settings: &RecordSettings,
        derivation: Derivation,
        info: StreamInfo,
        can_wait: bool,
    ) -> Result<Self, StoreError> {
        let sample = info.format.sample_bytes() as u64;
        let block_bytes =
            info.rate.samples_in(BLOCK_SPAN).clamp(1, MAX_BLOCK_BYTES / sample) * sample;
        let room = block_bytes.next_multiple_of(PoolLayout::smallest_block(&info.format));
        let layout = PoolLayout::new(&info.format, room, (room * BLOCKS).min(MAX_POOL_BYTES))
            .map_err(|error| StoreError::Internal(error.to_string()))?;
        let pool = Pool::on_host(layout).map_err(StoreError::Memory)?;
        let settings = RecordSettings { mode: RecordMode::Off, ..settings.clone() };
        let mut plan = Plan::new(disk, Tuning::default(), &settings, info, &pool)?;
        plan.derivation = Some(derivation);
        // One block stays free, so that the recorder can be offered what it will count as missed.
        let quota = Quota::new(layout.blocks() - 1);
        let (recorder, feed) = Recorder::follow(plan.clone(), &settings, quota)?;
        let (filler, block_bytes) = (Filler::new(pool), block_bytes as usize);
        let gathered = Vec::with_capacity(block_bytes);
        Ok(Self { feed, recorder, plan, filler, can_wait, block_bytes, gathered, next: None })
    }

    /// Starts, stops and watches it from any thread.
    pub fn control(&self) -> RecorderControl {
        self.recorder.control()
    }

    /// Takes whole samples from `index` on. Indices and `anchor` count this stream's samples. A
    /// jump forward is a gap, and a new anchor starts a new file, as an outage does.
    pub fn write(&mut self, index: u64, anchor: Anchor, mut bytes: &[u8]) {
        if self.feed.anchor != Some(anchor) {
            self.flush();
            if self.feed.anchor.is_some() {
                self.feed.interrupt();
            }
            self.feed.begin(anchor);
        }
        self.skip_to(index);
        let (sample, mut next) = (self.plan.info.format.sample_bytes(), index);
        while bytes.len() >= sample {
            let taken = bytes.len().min(self.block_bytes - self.gathered.len()) / sample;
            self.gathered.extend_from_slice(&bytes[..taken * sample]);
            bytes = &bytes[taken * sample..];
            next = next.saturating_add(taken as u64);
            self.next = Some(next);
            if self.gathered.len() == self.block_bytes {
                self.flush();
            }
        }
    }

    /// Says that nothing more will come before `index`. The first call only marks the start.
    pub fn skip_to(&mut self, index: u64) {
        if let Some(start) = self.next.filter(|next| *next != index) {
            self.flush();
            let samples = index.saturating_sub(start);
            self.feed.gap(Gap { start, samples, cause: GapCause::Card });
        }
        self.next = Some(index);
    }

    /// Goes on in a new file, if the centre frequency has changed.
    pub fn set_center(&mut self, center_hz: Option<f64>) -> Result<(), StoreError> {
        if self.plan.info.center_hz == center_hz {
            return Ok(());
        }
        self.flush();
        self.plan.info.center_hz = center_hz;
        self.recorder.switch_to(self.plan.clone())
    }

    /// Stores what it holds, and closes the files.
    pub fn finish(mut self, why: StreamEnd) -> RecorderStatus {
        self.flush();
        match why {
            StreamEnd::Over => {}
            StreamEnd::Stop => self.feed.gate.note_stop(),
            StreamEnd::Fault => self.feed.interrupt(),
        }
        let Self { feed, recorder, .. } = self;
        // With the feed still there, the wait for a stalled disk has its deadline.
        let status = recorder.finish();
        drop(feed);
        status
    }

    fn flush(&mut self) {
        let samples = self.gathered.len() / self.plan.info.format.sample_bytes();
        let Some(next) = self.next.filter(|_| samples > 0) else { return };
        while self.can_wait && !self.feed.has_room() {
            std::thread::sleep(Duration::from_micros(200));
        }
        let filled = self.filler.fill(next - samples as u64, samples, |room| {
            room.copy_from_slice(&self.gathered);
            Ok::<_, MemoryError>(samples)
        });
        // Should a block be missing after all, the recorder sees the jump and marks a gap.
        if let Ok(Some(block)) = filled {
            // Its status counts what it refuses and what it cannot store.
            self.feed.offer(&block);
        }
        self.gathered.clear();
    }
}
