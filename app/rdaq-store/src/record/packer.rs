//! Turns the samples of one file into the whole pages that O_DIRECT wants.
//!
//! While the file ends on a page, blocks are written from where they lie. Otherwise, and when
//! samples need converting, they are gathered in a staging buffer. A part page is padded when it
//! has waited long enough, and written again once there is more of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use rdaq_core::{Lease, MemoryError, PAGE_BYTES, PoolLayout, SampleFormat};

use super::Tuning;
use super::commit::{CommitterHandle, Step};
use super::plan::Plan;
use crate::StoreError;
use crate::format::sidecar::{Missed, checksum};
use crate::io::buffer::{Buffer, Payload, Shelf};
use crate::io::disk::DiskFile;
use crate::io::job::Write;
use crate::io::writer::Writer;

const MAX_ALLOCATION: u64 = 1 << 30;

/// Where a packer's work goes.
pub(super) struct Outlet {
    pub(super) writer: Writer,
    pub(super) committer: CommitterHandle,
    pub(super) shelf: Shelf,
}

/// A staging buffer that holds samples not yet written.
struct Stage {
    buffer: Buffer,
    /// Where it starts in the file: on a page.
    offset: u64,
    filled: usize,
    /// How much of it is covered by checksums, and the stream index of what follows that.
    summed: usize,
    unsummed_index: u64,
    since: Instant,
}

pub(super) struct Packer {
    file: Arc<DiskFile>,
    format: SampleFormat,
    stored_bytes: usize,
    tuning: Tuning,
    max_bytes: u64,
    /// Bytes of samples taken so far.
    len: u64,
    stage: Option<Stage>,
    /// The part page at the end of the file, while there is no stage.
    tail: Vec<u8>,
    /// That page has been written with padding.
    padded: bool,
    /// Steps that wait for the write that reaches this far into the file.
    held: VecDeque<(u64, Step)>,
    /// Device memory on its way to being converted.
    download: Vec<u8>,
    /// The end of the space reserved ahead; `None` once reserving has failed.
    allocated: Option<u64>,
    opened: Instant,
}

impl Packer {
    pub(super) fn new(file: Arc<DiskFile>, plan: &Plan) -> Self {
        Self {
            file,
            format: plan.info.format,
            stored_bytes: plan.info.format.storable().sample_bytes(),
            tuning: plan.tuning,
            max_bytes: plan.max_bytes,
            len: 0,
            stage: None,
            tail: Vec::new(),
            padded: false,
            held: VecDeque::new(),
            download: Vec::new(),
            allocated: Some(0),
            opened: Instant::now(),
        }
    }

    /// Samples that still fit under the size limit.
    pub(super) fn room(&self) -> u64 {
        (self.max_bytes - self.len) / self.stored_bytes as u64
    }

    pub(super) fn waiting_since(&self) -> Option<Instant> {
        self.stage.as_ref().map(|stage| stage.since)
    }

    /// Takes the block's samples from stream index `index` up to `end`, moving `index` along.
    pub(super) fn append(
        &mut self,
        lease: &Arc<Lease>,
        index: &mut u64,
        end: u64,
        outlet: &mut Outlet,
    ) -> Result<(), StoreError> {
        while *index < end {
            let wanted = (end - *index) as usize;
            let taken = match self.write_in_place(lease, *index, wanted, outlet) {
                Some(taken) => taken,
                None => self.copy(lease, *index, wanted, outlet)?,
            };
            *index += taken as u64;
        }
        Ok(())
    }

    pub(super) fn gap(&mut self, missed: Missed, outlet: &Outlet) {
        if missed.total() == 0 {
            return;
        }
        self.sum_staged();
        match self.stage {
            Some(_) => self.held.push_back((self.len, Step::Gap(missed))),
            None => outlet.committer.send(Step::Gap(missed)),
        }
    }

    /// Submits all that is staged.
    pub(super) fn flush(&mut self, outlet: &mut Outlet) {
        self.sum_staged();
        let Some(Stage { mut buffer, offset, filled, .. }) = self.stage.take() else { return };
        let pages = filled.next_multiple_of(PAGE_BYTES);
        buffer.bytes_mut()[filled..pages].fill(0);
        self.tail = buffer.bytes()[filled - filled % PAGE_BYTES..filled].to_vec();
        self.submit(offset, Payload::Staged(buffer, pages), outlet);
        self.padded = !self.tail.is_empty();
    }

    /// Writes some of the samples straight from the pool, if that can be done, and says how many.
    fn write_in_place(
        &mut self,
        lease: &Arc<Lease>,
        index: u64,
        wanted: usize,
        outlet: &mut Outlet,
    ) -> Option<usize> {
        let granule = PoolLayout::smallest_block(&self.format) as usize;
        let from = (index - lease.start()) as usize * self.stored_bytes;
        let most = (wanted * self.stored_bytes).min(self.tuning.piece_bytes.max(granule));
        let range = from..from + most - most % granule;
        let possible = self.format == self.format.storable()
            && lease.byte_len() >= self.tuning.least_direct_bytes
            && self.len.is_multiple_of(PAGE_BYTES as u64)
            && from.is_multiple_of(PAGE_BYTES)
            && !range.is_empty()
            && !outlet.writer.is_bouncing();
        let bytes = lease.bytes().filter(|_| possible)?.get(range.clone())?;
        self.flush(outlet);
        let (offset, samples) = (self.len, bytes.len() / self.stored_bytes);
        self.submit(offset, Payload::Pool(Arc::clone(lease), range), outlet);
        self.len += bytes.len() as u64;
        let sum = checksum(offset, bytes);
        outlet.committer.send(Step::Chunk { start: index, samples: samples as u64, sum });
        Some(samples)
    }

