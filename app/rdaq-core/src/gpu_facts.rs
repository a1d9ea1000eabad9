//! What decides how a card reaches a GPU, in types that need neither of them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{MemoryKind, PciAddress};

crate::keyword_enum! {
    /// How samples get from the pool to processing.
    pub enum DataPath as "data path" {
        /// No GPU is involved.
        Host = "host",
        /// The pool is in host memory, and samples are copied or cross a bus to the GPU.
        Staged = "staged",
        /// An integrated GPU reads the pool where it is.
        ZeroCopy = "zero-copy",
        /// The pool is in the GPU's own memory.
        GpuDirect = "gpudirect",
    }
}

crate::keyword_enum! {
    /// How the driver pins a pool for the card.
    pub enum Pinning as "way of pinning" {
        /// As plain pages of the process.
        User = "user",
        /// Through NVIDIA's nv-p2p calls.
        Nvidia = "nv-p2p",
        /// As a dma-buf that CUDA exported.
        DmaBuf = "dma-buf",
    }
}

/// A path, what its pool is made of, and how the card gets hold of that.
pub type Way = (DataPath, MemoryKind, Pinning);

/// Every way there is, best first.
pub const WAYS: [Way; 8] = [
    (DataPath::ZeroCopy, MemoryKind::Registered, Pinning::User),
    (DataPath::ZeroCopy, MemoryKind::Pinned, Pinning::Nvidia),
    (DataPath::ZeroCopy, MemoryKind::Pinned, Pinning::User),
    (DataPath::GpuDirect, MemoryKind::Device, Pinning::DmaBuf),
    (DataPath::GpuDirect, MemoryKind::Device, Pinning::Nvidia),
    (DataPath::Staged, MemoryKind::Registered, Pinning::User),
    (DataPath::Staged, MemoryKind::Pinned, Pinning::User),
    (DataPath::Host, MemoryKind::Host, Pinning::User),
];

/// What CUDA says about a GPU. `None` means that the driver is too old to be asked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct GpuFacts {
    /// The product name.
    pub name: String,
    /// Whether it shares DRAM with the CPU, as on a Jetson.
    pub integrated: bool,
    /// Whether it can use pages that CUDA did not allocate.
    pub can_register_host_memory: bool,
    /// Attribute 116: whether nv-p2p can pin its memory.
    pub rdma_supported: Option<bool>,
    /// Attribute 117: how a card's writes can be flushed. Bit 0 is a call from the host.
    pub flush_options: Option<u32>,
    /// Attribute 118: who sees a card's writes in order without a flush. 0 is nobody, 100 this
    /// GPU, and 200 every GPU.
    pub write_ordering: Option<u32>,
    /// Attribute 124: whether its memory can be exported as a dma-buf.
    pub dma_buf_supported: Option<bool>,
    /// Where it is, if it is on the PCI bus.
    #[schema(value_type = Option<String>)]
    pub pci: Option<PciAddress>,
}

/// What it takes for a kernel to see what a card has written to the GPU's own memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteFlush {
    /// Nothing: the GPU keeps the writes in order.
    NotNeeded,
    /// A call from the host, which costs nothing where the GPU keeps them in order anyway.
    FromHost,
    /// There is no sure way, so a card must not write there.
    Impossible,
}

impl GpuFacts {
    /// What attributes 117 and 118 ask for.
    pub fn write_flush(&self) -> WriteFlush {
        const HOST_CALL: u32 = 1;
        const ORDERED_FOR_OWNER: u32 = 100;
        match (self.flush_options.unwrap_or(0), self.write_ordering.unwrap_or(0)) {
            (options, _) if options & HOST_CALL != 0 => WriteFlush::FromHost,
            (_, ORDERED_FOR_OWNER..) => WriteFlush::NotNeeded,
            _ => WriteFlush::Impossible,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_are_trusted_only_with_ordering_or_a_host_flush() {
        let need = |flush_options, write_ordering| {
            GpuFacts { flush_options, write_ordering, ..GpuFacts::default() }.write_flush()
        };
        assert_eq!(need(Some(3), Some(0)), WriteFlush::FromHost);
        assert_eq!(need(Some(0), Some(100)), WriteFlush::NotNeeded);
        assert_eq!(need(Some(2), Some(200)), WriteFlush::NotNeeded);
        assert_eq!(need(Some(2), Some(0)), WriteFlush::Impossible);
        assert_eq!(need(None, None), WriteFlush::Impossible);
    }
}
