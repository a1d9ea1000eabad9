//! The spectrum history on disk: an average and a maximum trace for each second, within a size.
//!
//! Rows go into numbered segments, and the oldest segment makes room. Beside its rows a segment
//! has summaries of 8, 64 and 512 seconds, so a page reads at most seven records for each of its
//! own rows until these last over an hour. A disk that is missing or full is an alarm, and each
//! new row tries it again.

mod coded;
mod current;
mod folder;
mod format;
mod level;
mod read;
mod rows;
mod segment;
mod sum;
mod writer;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rdaq_core::{HistorySettings, lock};

use self::folder::Fault;
pub use self::read::QueryError;
pub use self::rows::{HistoryStatus, Page, PageRow, Query, Row, Traces};
use self::segment::Segment;
use self::writer::{Catalog, Writer};

/// A handle to the history in one folder. Keep one, and clone it.
#[derive(Debug, Clone)]
pub struct History(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    settings: HistorySettings,
    writer: Mutex<Writer>,
    catalog: Catalog,
    trouble: Mutex<Trouble>,
}

#[derive(Debug, Clone, Default)]
struct Trouble {
    unwritten: u64,
    alarm: Option<String>,
    /// When the row that is being written will have taken too long.
    overdue_at: Option<Instant>,
}

impl History {
    /// A disk that takes longer over one row has stalled.
    pub const PATIENCE: Duration = Duration::from_secs(10);

    /// Finds what the folder holds, if it is there. Nothing is created or removed until a row comes.
    pub fn open(settings: &HistorySettings) -> Self {
        Self(Arc::new(Shared {
            settings: settings.clone(),
            writer: Mutex::new(Writer::new(settings)),
            catalog: Mutex::new(Segment::list(&settings.dir).unwrap_or_default()),
            trouble: Mutex::default(),
        }))
    }

    /// Adds a row, and waits for the disk meanwhile. A failure shows in [`Self::status`].
    pub fn append(&self, row: Row) {
        let mut writer = lock(&self.0.writer);
        lock(&self.0.trouble).overdue_at = Some(Instant::now() + Self::PATIENCE);
        let fault = writer.append(&row, &self.0.catalog).err();
        let mut trouble = lock(&self.0.trouble);
        trouble.overdue_at = None;
        trouble.unwritten += u64::from(fault.is_some());
        trouble.alarm = fault.map(|fault| fault.to_string());
    }

    /// Counts a row that was given up before it came here. This never waits for the disk.
    pub fn count_unwritten(&self) {
        lock(&self.0.trouble).unwritten += 1;
    }

    /// Reads a page. It waits for the disk, but never holds up [`Self::append`].
    pub fn read(&self, query: &Query) -> Result<Page, QueryError> {
        let contents: Vec<_> = lock(&self.0.catalog).iter().filter_map(|it| it.content).collect();
        read::page(&self.0.settings.dir, &contents, query)
    }

    /// What it holds. This never waits for the disk.
    pub fn status(&self) -> HistoryStatus {
        let Trouble { unwritten, mut alarm, overdue_at } = lock(&self.0.trouble).clone();
        if overdue_at.is_some_and(|it| it <= Instant::now()) {
            alarm = Some(Fault::Stalled(self.0.settings.dir.clone()).to_string());
        }
        let segments = lock(&self.0.catalog);
        let held = || segments.iter().filter_map(|segment| Some(segment.content?.seconds()));
        HistoryStatus {
            first: held().map(|seconds| seconds.start).min().map(read::timestamp),
            last: held().next_back().map(|seconds| read::timestamp(seconds.end)),
            bytes: segments.iter().map(Segment::bytes).sum(),
            size_bytes: self.0.settings.size_bytes,
            unwritten,
            alarm,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_takes_too_long_is_an_alarm_while_it_is_still_being_written() {
        let history = History::open(&HistorySettings { dir: "absent".into(), size_bytes: 1 << 20 });
        let _writing = lock(&history.0.writer);
        lock(&history.0.trouble).overdue_at = Some(Instant::now() + 100 * History::PATIENCE);
        assert_eq!(history.status().alarm, None);
        lock(&history.0.trouble).overdue_at = Some(Instant::now());
        assert!(history.status().alarm.is_some_and(|it| it.contains("does not answer")));
    }
}
