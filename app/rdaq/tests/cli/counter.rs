//! An independent reader of recordings of the `ci16_le` counter, in which sample n is the word n.

use std::ops::Range;

use serde_json::Value;

use crate::harness::{Folder, number};

/// The stream indices stored in the recordings that `status` lists, each checked against its word
/// and each file verified. Adjoining runs are joined.
pub(crate) fn stored_runs(folder: &Folder, status: &Value) -> Vec<Range<u64>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    for name in status["recordings"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
        assert_eq!(folder.json(&format!("verify {name}"))["ok"], true);
        let meta: Value = serde_json::from_slice(&folder.read(name)).unwrap();
        let data = folder.read(&name.replace("sigmf-meta", "sigmf-data"));
        let (words, captures) = (data.as_chunks::<4>().0, meta["captures"].as_array().unwrap());
        let starts: Vec<_> =
            captures.iter().map(|it| number(it, "/core:sample_start") as usize).collect();
        for (position, capture) in captures.iter().enumerate() {
            let words =
                &words[starts[position]..starts.get(position + 1).copied().unwrap_or(words.len())];
            let first = number(capture, "/core:global_index");
            let is_true =
                |(word, index): (&[u8; 4], u64)| u32::from_le_bytes(*word) == index as u32;
            assert!(
                words.iter().zip(first..).all(is_true),
                "{name}: capture {position} is not the counter"
            );
            match runs.last_mut() {
                Some(run) if run.end == first => run.end += words.len() as u64,
                _ => runs.push(first..first + words.len() as u64),
            }
        }
    }
    runs
}

/// The runs that a recording of the whole of `status`'s stream from `first` must hold.
pub(crate) fn runs_between_gaps(status: &Value, first: u64) -> Vec<Range<u64>> {
    let (mut runs, mut next) = (Vec::new(), first);
    for gap in status["gaps"].as_array().unwrap().iter().filter(|gap| gap["cause"] != "processing")
    {
        runs.push(next..number(gap, "/start"));
        next = number(gap, "/start") + number(gap, "/samples");
    }
    runs.push(next..first + number(status, "/produced"));
    runs.retain(|run| !run.is_empty());
    runs
}
