//! The kinds of pool memory that CUDA can read.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use cust::sys;
use rdaq_core::{HostPages, MemoryError, MemoryKind, PAGE_BYTES, PoolMemory};

use super::{DeviceBuffer, During, Gpu, PinnedBuffer, Stream};
use crate::CudaError;

/// `bytes` of pool memory of the given kind.
pub fn pool_memory(
    gpu: &Gpu,
    kind: MemoryKind,
    bytes: usize,
) -> Result<Box<dyn PoolMemory>, MemoryError> {
    Ok(match kind {
        MemoryKind::Host => Box::new(HostPages::new(bytes)?),
        MemoryKind::Registered => Box::new(Registered::new(gpu, HostPages::new(bytes)?)?),
        MemoryKind::Pinned => Box::new(Pinned::new(gpu, bytes)?),
        MemoryKind::Device => Box::new(OnDevice::new(gpu, bytes)?),
    })
}

impl From<CudaError> for MemoryError {
    fn from(error: CudaError) -> Self {
        Self(error.to_string())
    }
}

/// Where the GPU sees pinned host memory. On Xavier that differs from the host address.
fn mapped_address(host: *mut u8) -> Result<u64, CudaError> {
    let mut address = 0;
    // SAFETY: the out-pointer is valid, and the driver only looks `host` up.
    unsafe { sys::cuMemHostGetDevicePointer_v2(&raw mut address, host.cast(), 0) }
        .during("map host memory")?;
    Ok(address)
}

/// Bytes from `address` up to a page boundary. CUDA aligns only large allocations to pages.
fn lead_of(address: u64) -> usize {
    (address as usize).wrapping_neg() % PAGE_BYTES
}

struct Registered {
    gpu: Gpu,
    pages: HostPages,
    device: u64,
}

impl Registered {
    fn new(gpu: &Gpu, pages: HostPages) -> Result<Self, CudaError> {
        gpu.bind()?;
        let (host, flags) = (Self::start_of(&pages), sys::CU_MEMHOSTREGISTER_DEVICEMAP);
        // SAFETY: the pages stay mapped until `drop` has unregistered them.
        unsafe { sys::cuMemHostRegister_v2(host.cast(), pages.bytes(), flags) }
            .during("register the pool's pages")?;
        let mut registered = Self { gpu: gpu.clone(), pages, device: 0 };
        registered.device = mapped_address(host)?;
        Ok(registered)
    }

    fn start_of(pages: &HostPages) -> *mut u8 {
        pages.host_address().map_or(std::ptr::null_mut(), NonNull::as_ptr)
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: `new` registered this address.
            unsafe { sys::cuMemHostUnregister(Self::start_of(&self.pages).cast()) };
        }
    }
}

// SAFETY: `HostPages` keeps the contract, and registration only adds a second address for it.
unsafe impl PoolMemory for Registered {
    fn kind(&self) -> MemoryKind {
        MemoryKind::Registered
    }

    fn bytes(&self) -> usize {
        self.pages.bytes()
    }

    fn host_address(&self) -> Option<NonNull<u8>> {
        self.pages.host_address()
    }

    fn device_address(&self) -> Option<u64> {
        Some(self.device)
    }
}

struct Pinned {
    buffer: PinnedBuffer,
    lead: usize,
    bytes: usize,
    device: u64,
}

impl Pinned {
    fn new(gpu: &Gpu, bytes: usize) -> Result<Self, CudaError> {
        let buffer = PinnedBuffer::new(gpu, bytes + PAGE_BYTES)?;
        let host = buffer.host_address().as_ptr();
        let lead = lead_of(host.addr() as u64);
        Ok(Self { device: mapped_address(host)? + lead as u64, buffer, lead, bytes })
    }
}

// SAFETY: the zeroed buffer covers `lead + bytes`, lives as long as `self`, and is never read
// through `self`.
unsafe impl PoolMemory for Pinned {
    fn kind(&self) -> MemoryKind {
        MemoryKind::Pinned
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn host_address(&self) -> Option<NonNull<u8>> {
        NonNull::new(self.buffer.host_address().as_ptr().wrapping_add(self.lead))
    }

    fn device_address(&self) -> Option<u64> {
        Some(self.device)
    }
}

struct OnDevice {
    buffer: DeviceBuffer,
    lead: usize,
    bytes: usize,
    // Apart, so that the source never waits behind the recorder.
    uploads: Stream,
    downloads: Stream,
}

impl OnDevice {
    fn new(gpu: &Gpu, bytes: usize) -> Result<Self, CudaError> {
        let buffer = DeviceBuffer::new(gpu, bytes + PAGE_BYTES)?;
        let (uploads, downloads) = (Stream::new(gpu)?, Stream::new(gpu)?);
        Ok(Self { lead: lead_of(buffer.address()), buffer, bytes, uploads, downloads })
    }
}

// SAFETY: the zeroed buffer covers `lead + bytes` and lives as long as `self`.
unsafe impl PoolMemory for OnDevice {
    fn kind(&self) -> MemoryKind {
        MemoryKind::Device
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn host_address(&self) -> Option<NonNull<u8>> {
        None
    }

    fn device_address(&self) -> Option<u64> {
        Some(self.buffer.address() + self.lead as u64)
    }

    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<(), MemoryError> {
        Ok(self.buffer.write(&self.uploads, self.lead + offset, bytes)?)
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), MemoryError> {
        Ok(self.buffer.read(&self.downloads, self.lead + offset, bytes)?)
    }
}
