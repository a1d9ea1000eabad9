//! Who may hold how many blocks. The shares add up to the pool, so no consumer, however stuck,
//! can take a block that the source or another consumer is counting on.

use serde::Serialize;

use super::{PoolError, PoolLayout};

/// One block being worked on and one waiting.
const SMALLEST_SHARE: usize = 2;

/// Each party's share of the pool, in blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Budget {
    /// Blocks that the source can fill before the host takes any. Never lent.
    pub source: usize,
    /// Blocks queued for processing or in flight there.
    pub processing: usize,
    /// Blocks on their way to the disk.
    pub recorder: usize,
}

impl Budget {
    /// Shares for a live stream. The recorder gets half, because disks stall for longest.
    pub fn live(layout: &PoolLayout) -> Result<Self, PoolError> {
        let quarter = (layout.blocks() / 4).max(SMALLEST_SHARE);
        let recorder = layout.blocks().saturating_sub(2 * quarter).max(SMALLEST_SHARE);
        Self { source: quarter, processing: quarter, recorder }.within(layout)
    }

    /// Shares for a source that waits and no recorder: nearly everything goes to processing.
    pub fn offline(layout: &PoolLayout) -> Result<Self, PoolError> {
        let processing = layout.blocks().saturating_sub(1).max(SMALLEST_SHARE);
        Self { source: 1, processing, recorder: 0 }.within(layout)
    }

    /// All shares together.
    pub fn total(&self) -> usize {
        self.source + self.processing + self.recorder
    }

    fn within(self, layout: &PoolLayout) -> Result<Self, PoolError> {
        if self.total() <= layout.blocks() {
            return Ok(self);
        }
        let (blocks, block) = (layout.blocks(), layout.block_bytes() as u64);
        Err(PoolError::OverBudget { blocks, block, needed: self })
    }
}
