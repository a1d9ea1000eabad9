//! A stage's thread, and the lock-free queue that leads to it from the acquisition loop.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use crossbeam_queue::ArrayQueue;
use rdaq_core::{Anchor, Block, Lease, MAX_EDGES, Quota, StreamEnd, lock};

use crate::{End, Meter, RUN_BYTES, Run, Stage, StageError};

struct Arrival {
    lease: Lease,
    anchor: Anchor,
    edges: [u64; MAX_EDGES],
    stamped: usize,
    missed_edges: u64,
}

/// What a stage has done.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Work {
    /// Samples that it has read.
    pub processed: u64,
    /// Samples that came while it was over its quota, or that it failed on.
    pub lost: u64,
    /// The time it has taken lately, or in all once it has ended.
    pub busy: Duration,
    /// The samples that it read in that time.
    pub busy_samples: u64,
    /// Why it gave up, if it did.
    pub failure: Option<String>,
}

struct Shared {
    queue: ArrayQueue<Arrival>,
    /// Where the stream has got to.
    end: AtomicU64,
    /// Set by the feed alone, which therefore never waits for it.
    ended: OnceLock<End>,
    failed: AtomicBool,
    refused: AtomicU64,
    center_hz: Mutex<Option<f64>>,
    work: Mutex<Work>,
}

/// A running stage.
pub struct Lane {
    thread: JoinHandle<()>,
    view: LaneView,
}

/// A stage's accounts, for any thread.
#[derive(Clone)]
pub struct LaneView(Arc<Shared>);

/// The loop's end. It does not allocate, lock or wait. Dropping it ends the stream.
pub struct LaneFeed {
    shared: Arc<Shared>,
    quota: Quota,
    thread: Thread,
    missed_edges: u64,
}

impl Lane {
    /// Starts `stage`, which may hold `quota` blocks.
    pub fn spawn(
        stage: Box<dyn Stage>,
        quota: usize,
        center_hz: Option<f64>,
    ) -> std::io::Result<(Self, LaneFeed)> {
        let shared = Arc::new(Shared {
            queue: ArrayQueue::new(quota.max(1)),
            end: 0.into(),
            ended: OnceLock::new(),
            failed: false.into(),
            refused: 0.into(),
            center_hz: center_hz.into(),
            work: Mutex::default(),
        });
        let view = LaneView(Arc::clone(&shared));
        let theirs = Arc::clone(&shared);
        // No run takes the whole quota, or the next block would find no room.
        let serve = move || serve(stage, &theirs, (quota / 2).max(1));
        let thread = thread::Builder::new().name("rdaq-stage".to_owned()).spawn(serve)?;
        let (quota, waker) = (Quota::new(quota), thread.thread().clone());
        Ok((Self { thread, view }, LaneFeed { shared, quota, thread: waker, missed_edges: 0 }))
    }

    /// The view for other threads. It outlives the lane.
    pub fn view(&self) -> LaneView {
        self.view.clone()
    }

    /// Waits until the stage has finished, which it does once its feed is dropped.
    pub fn finish(self) {
        drop(self.thread.join());
        // A block may have been queued just as the stage failed.
        self.view.0.discard_queue();
    }
}

impl LaneView {
    /// The accounts now. Blocks in the queue are in none of the counts.
    pub fn work(&self) -> Work {
        let work = lock(&self.0.work).clone();
        Work { lost: work.lost + self.0.refused.load(Relaxed), ..work }
    }

    /// Gives later runs this centre frequency.
    pub fn set_center(&self, center_hz: Option<f64>) {
        *lock(&self.0.center_hz) = center_hz;
    }
}

impl LaneFeed {
    /// Whether the stage has given up.
    pub fn has_failed(&self) -> bool {
        self.shared.failed.load(Acquire)
    }

    /// Whether the next block would be taken.
    pub fn has_room(&self) -> bool {
        self.quota.has_room()
    }

    /// Offers the next block, with the trigger edges in it and the count of any more. Says whether
    /// it was taken.
    pub fn offer(&mut self, block: &Block, anchor: Anchor, edges: &[u64], unstamped: u64) -> bool {
        let Some(lease) = self.quota.lease(block).filter(|_| !self.has_failed()) else {
            self.shared.refused.fetch_add(block.samples() as u64, Relaxed);
            self.skip(block.end(), edges.len() as u64 + unstamped);
            return false;
        };
        let stamped = edges.len().min(MAX_EDGES);
        self.skip(block.end(), (edges.len() - stamped) as u64 + unstamped);
        let missed_edges = std::mem::take(&mut self.missed_edges);
        let mut arrival = Arrival { lease, anchor, edges: [0; _], stamped, missed_edges };
        arrival.edges[..stamped].copy_from_slice(&edges[..stamped]);
        // The queue is as long as the quota.
        self.shared.queue.force_push(arrival);
        self.thread.unpark();
        true
    }

