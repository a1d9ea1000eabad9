//! A recorder on a temporary folder, fed a stream whose every byte follows from its place.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdaq_core::{
    Anchor, Block, Gap, GapCause, Pool, PoolLayout, Quota, Rate, RecordMode, RecordSettings,
    SampleFormat, SourceKind, StreamInfo,
};
use tempfile::TempDir;

use super::reader::{Stored, read_folder};
use crate::io::buffer::RemoteMemory;
use crate::io::disk::{Call, Disk, Faults};
use crate::record::Tuning;
use crate::{Recorder, RecorderControl, RecorderFeed, RecorderStatus, StoreError};

/// Past 32 bits, so that a narrowed index shows.
pub(super) const FIRST: u64 = 5_000_000_000;
/// Samples in a full block of the default format.
pub(super) const BLOCK: usize = 4096;
pub(super) const QUOTA: usize = 6;
/// What a hook returns to let a call through.
pub(super) const PASS: io::Result<usize> = Ok(usize::MAX);

impl<F: Fn(Call, &Path) -> io::Result<usize> + Send + Sync> Faults for F {
    fn before(&self, call: Call, path: &Path) -> io::Result<usize> {
        self(call, path)
    }
}

pub(super) fn disk(
    hook: impl Fn(Call, &Path) -> io::Result<usize> + Send + Sync + 'static,
) -> Disk {
    Disk(Some(Arc::new(hook)))
}

pub(super) fn is_data(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "sigmf-data")
}

pub(super) fn is_data_write(call: Call, path: &Path) -> bool {
    matches!(call, Call::Write | Call::WriteFromPool) && is_data(path)
}

