//! What is wrong with a recording, by weight. Reading and checking share one pass over the
//! metadata and differ only in what they make of these.

use crate::notes::Notes;

#[derive(Debug, Default)]
pub(super) struct Findings {
    /// The samples cannot be told for certain: reading stops and a check fails.
    pub(super) blockers: Notes,
    /// Against the specification but harmless: reading notes it and a check fails.
    pub(super) faults: Notes,
    /// Legal, but worth knowing.
    pub(super) warnings: Notes,
}
