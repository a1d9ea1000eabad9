//! Keeps several batches in flight on the GPU: one stream copies blocks in where that is needed,
//! another computes, and a batch's report says when its blocks may go back to the pool.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

use rdaq_core::{GpuAccess, MemoryKind, Pool, SampleFormat};
use rdaq_cuda::{CudaError, DeviceBuffer, Event, Gpu, Stream};

use super::kernels::Kernels;
use super::plan::KernelPlan;
use super::report::{Receipt, Report};
use crate::processor::{Backend, Batch, most_frames};
use crate::{DspError, Integration, Task};

/// One being copied, one being computed and one queued behind them.
const SLOTS: usize = 3;
/// Large enough that a copy runs at the link's rate.
const STAGED_BATCH_BYTES: usize = 16 << 20;
/// Keeps positions within 32 bits.
const IN_PLACE_BATCH_BYTES: usize = 1 << 30;
/// Masks need a word for each frame of a batch, so with them a batch has about this many at most.
const MASKED_BATCH_FRAMES: usize = 1 << 18;
/// A batch this small takes little more than its launch, and is worth waiting for that long.
const SMALL_BATCH: (usize, Duration) = (256 << 10, Duration::from_micros(100));
/// A fault leaves the report unsigned, so the driver is asked about any batch older than this.
const ASK_AFTER: Duration = Duration::from_millis(1);
/// A batch takes milliseconds; one that takes this long never will finish.
const HUNG_AFTER: Duration = Duration::from_secs(10);

pub(crate) struct CudaBackend {
    /// Leaked if the GPU might still be using it; see `drop`.
    on_gpu: ManuallyDrop<Resources>,
    batch_bytes: usize,
    launched: usize,
    collected: usize,
}

struct Resources {
    slots: Vec<Slot>,
    kernels: Kernels,
    copying: Stream,
    computing: Stream,
}

struct Slot {
    batch: Batch,
    launched_at: Instant,
    staging: Option<DeviceBuffer>,
    report: Report,
    /// `None` if the launch failed, and so the batch never will finish.
    receipt: Option<Receipt>,
    copying_began: Event,
    copied: Event,
    done: Event,
}

impl CudaBackend {
    pub(crate) fn new(
        gpu: &Gpu,
        format: SampleFormat,
        Task { settings, masks }: &Task,
        pool: &Pool,
        access: GpuAccess,
    ) -> Result<Self, DspError> {
        if let Some(conflict) = access.conflict_with(pool.kind()) {
            return Err(DspError::Unreachable(conflict));
        }
        let plan = KernelPlan::new(format, *settings, gpu.attributes().abilities)
            .with_masks(masks.all().iter().map(|mask| mask.channel));
        if plan.shared_bytes() > gpu.attributes().abilities.shared_bytes {
            return Err(DspError::Unreachable(
                "this GPU has too little shared memory for so many points; lower spectrum.fft, or use the CPU",
            ));
        }
        let staged = needs_staging(&plan, pool.kind(), access, gpu.attributes().integrated);
        let mut batch_bytes = if staged { STAGED_BATCH_BYTES } else { IN_PLACE_BATCH_BYTES };
        if !masks.is_empty() {
            batch_bytes =
                batch_bytes.min(MASKED_BATCH_FRAMES * settings.hop() * format.sample_bytes());
        }
        let batch_bytes = batch_bytes.max(pool.layout().payload_bytes());
        let frames = most_frames(pool, batch_bytes, settings);
        let slot = |_| -> Result<Slot, DspError> {
            Ok(Slot {
                batch: Batch::default(),
                launched_at: Instant::now(),
                staging: staged.then(|| DeviceBuffer::new(gpu, batch_bytes)).transpose()?,
                report: Report::new(gpu, plan, frames)?,
                receipt: None,
                copying_began: Event::timed(gpu)?,
                copied: Event::timed(gpu)?,
                done: Event::new(gpu)?,
            })
        };
        let on_gpu = ManuallyDrop::new(Resources {
            slots: (0..SLOTS).map(slot).collect::<Result<_, _>>()?,
            kernels: Kernels::new(gpu, plan, masks, frames, !staged && pool.is_on_host())?,
            copying: Stream::new(gpu)?,
            computing: Stream::new(gpu)?,
        });
        Ok(Self { on_gpu, batch_bytes, launched: 0, collected: 0 })
    }
}

/// Whether blocks are copied to device memory before the kernels read them.
fn needs_staging(
    plan: &KernelPlan,
    memory: MemoryKind,
    access: GpuAccess,
    integrated: bool,
) -> bool {
    // The GPU does not cache host memory, so reading in place pays only if each load takes whole
    // 32-byte sectors and no other load wants them.
    let reads_each_byte_once = plan.is_fused()
        && plan.format.channels() == 1
        && plan.format.datatype().is_sigmf()
        && plan.format.datatype().encoding().bits() < 64
        && plan.group() >= 16;
    match (memory, access) {
        (MemoryKind::Device, _) | (_, GpuAccess::InPlace) => false,
        (MemoryKind::Host, _) | (_, GpuAccess::Copy) => true,
        (_, GpuAccess::Auto) => !(integrated && reads_each_byte_once),
    }
}

