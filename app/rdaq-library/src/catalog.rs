//! The list. Every call looks at the folder, so it is never stale, but only files that have
//! changed since the last call are read again.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rdaq_core::lock;
use rdaq_files::StoredSigmf;
use serde::Serialize;

use crate::files::{Files, Stamp};
use crate::marks::Marks;
use crate::summary::Facts;
use crate::{LibraryError, RecordingSummary};

/// How long facts last that depend on more than the stamps: on a failed read, or on a dataset of
/// another name.
const DOUBTFUL_FOR: Duration = Duration::from_secs(10);

/// Part of the list.
#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct RecordingList {
    /// How many recordings match, on all pages.
    pub total: usize,
    /// The sum of their `bytes`.
    pub total_bytes: u64,
    /// Those on this page, newest first.
    pub recordings: Vec<RecordingSummary>,
}

struct Entry {
    stamps: [Option<Stamp>; 3],
    expires: Option<Instant>,
    facts: Facts,
}

#[derive(Default)]
pub(crate) struct Catalog {
    entries: Mutex<HashMap<OsString, Entry>>,
    /// Apart from the entries, so that a change need not wait for a long first reading.
    forgotten: Mutex<HashSet<OsString>>,
    /// For each file that a `core:dataset` has named, the recordings that did.
    users: Mutex<HashMap<PathBuf, HashSet<String>>>,
}

impl Catalog {
    /// The recordings whose name or note holds every word of `search`, newest first.
    pub(crate) fn list(
        &self,
        dir: &Path,
        search: &str,
        is_held: impl Fn(&Files<'_>) -> bool,
    ) -> Result<Vec<RecordingSummary>, LibraryError> {
        let search = search.to_lowercase();
        let (mut entries, all) = (lock(&self.entries), Files::all(dir)?);
        let (mut known, mut found) = (std::mem::take(&mut *entries), Vec::new());
        for stem in lock(&self.forgotten).drain() {
            known.remove(&stem);
        }
        for files in all {
            let entry = self.current(known.remove(&files.stem), &files);
            if matches(&entry.facts.summary, &search) {
                found.push((entry.facts.age, entry.facts.now(|| is_held(&files))));
            }
            entries.insert(files.stem, entry);
        }
        found.sort_unstable_by(|a, b| (b.0, &b.1.name).cmp(&(a.0, &a.1.name)));
        Ok(found.into_iter().map(|(_, summary)| summary).collect())
    }

    /// For a change that we made: stamps cannot tell two within one tick of the clock apart.
    pub(crate) fn forget(&self, files: &Files<'_>) {
        lock(&self.forgotten).insert(files.stem.clone());
    }

    pub(crate) fn note_dataset(
        &self,
        files: &Files<'_>,
        opened: &Result<StoredSigmf, LibraryError>,
    ) {
        if let Some(stored) = opened.as_ref().ok().filter(|it| it.dataset_name.is_some()) {
            let mut users = lock(&self.users);
            users.entry(stored.dataset.path.clone()).or_default().insert(files.name.clone());
        }
    }

    /// The recordings that have been seen to name `dataset`.
    pub(crate) fn users_of(&self, dataset: &Path) -> Vec<String> {
        lock(&self.users).get(dataset).into_iter().flatten().cloned().collect()
    }

    fn current(&self, known: Option<Entry>, files: &Files<'_>) -> Entry {
        let [head, data] = [&files.head, &files.data].map(|it| it.as_ref().map(|it| it.stamp));
        let stamps = [head, data, Marks::stamp(files)];
        let is_current =
            |it: &Entry| it.stamps == stamps && it.expires.is_none_or(|at| Instant::now() < at);
        known.filter(is_current).unwrap_or_else(|| {
            let opened = files.open();
            self.note_dataset(files, &opened);
            let is_certain = opened.as_ref().is_ok_and(|it| it.dataset_name.is_none());
            let expires = (!is_certain).then(|| Instant::now() + DOUBTFUL_FOR);
            Entry { stamps, expires, facts: Facts::new(files, &opened) }
        })
    }
}

fn matches(summary: &RecordingSummary, search: &str) -> bool {
    search.is_empty() || {
        let text = format!("{} {}", summary.name, summary.note).to_lowercase();
        search.split_whitespace().all(|word| text.contains(word))
    }
}
