//! Memory that CUDA allocates: on the device, or pinned on the host. Both start as zeros.
#![allow(unsafe_code)]

use std::ptr::{NonNull, null_mut};

use cust::sys;

use super::{During, Gpu, Stream};
use crate::CudaError;

/// `cudaMalloc` memory.
pub struct DeviceBuffer {
    gpu: Gpu,
    address: u64,
    bytes: usize,
}

impl DeviceBuffer {
    /// `bytes` of zeros.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self, CudaError> {
        gpu.bind()?;
        let mut address = 0;
        // SAFETY: the out-pointer is valid.
        unsafe { sys::cuMemAlloc_v2(&raw mut address, bytes) }.during("allocate device memory")?;
        let buffer = Self { gpu: gpu.clone(), address, bytes };
        let stream = Stream::new(gpu)?;
        // SAFETY: the range is the new allocation, which outlives the wait below.
        unsafe { stream.clear(address, bytes) }?;
        stream.synchronize()?;
        Ok(buffer)
    }

    /// A copy of `bytes`.
    pub fn holding(gpu: &Gpu, bytes: &[u8]) -> Result<Self, CudaError> {
        let buffer = Self::new(gpu, bytes.len())?;
        buffer.write(&Stream::new(gpu)?, 0, bytes)?;
        Ok(buffer)
    }

    /// Where CUDA finds it.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Copies `bytes` to `offset` after all that `stream` holds, and waits for that.
    pub fn write(&self, stream: &Stream, offset: usize, bytes: &[u8]) -> Result<(), CudaError> {
        let to = self.address_of(offset, bytes.len())?;
        // SAFETY: both ranges are valid, and the wait keeps `bytes` borrowed until the copy ends.
        unsafe { stream.upload(bytes.as_ptr(), to, bytes.len()) }?;
        stream.synchronize()
    }

    /// Fills `bytes` from `offset` after all that `stream` holds, and waits for that.
    pub fn read(&self, stream: &Stream, offset: usize, bytes: &mut [u8]) -> Result<(), CudaError> {
        let from = self.address_of(offset, bytes.len())?;
        // SAFETY: both ranges are valid, and the wait keeps `bytes` borrowed until the copy ends.
        unsafe { stream.download(from, bytes.as_mut_ptr(), bytes.len()) }?;
        stream.synchronize()
    }

    fn address_of(&self, offset: usize, bytes: usize) -> Result<u64, CudaError> {
        if offset.saturating_add(bytes) > self.bytes {
            let cause = "the range runs past the end of its buffer".to_owned();
            return Err(CudaError::Call { action: "copy", cause });
        }
        Ok(self.address + offset as u64)
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: the allocation is ours and is freed once.
            unsafe { sys::cuMemFree_v2(self.address) };
        }
    }
}

/// `cudaHostAlloc` memory: cached for the CPU, and mapped for the GPU.
pub struct PinnedBuffer {
    gpu: Gpu,
    host: NonNull<u8>,
    bytes: usize,
}

// SAFETY: it owns its allocation, which any thread may use or free.
unsafe impl Send for PinnedBuffer {}
// SAFETY: through a shared reference it gives only reads and raw addresses.
unsafe impl Sync for PinnedBuffer {}

impl PinnedBuffer {
    /// `bytes` of zeros.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self, CudaError> {
        const ACTION: &str = "allocate pinned host memory";
        gpu.bind()?;
        let mut host = null_mut();
        // SAFETY: the out-pointer is valid.
        unsafe { sys::cuMemHostAlloc(&raw mut host, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP) }
            .during(ACTION)?;
        let host = NonNull::new(host.cast::<u8>())
            .ok_or(CudaError::Call { action: ACTION, cause: "no bytes asked for".to_owned() })?;
        // SAFETY: the allocation is new and `bytes` long.
        unsafe { host.write_bytes(0, bytes) };
        Ok(Self { gpu: gpu.clone(), host, bytes })
    }

    /// Where the CPU finds it.
    pub fn host_address(&self) -> NonNull<u8> {
        self.host
    }

    /// Its contents.
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: it is initialised. Writing to it takes `unsafe` code, which must rule out
        // readers for as long as the write lasts.
        unsafe { std::slice::from_raw_parts(self.host.as_ptr(), self.bytes) }
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: the allocation is ours and is freed once.
            unsafe { sys::cuMemFreeHost(self.host.as_ptr().cast()) };
        }
    }
}
