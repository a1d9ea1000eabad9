//! Batching, which is the same for both back ends: whatever blocks are ready go out together, so
//! an idle pipeline has the latency of one block and a busy one the overhead of few launches.

use std::collections::VecDeque;
use std::time::Duration;

use rdaq_core::{Block, Lease, Pool, Quota, SampleFormat, SpectrumSettings};

use crate::cpu::CpuBackend;
use crate::framing::{Framer, Plan};
use crate::{DspError, Integration};

/// The most blocks in one batch; the kernels' table has room for this many.
pub(crate) const MAX_BATCH_BLOCKS: usize = 64;

/// Consecutive blocks and where their frames fall.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) blocks: Vec<Lease>,
    pub(crate) plan: Plan,
}

/// Where batches are computed. They finish in the order in which they were launched.
pub(crate) trait Backend: Send {
    /// How many batches can be in flight.
    fn slots(&self) -> usize;

    /// The most bytes worth batching. One block is always allowed.
    fn batch_bytes(&self) -> usize;

    /// Whether blocks are copied before they are read.
    fn is_staged(&self) -> bool {
        false
    }

    /// Starts on `batch`. The caller has checked that a slot is free.
    fn launch(&mut self, batch: Batch) -> Result<(), DspError>;

    /// Waits up to `patience` for the oldest batch; if it is done, adds its levels and bins to
    /// `sums` and gives it back.
    fn collect(
        &mut self,
        sums: &mut Integration,
        patience: Duration,
    ) -> Result<Option<Batch>, DspError>;
}

/// A run of samples that has been processed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Finished {
    /// Stream index of the first.
    pub start: u64,
    /// How many.
    pub samples: u64,
}

/// Computes levels and spectra of the blocks it is offered. After construction it does not
/// allocate or lock.
pub struct Processor {
    backend: Box<dyn Backend>,
    framer: Framer,
    quota: Quota,
    waiting: VecDeque<Lease>,
    /// One for each free slot of the back end.
    spare: Vec<Batch>,
    batch_blocks: usize,
}

impl Processor {
    /// A processor on `threads` CPU threads that holds at most `quota` blocks of `pool`.
    pub fn on_cpu(
        format: SampleFormat,
        settings: SpectrumSettings,
        pool: &Pool,
        quota: usize,
        threads: usize,
    ) -> Result<Self, DspError> {
        if !pool.is_on_host() {
            return Err(DspError::Unreachable(
                "the CPU cannot read a pool in device memory; change pool.memory or the back end",
            ));
        }
        Ok(Self::new(Box::new(CpuBackend::new(format, settings, threads)?), &settings, quota))
    }

    /// A processor on `gpu` that holds at most `quota` blocks of `pool`.
    #[cfg(feature = "cuda")]
    pub fn on_gpu(
        format: SampleFormat,
        settings: SpectrumSettings,
        pool: &Pool,
        quota: usize,
        gpu: &rdaq_cuda::Gpu,
        access: rdaq_core::GpuAccess,
    ) -> Result<Self, DspError> {
        let backend = crate::cuda::CudaBackend::new(gpu, format, settings, pool, access)?;
        Ok(Self::new(Box::new(backend), &settings, quota))
    }

    fn new(backend: Box<dyn Backend>, settings: &SpectrumSettings, quota: usize) -> Self {
        let empty = |_| Batch { blocks: Vec::with_capacity(MAX_BATCH_BLOCKS), ..Batch::default() };
        Self {
            framer: Framer::new(settings),
            quota: Quota::new(quota),
            waiting: VecDeque::with_capacity(quota),
            spare: (0..backend.slots()).map(empty).collect(),
            // No batch may take the whole quota, or there would be nothing to overlap it with.
            batch_blocks: (quota / backend.slots()).clamp(1, MAX_BATCH_BLOCKS),
            backend,
        }
    }

    /// Gives every block a result of its own, for a caller that wants them fine-grained.
    pub fn without_batching(self) -> Self {
        Self { batch_blocks: 1, ..self }
    }

    /// Whether blocks are copied to the GPU before they are read.
    pub fn is_staged(&self) -> bool {
        self.backend.is_staged()
    }

    /// The most blocks that it holds.
    pub fn quota(&self) -> usize {
        self.quota.limit()
    }

    /// Whether [`Self::offer`] would take a block.
    pub fn has_room(&self) -> bool {
        self.quota.has_room()
    }

    /// Whether every block taken has been finished.
    pub fn is_idle(&self) -> bool {
        self.quota.held() == 0
    }

    /// Takes `block` unless the quota is used up. Framing starts again wherever a block does not
    /// follow the last one taken.
    pub fn offer(&mut self, block: &Block) -> bool {
        self.quota.lease(block).map(|lease| self.waiting.push_back(lease)).is_some()
    }

    /// Launches what is waiting, then gives the oldest batch up to `patience` to finish. A
    /// finished batch is added to `sums` and its blocks are released.
    pub fn advance(
        &mut self,
        sums: &mut Integration,
        patience: Duration,
    ) -> Result<Option<Finished>, DspError> {
        self.launch_waiting()?;
        let Some(mut batch) = self.backend.collect(sums, patience)? else { return Ok(None) };
        let start = batch.blocks.first().map_or(0, |block| block.start());
        let samples = batch.plan.fresh as u64;
        sums.samples += samples;
        sums.frames += batch.plan.frames as u64;
        batch.blocks.clear();
        self.spare.push(batch);
        // Nothing may fail from here on: the sums have these samples, so the caller must hear.
        Ok(Some(Finished { start, samples }))
    }

    fn launch_waiting(&mut self) -> Result<(), DspError> {
        while let Some(start) = self.waiting.front().map(|block| block.start())
            && let Some(mut batch) = self.spare.pop()
        {
            let (mut end, mut bytes) = (start, 0);
            let mut joins = |(position, block): &(usize, &Lease)| {
                bytes += block.byte_len();
                let fits = *position == 0 || bytes <= self.backend.batch_bytes();
                let joins = fits && block.start() == end;
                if joins {
                    end = block.end();
                }
                joins
            };
            let candidates = self.waiting.iter().take(self.batch_blocks).enumerate();
            let count = candidates.take_while(&mut joins).count();
            batch.blocks.extend(self.waiting.drain(..count));
            batch.plan = self.framer.plan(start, (end - start) as usize);
            self.backend.launch(batch)?;
        }
        Ok(())
    }
}
