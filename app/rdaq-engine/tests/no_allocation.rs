//! The acquisition thread does not allocate in steady state, with the model, processing, the
//! recorder, triggers, captures and a watcher all at work, and through a stall that makes gaps.
//! With the `cuda` feature this needs a GPU.
#![allow(unsafe_code, clippy::unwrap_used)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rdaq_core::{
    Anchor, BackendChoice, Budget, CaptureSettings, Condition, Datatype, GpuAccess, Mask,
    PoolLayout, Rate, RecordMode, RecordSettings, SampleFormat, Signal, Source, SourceError,
    SourceEvent, SourceKind, SpectrumSettings, StreamInfo, Trigger,
};
use rdaq_engine::{Acquisition, Compute, ComputeRequest, Outlets, StagePlan};
use rdaq_model::{Generator, ModelSource};

const WARM_UP_BLOCKS: u64 = 20;
const STALL_AT_BLOCK: u64 = 100;
const BLOCKS: u64 = 400;

thread_local!(static COUNTING: Cell<bool> = const { Cell::new(false) });
static CALLS: AtomicU64 = AtomicU64::new(0);

/// `allocation_counter` measures a closure, and the loop's thread is not ours to wrap in one.
struct CountingAllocator;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.fetch_add(COUNTING.get().into(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        CALLS.fetch_add(COUNTING.get().into(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Turns counting on and off from inside the acquisition thread.
struct Spy {
    model: ModelSource,
    blocks: u64,
}

impl Source for Spy {
    fn info(&self) -> StreamInfo {
        self.model.info()
    }

    fn can_wait(&self) -> bool {
        false
    }

    fn start(&mut self) -> Result<Anchor, SourceError> {
        self.model.start()
    }

    fn next(&mut self, patience: Duration) -> Result<SourceEvent, SourceError> {
        COUNTING.set((WARM_UP_BLOCKS..BLOCKS).contains(&self.blocks));
        if self.blocks == BLOCKS {
            return Ok(SourceEvent::End);
        }
        let event = self.model.next(patience)?;
        if let SourceEvent::Block(_) = event {
            self.blocks += 1;
            if self.blocks == STALL_AT_BLOCK {
                std::thread::sleep(Duration::from_millis(200));
                // One allocation and its release, to show that the counter is live.
                drop(std::hint::black_box(Box::new(0)));
            }
        }
        Ok(event)
    }

    fn stop(&mut self) {}
}

/// Triggers that the scene's carriers always meet.
fn plan() -> StagePlan {
    let trigger = |name: &str, condition| Trigger {
        name: name.to_owned(),
        channel: 0,
        condition,
        merge: 0,
        min_length: 0,
        holdoff: Duration::ZERO,
    };
    let mask = Condition::Mask(Mask { points: vec![[0.0, -40.0]], ignore: Vec::new() });
    let power = Condition::Power { window: 64, above_dbfs: -40.0 };
    let span = Duration::from_millis(2);
    StagePlan {
        triggers: vec![trigger("mask", mask), trigger("power", power)],
        capture: CaptureSettings { before: span, after: span, look_back: span, quota_bytes: None },
        saves_events: true,
        ..StagePlan::default()
    }
}

#[test]
fn the_loop_does_not_allocate() {
    let (format, rate) = (SampleFormat::single(Datatype::CI16_LE), Rate::whole(8_000_000));
    let (spectrum, layout) =
        (SpectrumSettings::default(), PoolLayout::new(&format, 64 << 10, 4 << 20).unwrap());
    let info =
        StreamInfo { kind: SourceKind::Model, modelled: true, format, rate, center_hz: None };
    let plan = plan();
    let demand = plan.demand(&info, &spectrum, layout.block_samples());
    let budget = Budget::live_with(&layout, demand).unwrap();
    let backend = if cfg!(feature = "cuda") { BackendChoice::Cuda } else { BackendChoice::Cpu };
    let (quota, access) = (budget.processing, GpuAccess::Auto);
    let request = ComputeRequest {
        format,
        spectrum,
        layout,
        quota,
        backend,
        threads: None,
        memory: None,
        access,
    };
    let compute = Compute::new(&request).unwrap();

    let generator = Generator::new(Signal::Scene, format, rate).unwrap();
    let model = ModelSource::new(info, generator, 0, compute.pool.clone(), budget.source);
    let folder = tempfile::tempdir().unwrap();
    let (dir, mode) = (folder.path().to_owned(), RecordMode::Continuous);
    let record =
        RecordSettings { dir, mode, max_file_bytes: Some(4 << 20), max_file_duration: None };
    let source = Box::new(Spy { model, blocks: 0 });
    let acquisition =
        Acquisition::start(source, compute, &record, budget, u64::MAX, &plan, Outlets::default())
            .unwrap();
    while !acquisition.has_ended() {
        acquisition.monitor().refresh();
        std::thread::sleep(Duration::from_millis(10));
    }
    let status = acquisition.finish();

    assert!(status.processed > 0 && status.lost > 0 && status.recorder.recorded > 0, "{status:?}");
    let counts: Vec<_> = status.stages.triggers.iter().map(|it| it.accepted.min(1)).collect();
    assert_eq!(counts, [1, 1], "{status:?}");
    assert_eq!(CALLS.load(Relaxed), 2, "only the planted allocation and its release may count");
}
