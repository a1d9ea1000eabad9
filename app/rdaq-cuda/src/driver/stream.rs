//! Queues of GPU work, and the events that say how far a queue has got.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use cust::stream::StreamFlags;
use cust::sys;

use super::{During, Gpu};
use crate::CudaError;

/// Work that runs in order, independently of every other stream.
pub struct Stream {
    stream: cust::stream::Stream,
    gpu: Gpu,
}

impl Stream {
    /// An empty stream.
    pub fn new(gpu: &Gpu) -> Result<Self, CudaError> {
        gpu.bind()?;
        let stream = cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None);
        Ok(Self { stream: stream.during("create a stream")?, gpu: gpu.clone() })
    }

    /// The raw stream, with its context made current.
    pub(super) fn bound(&self) -> Result<sys::CUstream, CudaError> {
        self.gpu.bind().map(|()| self.stream.as_inner())
    }

    /// Waits for everything queued so far.
    pub fn synchronize(&self) -> Result<(), CudaError> {
        self.gpu.bind()?;
        self.stream.synchronize().during("finish its work")
    }

    /// Makes `event` stand for everything queued so far.
    pub fn record(&self, event: &Event) -> Result<(), CudaError> {
        // SAFETY: both handles are live.
        unsafe { sys::cuEventRecord(event.event, self.bound()?) }.during("record an event")
    }

    /// Holds later work back until `event` has happened.
    pub fn wait_for(&self, event: &Event) -> Result<(), CudaError> {
        // SAFETY: both handles are live.
        unsafe { sys::cuStreamWaitEvent(self.bound()?, event.event, 0) }.during("order two streams")
    }

    /// Queues a copy to the device.
    ///
    /// # Safety
    ///
    /// Both ranges must stay valid, and the source unchanged, until the copy has run.
    pub unsafe fn upload(&self, from: *const u8, to: u64, bytes: usize) -> Result<(), CudaError> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.bound()?) }
            .during("copy to the GPU")
    }

    /// Queues a copy to the host.
    ///
    /// # Safety
    ///
    /// Both ranges must stay valid, and nothing else may use the target, until the copy has run.
    pub unsafe fn download(&self, from: u64, to: *mut u8, bytes: usize) -> Result<(), CudaError> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.bound()?) }
            .during("copy from the GPU")
    }

    /// Queues the zeroing of device memory.
    ///
    /// # Safety
    ///
    /// The range must stay valid until that has run.
    pub unsafe fn clear(&self, address: u64, bytes: usize) -> Result<(), CudaError> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.bound()?) }.during("clear memory")
    }
}

/// A point in a stream. cust's own type is consumed by a wait, and ours are reused.
pub struct Event {
    event: sys::CUevent,
    gpu: Gpu,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}

impl Event {
    /// An event that counts as having happened until it is recorded.
    pub fn new(gpu: &Gpu) -> Result<Self, CudaError> {
        gpu.bind()?;
        let mut event = null_mut();
        let flags = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the out-pointer is valid.
        unsafe { sys::cuEventCreate(&raw mut event, flags) }.during("create an event")?;
        Ok(Self { event, gpu: gpu.clone() })
    }

    /// Whether the work before it has finished. A kernel's fault surfaces here.
    pub fn has_happened(&self) -> Result<bool, CudaError> {
        self.gpu.bind()?;
        // SAFETY: the handle is live.
        match unsafe { sys::cuEventQuery(self.event) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => status.during("finish its work").map(|()| true),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.gpu.bind().is_ok() {
            // SAFETY: the handle is ours and is destroyed once.
            unsafe { sys::cuEventDestroy_v2(self.event) };
        }
    }
}