impl Slot {
    /// Queues copies of the batch to `staging`, one for each run of adjacent blocks.
    fn stage(&self, staging: &DeviceBuffer, stream: &Stream) -> Result<(), CudaError> {
        let mut pieces = self.batch.blocks.iter().filter_map(|block| block.bytes()).peekable();
        let mut offset = 0;
        stream.record(&self.copying_began)?;
        while let Some(first) = pieces.next() {
            let (from, mut bytes) = (first.as_ptr(), first.len());
            while let Some(next) = pieces.next_if(|it| it.as_ptr() == from.wrapping_add(bytes)) {
                bytes += next.len();
            }
            // SAFETY: the slot holds the blocks until its report is whole, and a batch is no
            // larger than `batch_bytes`, the size of the staging buffer.
            unsafe { stream.upload(from, staging.address() + offset, bytes) }?;
            offset += bytes as u64;
        }
        stream.record(&self.copied)
    }

    /// How long the finished batch's copies took. A failure to time them loses no result.
    fn copying_time(&self) -> Duration {
        let time =
            self.staging.as_ref().and_then(|_| self.copied.time_since(&self.copying_began).ok());
        time.unwrap_or_default()
    }

    /// Whether the batch is done, waiting up to `patience` for it.
    fn is_done_within(&self, patience: Duration) -> Result<bool, DspError> {
        let asked_at = Instant::now();
        loop {
            // Read before the report, so that a pause of this process is not taken for a hang.
            let now = Instant::now();
            let age = now - self.launched_at;
            if let Some(receipt) = self.receipt
                && (self.report.is_whole(receipt) || age > ASK_AFTER && self.done.has_happened()?)
            {
                return Ok(true);
            } else if age > HUNG_AFTER {
                return Err(DspError::Hung(HUNG_AFTER.as_secs()));
            } else if now - asked_at >= patience {
                return Ok(false);
            }
            std::thread::yield_now();
        }
    }
}

impl Backend for CudaBackend {
    fn slots(&self) -> usize {
        SLOTS
    }

    fn batch_bytes(&self) -> usize {
        self.batch_bytes
    }

    fn is_staged(&self) -> bool {
        self.on_gpu.slots.iter().any(|slot| slot.staging.is_some())
    }

    fn is_imminent(&self) -> bool {
        let (slot, (bytes, time)) = (&self.on_gpu.slots[self.collected % SLOTS], SMALL_BATCH);
        self.collected < self.launched
            && slot.batch.blocks.iter().map(|it| it.byte_len()).sum::<usize>() <= bytes
            && slot.launched_at.elapsed() < time
    }

    fn launch(&mut self, batch: Batch) -> Result<(), DspError> {
        let Resources { slots, kernels, copying, computing } = &mut *self.on_gpu;
        let slot = &mut slots[self.launched % SLOTS];
        (slot.batch, slot.launched_at, slot.receipt) = (batch, Instant::now(), None);
        self.launched += 1;

        let plan = &slot.batch.plan;
        if let Some(staging) = &slot.staging {
            slot.stage(staging, copying)?;
            computing.wait_for(&slot.copied)?;
        }
        let staged = slot.staging.as_ref().map(|staging| (staging.address(), plan.fresh));
        let in_place = slot.batch.blocks.iter().filter(|_| staged.is_none());
        let in_place = in_place.filter_map(|it| Some((it.device_address()?, it.samples())));
        let pieces = staged.into_iter().chain(in_place);
        // SAFETY: the slot owns the blocks and the report, which is sized for the most frames of a
        // batch. Nothing reads or releases any of them before the report is whole.
        let receipt = unsafe { kernels.launch(computing, plan, pieces, &slot.report) }?;
        computing.record(&slot.done)?;
        slot.receipt = Some(receipt);
        Ok(())
    }

    fn collect(
        &mut self,
        sums: &mut Integration,
        patience: Duration,
    ) -> Result<Option<Batch>, DspError> {
        let slot = &mut self.on_gpu.slots[self.collected % SLOTS];
        if self.collected == self.launched || !slot.is_done_within(patience)? {
            return Ok(None);
        }
        self.collected += 1;
        let Batch { plan, findings, .. } = &mut slot.batch;
        // SAFETY: the slot's batch is done, and the next is launched only after this call.
        let computing_time = unsafe { slot.report.add_to(plan.frames, sums, findings) };
        slot.batch.busy = computing_time.max(slot.copying_time());
        Ok(Some(std::mem::take(&mut slot.batch)))
    }
}

impl Drop for CudaBackend {
    fn drop(&mut self) {
        // With work outstanding the GPU may still read the blocks, and if it has hung, freeing
        // would wait for ever. Only a new process cures that, so the memory is left to it.
        if self.collected == self.launched {
            // SAFETY: nothing uses the resources after this.
            unsafe { ManuallyDrop::drop(&mut self.on_gpu) };
        }
    }
}
