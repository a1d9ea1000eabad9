//! One write from start to finish. Short writes and the bounce buffer are handled here, so that
//! io_uring and `pwrite` cannot come to differ.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::SyncSender;

use nix::errno::Errno;
use rdaq_core::PAGE_BYTES;

use super::buffer::{Buffer, Payload};
use super::disk::{Call, DiskFile};
use crate::StoreError;

/// Whole pages bound for a page boundary of a file.
pub(crate) struct Write {
    pub(crate) file: Arc<DiskFile>,
    pub(crate) offset: u64,
    pub(crate) payload: Payload,
    /// It covers a page that an earlier write covers, and must not overtake that.
    pub(crate) overlaps: bool,
    /// Where its samples end, if the rest is padding. The next write then `overlaps`, and so
    /// waits until the padding has been cut off again.
    pub(crate) padding_from: Option<u64>,
}

/// What jobs tell the thread that submits them.
#[derive(Default)]
pub(super) struct Gauges {
    /// Set once the kernel has refused to write from the pool.
    pub(super) bouncing: AtomicBool,
    pub(super) outstanding: AtomicUsize,
}

/// A write under way.
pub(super) struct Job {
    pub(super) write: Write,
    pub(super) written: usize,
    pub(super) gauges: Arc<Gauges>,
    pub(super) done: SyncSender<Result<(), StoreError>>,
}

impl Job {
    /// The part of the payload to write next, and where.
    pub(super) fn next_part(&self) -> io::Result<(Range<usize>, u64)> {
        let Write { file, offset, payload, .. } = &self.write;
        let call = match payload {
            Payload::Pool(..) => Call::WriteFromPool,
            Payload::Staged(..) => Call::Write,
        };
        let most = file.disk.permit(call, &file.path)?;
        let end = self.written.saturating_add(most).min(payload.bytes().len());
        Ok((self.written..end, offset + self.written as u64))
    }

    /// Takes in the result of writing that part, and gives the job back if there is more to do.
    pub(super) fn advance(mut self, result: io::Result<usize>) -> Option<Self> {
        let outcome = match self.is_finished(result) {
            Ok(false) => return Some(self),
            Ok(true) => self.write.padding_from.map_or(Ok(()), |end| self.write.file.truncate(end)),
            Err(cause) => Err(StoreError::at("write", &self.write.file.path)(cause)),
        };
        // The block is free by the time anybody hears that it is written.
        drop(self.write);
        self.gauges.outstanding.fetch_sub(1, Ordering::Relaxed);
        let _ = self.done.send(outcome);
        None
    }

    fn is_finished(&mut self, result: io::Result<usize>) -> io::Result<bool> {
        let payload = &mut self.write.payload;
        let from_pool = matches!(payload, Payload::Pool(..));
        match result {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(count) => {
                // O_DIRECT can only resume on a page, so repeat part of one if that still advances.
                let reached = self.written + count;
                let page = reached - reached % PAGE_BYTES;
                self.written = if page > self.written { page } else { reached };
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if from_pool && error.raw_os_error() == Some(Errno::EFAULT as i32) => {
                let len = payload.bytes().len();
                let mut copy = Buffer::new(len)?;
                copy.bytes_mut().copy_from_slice(payload.bytes());
                *payload = Payload::Staged(copy, len);
                self.gauges.bouncing.store(true, Ordering::Relaxed);
            }
            Err(error) => return Err(error),
        }
        Ok(self.written >= payload.bytes().len())
    }
}
