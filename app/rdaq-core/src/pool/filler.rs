//! Lets a source that runs on the CPU fill blocks in any kind of memory: in place where it can,
//! through one staging buffer where the pool is on the GPU.

use super::{Block, MemoryError, Pool, PoolLayout};

/// Fills blocks of one pool.
pub struct Filler {
    pool: Pool,
    staging: Vec<u8>,
}

impl Filler {
    /// A filler for `pool`.
    pub fn new(pool: Pool) -> Self {
        let staged = if pool.is_on_host() { 0 } else { pool.layout().payload_bytes() };
        Self { pool, staging: vec![0; staged] }
    }

    /// The size and number of the pool's blocks.
    pub fn layout(&self) -> &PoolLayout {
        self.pool.layout()
    }

    /// Makes a block that starts at stream index `start`. `write` gets room for `samples` (at
    /// most a full block) and says how many it wrote. `None` means that no block is free.
    pub fn fill<E: From<MemoryError>>(
        &mut self,
        start: u64,
        samples: usize,
        write: impl FnOnce(&mut [u8]) -> Result<usize, E>,
    ) -> Result<Option<Block>, E> {
        let Some(mut block) = self.pool.take() else { return Ok(None) };
        let sample_bytes = self.layout().sample_bytes();
        let samples = samples.min(self.layout().block_samples());
        let written = match block.payload_mut() {
            Some(payload) => write(&mut payload[..samples * sample_bytes])?.min(samples),
            None => {
                let written = write(&mut self.staging[..samples * sample_bytes])?.min(samples);
                block.write(&self.staging[..written * sample_bytes])?;
                written
            }
        };
        Ok(Some(block.publish(start, written)))
    }
}
