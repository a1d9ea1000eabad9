//! Where blocks lie in the pool. Each starts on a page and holds whole pages of whole samples, so
//! that CUDA and O_DIRECT can read it in place.

use super::PoolError;
use crate::SampleFormat;

/// The alignment of blocks, in memory and on disk.
pub const PAGE_BYTES: usize = 4096;

/// The size and number of a pool's blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PoolLayout {
    block_bytes: usize,
    payload_bytes: usize,
    sample_bytes: usize,
    blocks: usize,
}

impl PoolLayout {
    /// The largest block.
    pub const MAX_BLOCK_BYTES: u64 = 128 << 20;
    /// The largest pool.
    pub const MAX_POOL_BYTES: u64 = 1 << 40;
    /// The most blocks.
    pub const MAX_BLOCKS: u64 = 1 << 20;

    /// Cuts `pool_bytes` into blocks of `block_bytes`, both rounded down to what fits.
    pub fn new(
        format: &SampleFormat,
        block_bytes: u64,
        pool_bytes: u64,
    ) -> Result<Self, PoolError> {
        let sample_bytes = format.sample_bytes();
        let granule = Self::smallest_block(format);
        if block_bytes > Self::MAX_BLOCK_BYTES {
            return Err(PoolError::BlockTooLarge(block_bytes));
        }
        if block_bytes < granule {
            let (block, sample) = (block_bytes, sample_bytes);
            return Err(PoolError::BlockTooSmall { block, sample, least: granule });
        }
        if pool_bytes > Self::MAX_POOL_BYTES {
            return Err(PoolError::PoolTooLarge(pool_bytes));
        }
        let block_bytes = block_bytes - block_bytes % PAGE_BYTES as u64;
        let blocks = pool_bytes / block_bytes;
        if blocks > Self::MAX_BLOCKS {
            return Err(PoolError::TooManyBlocks(blocks));
        }
        Ok(Self {
            block_bytes: block_bytes as usize,
            payload_bytes: (block_bytes - block_bytes % granule) as usize,
            sample_bytes,
            blocks: blocks as usize,
        })
    }

    /// The fewest bytes that are both whole samples and whole pages.
    pub fn smallest_block(format: &SampleFormat) -> u64 {
        let (sample, page) = (format.sample_bytes() as u64, PAGE_BYTES as u64);
        sample / crate::time::gcd(sample, page) * page
    }

    /// Bytes from one block to the next.
    pub fn block_bytes(&self) -> usize {
        self.block_bytes
    }

    /// Bytes of samples in a full block.
    pub fn payload_bytes(&self) -> usize {
        self.payload_bytes
    }

    /// Bytes in one sample, over all channels.
    pub fn sample_bytes(&self) -> usize {
        self.sample_bytes
    }

    /// Samples in a full block.
    pub fn block_samples(&self) -> usize {
        self.payload_bytes / self.sample_bytes
    }

    /// Blocks in the pool.
    pub fn blocks(&self) -> usize {
        self.blocks
    }

    /// Bytes in the pool.
    pub fn total_bytes(&self) -> usize {
        self.blocks * self.block_bytes
    }
}