    /// The stream has gone on to `end` without the stage, past this many trigger edges.
    pub fn skip(&mut self, end: u64, edges: u64) {
        self.shared.end.store(end, Relaxed);
        self.missed_edges += edges;
    }

    /// Ends the stream, unless that has been done.
    pub fn end(&mut self, why: StreamEnd) {
        let (index, missed_edges) = (self.shared.end.load(Relaxed), self.missed_edges);
        self.shared.ended.get_or_init(|| End { index, why, missed_edges });
        self.thread.unpark();
    }
}

impl Drop for LaneFeed {
    fn drop(&mut self) {
        self.end(StreamEnd::Over);
    }
}

impl Shared {
    fn discard_queue(&self) {
        while let Some(arrival) = self.queue.pop() {
            lock(&self.work).lost += arrival.lease.samples() as u64;
        }
    }

    fn fail(&self, cause: String) {
        lock(&self.work).failure.get_or_insert(cause);
        self.failed.store(true, Release);
    }
}

/// Notes a stage that panics, so that the loop does not wait for it.
struct Watch<'a>(&'a Shared);

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.fail("its thread panicked".to_owned());
        }
    }
}

fn serve(mut stage: Box<dyn Stage>, shared: &Shared, most_blocks: usize) {
    let _watch = Watch(shared);
    let outcome = feed(stage.as_mut(), shared, most_blocks);
    if let Err(error) = &outcome {
        shared.fail(error.to_string());
    }
    let cut_off = End { why: StreamEnd::Fault, ..End::at(shared.end.load(Relaxed)) };
    let end = shared.ended.get().copied().filter(|_| outcome.is_ok()).unwrap_or(cut_off);
    if let Err(error) = stage.finish(end) {
        shared.fail(error.to_string());
    }
    if let Err(StageError::Hung(_) | StageError::Cuda(_)) = outcome {
        // Freeing memory would wait for a hung GPU for ever. Only a new process cures that.
        std::mem::forget(stage);
    }
}

fn feed(stage: &mut dyn Stage, shared: &Shared, most_blocks: usize) -> Result<(), StageError> {
    let (mut blocks, mut edges) = (Vec::new(), Vec::new());
    let (mut next, mut last_end) = (None, None);
    let (mut meter, mut in_all) = (Meter::default(), Duration::ZERO);
    loop {
        // Asked first, so that the queue is then emptied of its last block.
        let has_ended = shared.ended.get().is_some();
        let Some(first) = next.take().or_else(|| shared.queue.pop()) else {
            if has_ended {
                let mut work = lock(&shared.work);
                (work.busy, work.busy_samples) = (in_all, work.processed);
                return Ok(());
            }
            thread::park();
            continue;
        };
        let (anchor, start) = (first.anchor, first.lease.start());
        let (mut end, mut bytes, mut missed_edges) = (start, 0, 0);
        next = Some(first);
        while let Some(arrival) = next.take_if(|it| {
            let fits = blocks.len() < most_blocks && bytes + it.lease.byte_len() <= RUN_BYTES;
            blocks.is_empty() || fits && (it.lease.start(), it.anchor) == (end, anchor)
        }) {
            (end, bytes) = (arrival.lease.end(), bytes + arrival.lease.byte_len());
            missed_edges += arrival.missed_edges;
            edges.extend_from_slice(&arrival.edges[..arrival.stamped]);
            blocks.push(arrival.lease);
            next = shared.queue.pop();
        }
        let after_gap = last_end.replace((end, anchor)) != Some((start, anchor));
        let (center_hz, began) = (*lock(&shared.center_hz), Instant::now());
        let run =
            Run { blocks: &blocks, after_gap, anchor, center_hz, edges: &edges, missed_edges };
        let outcome = stage.process(&run);
        let (took, samples) = (began.elapsed(), end - start);
        let mut work = lock(&shared.work);
        if outcome.is_err() {
            work.lost += samples + next.map_or(0, |it| it.lease.samples() as u64);
            return outcome;
        }
        (in_all, work.processed) = (in_all + took, work.processed + samples);
        (work.busy, work.busy_samples) = meter.add(took, samples);
        blocks.clear();
        edges.clear();
    }
}
