//! The GPU and what it says about itself.
#![allow(unsafe_code)]

use std::sync::Arc;

use cust::context::{Context, CurrentContext};
use cust::device::Device;
use cust::sys::CUdevice_attribute::*;
use cust::{CudaApiVersion, CudaFlags};

use super::During;
use crate::{Architecture, CudaError};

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
    /// The most shared memory that one thread block can ask for.
    pub shared_bytes: usize,
    /// The size of its L2 cache.
    pub l2_bytes: usize,
    /// The size of its memory.
    pub memory_bytes: usize,
}

/// The first GPU that CUDA lists; `CUDA_VISIBLE_DEVICES` picks another. Clones share it.
#[derive(Clone)]
pub struct Gpu(Arc<(Context, Attributes)>);

impl Gpu {
    /// Starts CUDA on it.
    pub fn open() -> Result<Self, CudaError> {
        cust::init(CudaFlags::empty()).during("start")?;
        let device = Device::get_device(0).during("find a GPU")?;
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
        let attributes = Attributes {
            name: device.name().during("name the GPU")?,
            architecture: Architecture(capability as u32),
            driver_version: (version.major(), version.minor()),
            integrated: read(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
            can_register_host_memory: read(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED)? != 0,
            multiprocessors: read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_bytes: read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            l2_bytes: read(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
            memory_bytes: device.total_memory().during("size the GPU's memory")?,
        };
        Ok(Self(Arc::new((context, attributes))))
    }

    /// What it says about itself.
    pub fn attributes(&self) -> &Attributes {
        &self.0.1
    }

    /// Directs this thread's next CUDA calls to it.
    pub(super) fn bind(&self) -> Result<(), CudaError> {
        CurrentContext::set_current(&self.0.0).during("select the context")
    }
}
