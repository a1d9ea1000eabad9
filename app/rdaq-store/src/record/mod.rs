//! From blocks to recordings. A *session* runs from a start to a stop or a fault, and may roll
//! over through many recordings.

pub(crate) mod clip;
mod commit;
pub(crate) mod control;
pub(crate) mod derived;
pub(crate) mod feed;
mod folder;
mod intake;
mod packer;
mod plan;
pub(crate) mod recording;
mod session;
pub(crate) mod status;

use std::time::Duration;

/// The recorder's sizes and periods. Only tests use other than the defaults.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tuning {
    /// The largest write straight from the pool.
    pub(crate) piece_bytes: usize,
    /// Smaller blocks are gathered, since a copy costs less than a write each.
    pub(crate) least_direct_bytes: usize,
    /// The size of a staging buffer: at least two pages.
    pub(crate) staging_bytes: usize,
    /// Streams too slow to want this much space at a time get none in advance.
    pub(crate) least_allocation: u64,
    /// Nor does any stream, until this many writes are outstanding.
    pub(crate) least_backlog: usize,
    /// Bounds the metadata of one file, and so the cost of rewriting it.
    pub(crate) max_captures: usize,
    /// How long samples may wait in a staging buffer.
    pub(crate) flush_after: Duration,
    pub(crate) commit_every: Duration,
    /// How long a caller waits while nothing reaches the disk.
    pub(crate) patience: Duration,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            piece_bytes: 1 << 20,
            least_direct_bytes: 64 << 10,
            staging_bytes: 2 << 20,
            least_allocation: 8 << 20,
            least_backlog: crate::QUEUE_DEPTH,
            max_captures: 10_000,
            // A block can be 0.5 s old on arrival; these two leave 0.2 s of a second for syncs.
            flush_after: Duration::from_millis(100),
            commit_every: Duration::from_millis(200),
            patience: Duration::from_secs(10),
        }
    }
}