/// The source's bytes for some samples. None is zero, so padding cannot pass for them.
pub(super) fn pattern(format: SampleFormat, start: u64, samples: u64) -> Vec<u8> {
    let size = format.sample_bytes() as u64;
    let byte = |offset: u64| (offset.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % 255 + 1;
    (start * size..(start + samples) * size).map(|offset| byte(offset) as u8).collect()
}

/// The limit only turns a hang into a failure.
pub(super) fn wait_until(mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub(super) struct Setup {
    pub(super) disk: Disk,
    pub(super) tuning: Tuning,
    pub(super) format: SampleFormat,
    pub(super) settings: RecordSettings,
    pub(super) on_device: bool,
    pub(super) home: Arc<TempDir>,
}

impl Default for Setup {
    /// Sizes so small that a few blocks reach every path.
    fn default() -> Self {
        let home = Arc::new(tempfile::tempdir().unwrap());
        Self {
            disk: Disk::default(),
            tuning: Tuning {
                piece_bytes: 8192,
                least_direct_bytes: 4096,
                staging_bytes: 12_288,
                least_allocation: 0,
                least_backlog: 0,
                flush_after: Duration::from_millis(1),
                commit_every: Duration::from_millis(2),
                patience: Duration::from_secs(120),
                ..Tuning::default()
            },
            format: SampleFormat::new(rdaq_core::Datatype::CI16_LE, 1).unwrap(),
            settings: RecordSettings {
                dir: home.path().join("captures"),
                mode: RecordMode::Continuous,
                max_file_bytes: None,
                max_file_duration: None,
            },
            on_device: false,
            home,
        }
    }
}

impl Setup {
    pub(super) fn on(disk: Disk) -> Self {
        Self { disk, ..Self::default() }
    }

    pub(super) fn start(self) -> Rig {
        self.try_start().unwrap()
    }

    pub(super) fn try_start(self) -> Result<Rig, StoreError> {
        let Self { disk, tuning, format, settings, on_device, home } = self;
        let block = PoolLayout::smallest_block(&format).max(16_384);
        let layout = PoolLayout::new(&format, block, block * (QUOTA as u64 + 2)).unwrap();
        let remote = RemoteMemory(Mutex::new(vec![0; layout.total_bytes()]));
        let pool =
            if on_device { Pool::new(layout, Box::new(remote)) } else { Pool::on_host(layout) };
        let (pool, rate) = (pool.unwrap(), Rate::new(3_000_000, 1).unwrap());
        let (kind, center_hz) = (SourceKind::Model, Some(1.42e9));
        let info = StreamInfo { kind, modelled: true, format, rate, center_hz };
        let (recorder, mut feed) =
            Recorder::spawn_on(disk, tuning, &settings, info, &pool, Quota::new(QUOTA))?;
        feed.begin(Anchor { index: FIRST, time: "2026-12-25T10:00:00Z".parse().unwrap() });
        let (control, dir) = (recorder.control(), settings.dir);
        Ok(Rig {
            recorder,
            feed,
            control,
            pool,
            format,
            next: FIRST,
            refused: Vec::new(),
            dir,
            home,
        })
    }
}

pub(super) struct Rig {
    pub(super) recorder: Recorder,
    pub(super) feed: RecorderFeed,
    pub(super) control: RecorderControl,
    pub(super) pool: Pool,
    pub(super) format: SampleFormat,
    pub(super) next: u64,
    pub(super) refused: Vec<Gap>,
    pub(super) dir: PathBuf,
    pub(super) home: Arc<TempDir>,
}

impl Rig {
    fn block(&mut self, samples: usize) -> Block {
        let samples = samples.min(self.pool.layout().block_samples());
        let mut block = self.pool.take().expect("the recorder is over its quota");
        block.write(&pattern(self.format, self.next, samples as u64)).unwrap();
        self.next += samples as u64;
        block.publish(self.next - samples as u64, samples)
    }

    /// Offers at most a block, as a card does: at once.
    pub(super) fn offer(&mut self, samples: usize) -> Option<Gap> {
        let block = self.block(samples);
        self.feed.offer(&block)
    }

    /// Offers at most a block, as a file does: when there is room. Only a failed recorder refuses.
    pub(super) fn send(&mut self, samples: usize) {
        wait_until(|| self.feed.has_room());
        if let Some(gap) = self.offer(samples) {
            wait_until(|| self.control.status().alarm.is_some());
            self.refused.push(gap);
        }
    }

    pub(super) fn skip(&mut self, samples: u64) {
        self.feed.gap(Gap { start: self.next, samples, cause: GapCause::Card });
        self.next += samples;
    }

    /// Waits until everything so far is committed, or recording has failed.
    pub(super) fn settle(&self) {
        wait_until(|| {
            let status = self.control.status();
            status.recorded + status.lost == self.next - FIRST || status.alarm.is_some()
        });
    }

    /// Whole blocks, part blocks, and gaps at the start, in the middle and at the end.
    pub(super) fn play_mixture(&mut self) {
        self.skip(7);
        [BLOCK, BLOCK, 1000].into_iter().for_each(|samples| self.send(samples));
        self.settle();
        self.skip(500);
        [BLOCK, 24, BLOCK, 3].into_iter().for_each(|samples| self.send(samples));
        self.skip(11);
    }

    pub(super) fn finish(self) -> Finished {
        drop(self.feed);
        let status = self.recorder.finish();
        assert!(!status.recording);
        assert_eq!(self.pool.free_blocks(), self.pool.layout().blocks());
        let (unstored, span) = (self.control.take_gaps(), self.next - FIRST);
        assert_eq!(self.control.take_gaps(), []);
        Finished { status, unstored, span, format: self.format, dir: self.dir, _home: self.home }
    }
}

pub(super) struct Finished {
    pub(super) status: RecorderStatus,
    pub(super) unstored: Vec<Gap>,
    pub(super) span: u64,
    pub(super) format: SampleFormat,
    pub(super) dir: PathBuf,
    _home: Arc<TempDir>,
}

impl Finished {
    /// The recordings, checked against the stream and the status.
    pub(super) fn read(&self) -> Vec<Stored> {
        let stored = read_folder(&self.dir, self.format);
        let paths: Vec<_> = stored.iter().map(|it| it.meta_path.clone()).collect();
        assert_eq!(paths, self.status.recordings);
        assert_eq!(stored.iter().map(Stored::samples).sum::<u64>(), self.status.recorded);
        assert_eq!(stored.iter().map(|it| it.data.len() as u64).sum::<u64>(), self.status.bytes);
        stored
    }
}
