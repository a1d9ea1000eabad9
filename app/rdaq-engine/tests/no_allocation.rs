//! The acquisition thread does not allocate in steady state, with the model, processing, the
//! recorder and a watcher all at work, and through a stall that makes gaps. With the `cuda`
//! feature this needs a GPU.
#![allow(unsafe_code, clippy::unwrap_used)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rdaq_core::{
    Anchor, BackendChoice, Budget, Datatype, GpuAccess, PoolLayout, Rate, RecordMode,
    RecordSettings, SampleFormat, Signal, Source, SourceError, SourceEvent, SourceKind,
    SpectrumSettings, StreamInfo,
};
use rdaq_engine::{Acquisition, Compute, ComputeRequest};
use rdaq_model::{Generator, ModelSource};

const WARM_UP_BLOCKS: u64 = 20;
const STALL_AT_BLOCK: u64 = 100;
const BLOCKS: u64 = 400;

thread_local!(static COUNTING: Cell<bool> = const { Cell::new(false) });
static CALLS: AtomicU64 = AtomicU64::new(0);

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

#[test]
fn the_loop_does_not_allocate() {
    let (format, rate) = (SampleFormat::single(Datatype::CI16_LE), Rate::whole(8_000_000));
    let (spectrum, layout) =
        (SpectrumSettings::default(), PoolLayout::new(&format, 64 << 10, 2 << 20).unwrap());
    let budget = Budget::live(&layout).unwrap();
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

    let info =
        StreamInfo { kind: SourceKind::Model, modelled: true, format, rate, center_hz: None };
    let generator = Generator::new(Signal::Scene, format, rate).unwrap();
    let model = ModelSource::new(info, generator, 0, compute.pool.clone(), budget.source);
    let folder = tempfile::tempdir().unwrap();
    let (dir, mode) = (folder.path().to_owned(), RecordMode::Continuous);
    let record =
        RecordSettings { dir, mode, max_file_bytes: Some(4 << 20), max_file_duration: None };
    let source = Box::new(Spy { model, blocks: 0 });
    let acquisition =
        Acquisition::start(source, compute, spectrum, &record, budget.recorder, u64::MAX).unwrap();
    while !acquisition.has_ended() {
        acquisition.monitor().refresh();
        std::thread::sleep(Duration::from_millis(10));
    }
    let status = acquisition.finish();

    assert!(status.processed > 0 && status.lost > 0 && status.recorder.recorded > 0, "{status:?}");
    assert_eq!(CALLS.load(Relaxed), 2, "only the planted allocation and its release may count");
}
