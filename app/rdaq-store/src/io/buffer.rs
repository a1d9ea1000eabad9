//! Page-aligned memory that a write owns until it completes: part of a pool block, or a staging
//! buffer. Dropping it, and only that, lets the memory be used again.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use memmap2::{Advice, MmapMut};
use rdaq_core::{Lease, MemoryError};
use tokio_uring::buf::IoBuf;

use crate::StoreError;

/// The bytes of one write.
pub(crate) enum Payload {
    Pool(Arc<Lease>, Range<usize>),
    Staged(Buffer, usize),
}

impl Payload {
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Pool(lease, range) => lease.bytes().map_or(&[], |bytes| &bytes[range.clone()]),
            Self::Staged(buffer, len) => &buffer.bytes()[..*len],
        }
    }
}

// SAFETY: both variants point into a mapping that they keep alive, not into themselves, so the
// bytes stay where they are when the value moves. They are initialised, and nothing changes them:
// a shared block is read-only, and the buffer is owned.
unsafe impl IoBuf for Payload {
    fn stable_ptr(&self) -> *const u8 {
        self.bytes().as_ptr()
    }

    fn bytes_init(&self) -> usize {
        self.bytes().len()
    }

    fn bytes_total(&self) -> usize {
        self.bytes().len()
    }
}

/// Our own pages. They go back to their [`Shelf`], if they have one, when dropped.
pub(crate) struct Buffer {
    /// `None` only while being dropped.
    pages: Option<MmapMut>,
    home: Option<Sender<MmapMut>>,
}

impl Buffer {
    pub(crate) fn new(bytes: usize) -> std::io::Result<Self> {
        let pages = MmapMut::map_anon(bytes)?;
        // Small pages are slower but as correct.
        let _ = pages.advise(Advice::HugePage);
        Ok(Self { pages: Some(pages), home: None })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.pages.as_deref().unwrap_or_default()
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        self.pages.as_deref_mut().unwrap_or_default()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let (Some(home), Some(pages)) = (&self.home, self.pages.take()) {
            let _ = home.send(pages);
        }
    }
}

/// A bounded set of buffers, each mapped when first needed.
pub(crate) struct Shelf {
    home: Sender<MmapMut>,
    returned: Receiver<MmapMut>,
    unmade: usize,
    bytes_each: usize,
}

impl Shelf {
    pub(crate) fn new(buffers: usize, bytes_each: usize) -> Self {
        let (home, returned) = channel();
        Self { home, returned, unmade: buffers, bytes_each }
    }

    /// Waits for a write to complete if all are in use.
    pub(crate) fn take(&mut self) -> Result<Buffer, StoreError> {
        let home = Some(self.home.clone());
        let pages = match self.returned.try_recv() {
            Ok(pages) => Some(pages),
            Err(_) if self.unmade == 0 => self.returned.recv().ok(),
            Err(_) => {
                let mut made = Buffer::new(self.bytes_each).map_err(|error| {
                    StoreError::Memory(MemoryError(format!("no staging buffer: {error}")))
                })?;
                self.unmade -= 1;
                made.pages.take()
            }
        };
        Ok(Buffer { pages, home })
    }
}

/// Memory that, like a GPU's, can only be copied to and from.
#[cfg(test)]
pub(crate) struct RemoteMemory(pub(crate) std::sync::Mutex<Vec<u8>>);

#[cfg(test)]
// SAFETY: it gives out no address.
unsafe impl rdaq_core::PoolMemory for RemoteMemory {
    fn kind(&self) -> rdaq_core::MemoryKind {
        rdaq_core::MemoryKind::Device
    }

    fn bytes(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    fn host_address(&self) -> Option<std::ptr::NonNull<u8>> {
        None
    }

    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<(), MemoryError> {
        self.0.lock().unwrap()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), MemoryError> {
        bytes.copy_from_slice(&self.0.lock().unwrap()[offset..][..bytes.len()]);
        Ok(())
    }
}
