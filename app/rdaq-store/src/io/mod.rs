//! Getting bytes onto the disk. Nothing here knows what a sample is.

pub(crate) mod buffer;
pub(crate) mod disk;
pub(crate) mod job;
pub(crate) mod probe;
pub(crate) mod writer;
