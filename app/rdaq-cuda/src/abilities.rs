//! What kernels may use of a GPU, and what the Jetsons allow.

use crate::Architecture;

/// What kernels may use of a GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Abilities {
    /// The instructions of this compute capability.
    pub architecture: Architecture,
    /// The most shared memory that one thread block can ask for.
    pub shared_bytes: usize,
}

impl Abilities {
    /// AGX Xavier, and AGX Orin.
    pub const JETSONS: [Self; 2] = [
        Self { architecture: Architecture(72), shared_bytes: 96 << 10 },
        Self { architecture: Architecture(87), shared_bytes: 163 << 10 },
    ];
}
