//! The latest messages, for the page and the support bundle. The whole log is the console's.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use rdaq_core::{Timestamp, lock};
use rdaq_web::documents::{Log, LogEntry, LogLevel};

const KEPT: usize = 1000;
const LONGEST_CHARS: usize = 2000;

fn entries() -> MutexGuard<'static, VecDeque<LogEntry>> {
    static ENTRIES: Mutex<VecDeque<LogEntry>> = Mutex::new(VecDeque::new());
    lock(&ENTRIES)
}

pub(crate) fn keep(level: LogLevel, message: &str) {
    let message = message.chars().take(LONGEST_CHARS).collect();
    let mut entries = entries();
    let number = entries.back().map_or(1, |last| last.number + 1);
    if entries.len() == KEPT {
        entries.pop_front();
    }
    entries.push_back(LogEntry {
        number,
        time: format!("{:.3}", Timestamp::now()),
        level,
        message,
    });
}

pub(crate) fn after(number: u64) -> Log {
    Log { entries: entries().iter().filter(|entry| entry.number > number).cloned().collect() }
}
