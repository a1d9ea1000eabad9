//! The GPU and what it says about itself.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cust::CudaApiVersion;
use cust::context::{Context, CurrentContext};
use cust::sys::CUdevice_attribute::*;
use rdaq_core::GpuFacts;

use super::During;
use super::facts::{facts_of, first_device};
use crate::{Abilities, Architecture, CudaError};

/// One for the process, because every [`Gpu`] has the device's one primary context.
static ABANDONED: AtomicBool = AtomicBool::new(false);

/// The facts that decide how a GPU is used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attributes {
    /// The product name.
    pub name: String,
    /// The compute capability.
    pub architecture: Architecture,
    /// The newest CUDA that the driver supports, major and minor.
    pub driver_version: (i32, i32),
    /// Whether it shares DRAM with the CPU, as on a Jetson.
    pub integrated: bool,
    /// Whether it can use pages that CUDA did not allocate.
    pub can_register_host_memory: bool,
    /// Streaming multiprocessors.
    pub multiprocessors: usize,
    /// What kernels may use of it.
    pub abilities: Abilities,
    /// The size of its L2 cache.
    pub l2_bytes: usize,
    /// The size of its memory.
    pub memory_bytes: usize,
}

/// The first GPU that CUDA lists; `CUDA_VISIBLE_DEVICES` picks another. Clones share it.
#[derive(Clone)]
pub struct Gpu(Arc<(Context, Attributes, GpuFacts)>);

impl Gpu {
    /// Starts CUDA on it.
    pub fn open() -> Result<Self, CudaError> {
        Self::open_within(Abilities {
            architecture: Architecture(u32::MAX),
            shared_bytes: usize::MAX,
        })
    }

    /// The same, with no more abilities than `most`, so that it runs the kernels of a lesser GPU.
    pub fn open_within(most: Abilities) -> Result<Self, CudaError> {
        let device = first_device()?;
        let facts = facts_of(device)?;
        let context = Context::new(device).during("create a context")?;
        let version = CudaApiVersion::get().during("tell its version")?;
        let read = |attribute| {
            let mut value = 0;
            // SAFETY: the device handle is valid and so is the out-pointer.
            unsafe { cust::sys::cuDeviceGetAttribute(&raw mut value, attribute, device.as_raw()) }
                .during("read a device attribute")
                .map(|()| value as usize)
        };
        let capability = 10 * read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let architecture = Architecture(capability as u32);
        let shared_bytes = read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let attributes = Attributes {
            name: facts.name.clone(),
            architecture,
            driver_version: (version.major(), version.minor()),
            integrated: facts.integrated,
            can_register_host_memory: facts.can_register_host_memory,
            multiprocessors: read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            abilities: Abilities {
                architecture: Architecture(architecture.0.min(most.architecture.0)),
                shared_bytes: shared_bytes.min(most.shared_bytes),
            },
            l2_bytes: read(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            memory_bytes: device.total_memory().during("size the GPU's memory")?,
        };
        Ok(Self(Arc::new((context, attributes, facts))))
    }

    /// What it says about itself.
    pub fn attributes(&self) -> &Attributes {
        &self.0.1
    }

    /// What it says about working with a card.
    pub fn facts(&self) -> &GpuFacts {
        &self.0.2
    }

    /// Gives it up for the rest of the process: every later call fails, and nothing on it is
    /// freed. Freeing waits for all running kernels, and so for ever once one has hung.
    pub fn abandon(&self) {
        ABANDONED.store(true, Relaxed);
        std::mem::forget(self.clone());
    }

    /// Directs this thread's next CUDA calls to it.
    pub(super) fn bind(&self) -> Result<(), CudaError> {
        if ABANDONED.load(Relaxed) {
            let cause = "a kernel has faulted or hung".to_owned();
            return Err(CudaError::Call { action: "go on", cause });
        }
        CurrentContext::set_current(&self.0.0).during("select the context")
    }
}
