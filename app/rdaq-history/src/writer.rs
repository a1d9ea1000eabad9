//! Adds rows, and makes room for them first, so that the size is never passed even for a moment.
//! No file stays open between rows: that would keep the drive from being unmounted.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rdaq_core::{HistorySettings, lock};

use crate::Row;
use crate::coded::Coded;
use crate::current::Current;
use crate::folder::{Fault, Folder};
use crate::format::{HEADER_BYTES, Header};
use crate::segment::{self, Content, Segment};

/// Room is made a segment at a time, so at least 15/16 of the size is always in use.
const SEGMENTS_IN_SIZE: u64 = 16;
const MAX_SEGMENT_BYTES: u64 = 256 << 20;
/// The most that a power cut takes.
const SYNC_EVERY: Duration = Duration::from_secs(10);

/// The segments on the disk, oldest first. It is never locked while the disk is waited for.
pub(crate) type Catalog = Mutex<Vec<Segment>>;

#[derive(Debug)]
pub(crate) struct Writer {
    folder: Folder,
    size_bytes: u64,
    /// The catalog's last segment, while it can be added to.
    current: Option<Current>,
    synced: Instant,
}

impl Writer {
    pub(crate) fn new(settings: &HistorySettings) -> Self {
        let (folder, size_bytes) = (Folder::new(&settings.dir), settings.size_bytes);
        Self { folder, size_bytes, current: None, synced: Instant::now() }
    }

    pub(crate) fn append(&mut self, row: &Row, catalog: &Catalog) -> Result<(), Fault> {
        let row = Coded::new(row, self.current.as_ref().map(|it| it.header.shape))?;
        let row_bytes = row.shape.record_bytes();
        let least_bytes = (4 * (row_bytes + HEADER_BYTES as u64)).next_power_of_two().max(1 << 16);
        if least_bytes > self.size_bytes {
            return Err(Fault::TooSmall { row_bytes, least_bytes });
        }
        let limit = (self.size_bytes / SEGMENTS_IN_SIZE).min(MAX_SEGMENT_BYTES);
        if let Some(current) = self.current.take() {
            if !current.takes(&row, limit) {
                return self.begin(&row, catalog).or_else(|_| self.begin_afresh(&row, catalog));
            }
            if self.write(current, &row, catalog).is_ok() {
                return Ok(());
            }
        }
        self.begin_afresh(&row, catalog)
    }

    /// At the start and after a fault, anything may have happened to the folder.
    fn begin_afresh(&mut self, row: &Coded, catalog: &Catalog) -> Result<(), Fault> {
        let prepared = self.folder.prepare();
        let listed = Segment::list(&self.folder.dir);
        *lock(catalog) = listed.as_deref().unwrap_or_default().to_vec();
        prepared?;
        listed.map_err(|cause| self.folder.fault(cause))?;
        self.begin(row, catalog)
    }

    fn begin(&mut self, row: &Coded, catalog: &Catalog) -> Result<(), Fault> {
        let dir = self.folder.dir.clone();
        let mut number = lock(catalog).last().map_or(0, |last| last.number + 1);
        // What is not a plain file is in no catalog, but has taken its name all the same.
        while segment::path(&dir, number, 0).symlink_metadata().is_ok_and(|it| !it.is_file()) {
            number += 1;
        }
        let header = Header { number, first_second: row.head.second, shape: row.shape };
        // Claimed while empty, so that a failure below removes nothing of another program's.
        File::create_new(segment::path(&dir, number, 0)).map_err(|it| self.folder.fault(it))?;
        let current = Current::new(header);
        lock(catalog).push(current.segment.clone());
        self.write(current, row, catalog).map_err(|cause| {
            if segment::remove(&dir, number).is_ok() {
                lock(catalog).pop();
            }
            self.folder.fault(cause)
        })
    }

    /// Keeps `current` only if all went well.
    fn write(&mut self, mut current: Current, row: &Coded, catalog: &Catalog) -> io::Result<()> {
        let records = current.records(row);
        let ends = current.segment.lengths;
        for (length, record) in current.segment.lengths.iter_mut().zip(&records) {
            *length += record.len() as u64;
        }
        self.make_room(current.segment.bytes(), catalog)?;
        // The row last, so that one whose writing fails can be written again without doubling it.
        for (tier, record) in records.iter().enumerate().rev().filter(|(_, it)| !it.is_empty()) {
            let path = segment::path(&self.folder.dir, current.header.number, tier);
            let is_new = tier > 0 && ends[tier] == 0;
            let file = segment::open(&path, File::options().write(true).create_new(is_new))?;
            if file.metadata()?.len() != ends[tier] {
                return Err(io::Error::other("another program has changed its files"));
            }
            if tier == 0 && self.synced.elapsed() >= SYNC_EVERY {
                self.synced = Instant::now();
                sync(&file, &self.folder.dir)?;
            }
            file.write_all_at(record, ends[tier])?;
        }
        let content = Content { header: current.header, last_second: row.head.second };
        current.segment.content = Some(content);
        if let Some(last) = lock(catalog).last_mut() {
            last.clone_from(&current.segment);
        }
        self.current = Some(current);
        Ok(())
    }

    /// Removes the oldest segments until the last can take `bytes`.
    fn make_room(&self, bytes: u64, catalog: &Catalog) -> io::Result<()> {
        loop {
            let oldest = match &lock(catalog)[..] {
                [older @ .., _] => {
                    let total = older.iter().map(Segment::bytes).sum::<u64>() + bytes;
                    older.first().filter(|_| total > self.size_bytes).map(|it| it.number)
                }
                [] => None,
            };
            let Some(oldest) = oldest else { return Ok(()) };
            segment::remove(&self.folder.dir, oldest)?;
            lock(catalog).remove(0);
        }
    }
}

/// Summaries need no syncing: one that is missing is made from the rows when it is read.
fn sync(rows: &File, dir: &Path) -> io::Result<()> {
    rows.sync_data()?;
    // Not every file system can sync a folder.
    let _ = File::open(dir)?.sync_all();
    Ok(())
}