    /// Stages some of the samples, and says how many.
    fn copy(
        &mut self,
        lease: &Lease,
        index: u64,
        wanted: usize,
        outlet: &mut Outlet,
    ) -> Result<usize, StoreError> {
        let capacity = self.tuning.staging_bytes;
        if self.stage.as_ref().is_none_or(|stage| stage.filled + self.stored_bytes > capacity) {
            let fresh = outlet.shelf.take()?;
            self.restage(fresh, outlet);
        }
        let Some(stage) = &mut self.stage else { return Ok(0) };
        let samples = wanted.min((capacity - stage.filled) / self.stored_bytes);
        let stored = &mut stage.buffer.bytes_mut()[stage.filled..][..samples * self.stored_bytes];
        let from = (index - lease.start()) as usize * self.format.sample_bytes();
        let len = samples * self.format.sample_bytes();
        let mut fetch = || -> Result<(), MemoryError> {
            if self.format == self.format.storable() {
                lease.read(from, stored)?;
            } else if let Some(bytes) = lease.bytes() {
                self.format.to_storable(&bytes[from..][..len], stored);
            } else {
                self.download.resize(len, 0);
                lease.read(from, &mut self.download)?;
                self.format.to_storable(&self.download, stored);
            }
            Ok(())
        };
        fetch().map_err(StoreError::Memory)?;
        if stage.summed == stage.filled {
            stage.unsummed_index = index;
        }
        stage.filled += stored.len();
        self.len += stored.len() as u64;
        Ok(samples)
    }

    /// Submits the whole pages of a full stage, and carries the part page over into `buffer`.
    fn restage(&mut self, mut buffer: Buffer, outlet: &Outlet) {
        self.sum_staged();
        if let Some(full) = self.stage.take() {
            let pages = full.filled - full.filled % PAGE_BYTES;
            self.tail = full.buffer.bytes()[pages..full.filled].to_vec();
            self.submit(full.offset, Payload::Staged(full.buffer, pages), outlet);
        }
        let filled = self.tail.len();
        buffer.bytes_mut()[..filled].copy_from_slice(&std::mem::take(&mut self.tail));
        let (offset, since) = (self.len - filled as u64, Instant::now());
        self.stage =
            Some(Stage { buffer, offset, filled, summed: filled, unsummed_index: 0, since });
    }

    fn sum_staged(&mut self) {
        let Some(stage) = self.stage.as_mut().filter(|it| it.summed < it.filled) else { return };
        let bytes = &stage.buffer.bytes()[stage.summed..stage.filled];
        let sum = checksum(stage.offset + stage.summed as u64, bytes);
        let samples = (bytes.len() / self.stored_bytes) as u64;
        self.held.push_back((self.len, Step::Chunk { start: stage.unsummed_index, samples, sum }));
        stage.summed = stage.filled;
    }

    fn submit(&mut self, offset: u64, payload: Payload, outlet: &Outlet) {
        let end = offset + payload.bytes().len() as u64;
        if end > offset {
            if outlet.writer.outstanding() >= self.tuning.least_backlog {
                self.allocate_ahead(offset, end);
            }
            let (file, overlaps) = (Arc::clone(&self.file), std::mem::take(&mut self.padded));
            let padding_from = Some(self.len).filter(|len| (offset + 1..end).contains(len));
            let write = Write { file, offset, payload, overlaps, padding_from };
            let completion = outlet.writer.submit(write);
            outlet.committer.send(Step::Write(completion));
        }
        let covered = self.held.iter().take_while(|(reach, _)| *reach <= end).count();
        self.held.drain(..covered).for_each(|(_, step)| outlet.committer.send(step));
    }

    /// Keeps about half a second of space ahead of the write from `offset` to `end`. That space
    /// reads as zeros, so it is taken only for a disk that cannot keep up without it.
    fn allocate_ahead(&mut self, offset: u64, end: u64) {
        let Some(allocated) = self.allocated.filter(|allocated| end > *allocated) else { return };
        let by_rate = (end as f64 / self.opened.elapsed().as_secs_f64() / 2.0) as u64;
        let ahead = by_rate.min(end.saturating_mul(8)).min(MAX_ALLOCATION);
        let target = (end + ahead).next_multiple_of(PAGE_BYTES as u64).min(self.max_bytes);
        if ahead < self.tuning.least_allocation || target <= end {
            return;
        }
        let from = allocated.max(offset);
        self.allocated = self.file.allocate(from, target - from).ok().map(|()| target);
        if self.allocated.is_none() {
            // A failed call keeps the space that it took. The writes will say what is wrong.
            let _ = self.file.truncate(end);
        }
    }
}
