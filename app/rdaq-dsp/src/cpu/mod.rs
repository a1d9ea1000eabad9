//! The CPU back end. Each batch goes to the next worker thread in turn, with a copy of its carry,
//! so workers share nothing and the acquisition thread does no arithmetic.

mod aligned;
mod ci16;
#[cfg(target_arch = "x86_64")]
mod ci16_avx2;
mod levels;
mod masks;
mod prefetch;
mod transform;
mod welch;
mod worker;

use std::time::Duration;

use rdaq_core::SampleFormat;
use worker::{JOBS_PER_WORKER, Job, Worker};

use crate::processor::{Backend, Batch};
use crate::{DspError, Integration, Task};

/// Enough to make the hand-over negligible, and about a millisecond of work.
const BATCH_BYTES: usize = 2 << 20;

pub(crate) struct CpuBackend {
    workers: Vec<Worker>,
    idle_jobs: Vec<Job>,
    launched: usize,
    collected: usize,
    carry: Vec<u8>,
    sample_bytes: usize,
}

impl CpuBackend {
    pub(crate) fn new(format: SampleFormat, task: &Task, threads: usize) -> Result<Self, DspError> {
        let settings = task.settings;
        let workers = (0..threads.max(1)).map(|_| Worker::spawn(format, task));
        let workers = workers.collect::<Result<Vec<_>, _>>()?;
        let frame_bytes = settings.fft.points() * format.sample_bytes();
        let job = |_| Job {
            batch: Batch::default(),
            carry: Vec::with_capacity(frame_bytes),
            sums: Integration::new(&format, &settings),
            waiter: std::thread::current(),
        };
        Ok(Self {
            idle_jobs: (0..workers.len() * JOBS_PER_WORKER).map(job).collect(),
            workers,
            launched: 0,
            collected: 0,
            carry: Vec::with_capacity(frame_bytes),
            sample_bytes: format.sample_bytes(),
        })
    }

    /// Leaves in the carry what the batch after `batch` will need.
    fn carry_on(&mut self, batch: &Batch) {
        let mut skip = batch.plan.kept().start * self.sample_bytes;
        let stale = skip.min(self.carry.len());
        self.carry.drain(..stale);
        skip -= stale;
        for bytes in batch.blocks.iter().filter_map(|block| block.bytes()) {
            self.carry.extend_from_slice(bytes.get(skip..).unwrap_or_default());
            skip = skip.saturating_sub(bytes.len());
        }
    }
}

impl Backend for CpuBackend {
    fn slots(&self) -> usize {
        self.workers.len() * JOBS_PER_WORKER
    }

    fn batch_bytes(&self) -> usize {
        BATCH_BYTES
    }

    fn launch(&mut self, batch: Batch) -> Result<(), DspError> {
        let mut job = self.idle_jobs.pop().ok_or(DspError::WorkerDied)?;
        self.carry.truncate(batch.plan.carried * self.sample_bytes);
        job.carry.clear();
        if batch.plan.frames > 0 {
            job.carry.extend_from_slice(&self.carry);
        }
        self.carry_on(&batch);
        job.batch = batch;
        job.waiter = std::thread::current();
        self.workers[self.launched % self.workers.len()].give(job);
        self.launched += 1;
        Ok(())
    }

    fn collect(
        &mut self,
        sums: &mut Integration,
        patience: Duration,
    ) -> Result<Option<Batch>, DspError> {
        if self.collected == self.launched {
            return Ok(None);
        }
        let worker = &self.workers[self.collected % self.workers.len()];
        let Some(mut job) = worker.take(patience)? else { return Ok(None) };
        self.collected += 1;
        for (channel, more) in sums.channels.iter_mut().zip(&job.sums.channels) {
            channel.levels.add(&more.levels);
            if job.batch.plan.frames > 0 {
                channel.add_bins(&more.power, &more.max_power);
            }
        }
        let mut batch = std::mem::take(&mut job.batch);
        batch.busy /= self.workers.len() as u32;
        self.idle_jobs.push(job);
        Ok(Some(batch))
    }
}
