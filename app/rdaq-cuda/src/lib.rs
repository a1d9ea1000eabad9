//! The CUDA driver, NVRTC and cuFFT behind Rust types.
//!
//! Only the driver is linked, and only with the `cuda` feature. NVRTC and cuFFT are loaded at run
//! time, so no build needs nvcc and one binary serves CUDA 11 to 13.

mod abilities;
mod cache;
#[cfg(feature = "cuda")]
mod driver;
mod library;
mod nvrtc;
mod presence;

pub use abilities::Abilities;
pub use cache::KernelCache;
#[cfg(feature = "cuda")]
pub use driver::{
    Attributes, DeviceBuffer, Event, Fft, FftLibrary, Gpu, GpuDoorbell, Grid, Kernel, Module,
    PageKind, PatternKernels, PinnedBuffer, Stream, pool_memory,
};
pub use nvrtc::{Architecture, Compiled, Nvrtc};
pub use presence::nvidia_gpu_present;
use rdaq_core::GpuFacts;

/// The source of the kernels that make and check patterns and ring the doorbell.
pub const CARD_KERNELS: &str = include_str!("card.cu");

/// What CUDA says about the GPU that rdaq would use.
pub fn gpu_facts() -> Result<GpuFacts, CudaError> {
    #[cfg(feature = "cuda")]
    return driver::first_gpu_facts();
    #[cfg(not(feature = "cuda"))]
    Err(CudaError::NotBuilt)
}

/// Why CUDA could not do what was asked.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CudaError {
    /// The `cuda` feature is off.
    #[error("this build of rdaq has no CUDA back end; build it with `--features cuda`")]
    NotBuilt,
    /// A driver or cuFFT call failed.
    #[error("CUDA could not {action}: {cause}")]
    Call {
        /// What was being done.
        action: &'static str,
        /// CUDA's name for the error.
        cause: String,
    },
    /// A run-time library is missing.
    #[error(
        "cannot load {name} ({cause}); install it from the CUDA toolkit, or name its folder in \
         RDAQ_CUDA_LIBS"
    )]
    Library {
        /// The library.
        name: &'static str,
        /// What the loader said.
        cause: String,
    },
    /// NVRTC rejected a kernel.
    #[error("NVRTC could not compile for {architecture}: {log}")]
    Compile {
        /// The target.
        architecture: Architecture,
        /// The compiler's messages.
        log: String,
    },
}
