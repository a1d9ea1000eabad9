//! Which blocks a card would have kept. It writes a finished block only if the host has granted
//! it one; otherwise it drops the block whole and goes on counting.
//!
//! Positions count samples from the start of the stream. Only bookkeeping happens here: samples
//! are generated when the host takes them.

use std::collections::VecDeque;
use std::ops::Range;

/// What the host finds next.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Block(Range<u64>),
    Dropped(Range<u64>),
}

#[derive(Debug)]
pub(crate) struct VirtualFifo {
    block_samples: u64,
    grants: usize,
    written: VecDeque<Range<u64>>,
    /// Everything before this has been written or dropped.
    decided: u64,
    /// Everything before this has been reported to the host.
    reported: u64,
}

impl VirtualFifo {
    pub(crate) fn new(block_samples: u64, grants: usize) -> Self {
        let written = VecDeque::with_capacity(grants);
        Self { block_samples, grants, written, decided: 0, reported: 0 }
    }

    /// The position at which the next block will be finished.
    pub(crate) fn next_completion(&self) -> u64 {
        self.decided + self.block_samples
    }

    /// Lets the sample clock run on to `now`.
    pub(crate) fn run_to(&mut self, now: u64) {
        while self.next_completion() <= now && self.written.len() < self.grants {
            self.written.push_back(self.decided..self.next_completion());
            self.decided = self.next_completion();
        }
        self.decided += now.saturating_sub(self.decided) / self.block_samples * self.block_samples;
    }

    /// Stops the clock at `now`, closing the block that was being filled.
    pub(crate) fn stop_at(&mut self, now: u64) {
        self.run_to(now);
        if self.decided < now && self.written.len() < self.grants {
            self.written.push_back(self.decided..now);
        }
        self.decided = self.decided.max(now);
    }

    /// The oldest thing that the host has not seen. Taking a block grants another.
    pub(crate) fn take(&mut self) -> Option<Found> {
        let next_written = self.written.front().map_or(self.decided, |block| block.start);
        if self.reported < next_written {
            let dropped = self.reported..next_written;
            self.reported = next_written;
            return Some(Found::Dropped(dropped));
        }
        let block = self.written.pop_front()?;
        self.reported = block.end;
        Some(Found::Block(block))
    }
}

#[cfg(test)]
mod tests {
    use super::Found::{Block, Dropped};
    use super::*;

    #[test]
    fn a_stall_keeps_the_granted_blocks_and_drops_the_rest_whole() {
        let mut fifo = VirtualFifo::new(10, 2);
        fifo.run_to(9);
        assert_eq!(fifo.take(), None);
        fifo.run_to(57);
        assert_eq!(fifo.take(), Some(Block(0..10)));
        fifo.run_to(75);
        fifo.stop_at(78);
        let rest: Vec<_> = std::iter::from_fn(|| fifo.take()).collect();
        assert_eq!(rest, [Block(10..20), Dropped(20..50), Block(50..60), Dropped(60..78)]);
    }

    #[test]
    fn a_stop_delivers_the_unfinished_block() {
        let mut fifo = VirtualFifo::new(10, 2);
        fifo.stop_at(14);
        let all: Vec<_> = std::iter::from_fn(|| fifo.take()).collect();
        assert_eq!(all, [Block(0..10), Block(10..14)]);
    }
}
