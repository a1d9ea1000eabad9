//! Gathers what the pipeline finds in a file.

use std::ops::Range;

use rdaq_config::Config;
use rdaq_core::{Block, Gap, MemoryError};
use rdaq_dsp::{Finished, Integration, PowerDetector};
use rdaq_engine::Observer;
use rdaq_files::FileInfo;
use serde::Serialize;

use super::waterfall::Waterfall;
use crate::console::Progress;
use crate::failure::Failure;

/// Events beyond this many for one trigger are counted but not listed.
const MOST_EVENTS: usize = 100_000;

/// Samples that the file says are missing.
#[derive(Debug, Serialize)]
pub(super) struct FileGap {
    pub(super) start: u64,
    pub(super) samples: u64,
}

/// A stretch above a trigger's level.
#[derive(Debug, Serialize)]
pub(super) struct Event {
    pub(super) trigger: String,
    pub(super) start: u64,
    pub(super) end: u64,
}

pub(super) struct Collected {
    pub(super) total: Integration,
    pub(super) gaps: Vec<FileGap>,
    pub(super) events: Vec<Event>,
    pub(super) unlisted_events: u64,
}

struct Hits {
    listed: Vec<Range<u64>>,
    unlisted: u64,
}

impl Hits {
    fn add(&mut self, hit: Range<u64>) {
        if self.listed.len() < MOST_EVENTS {
            self.listed.push(hit);
        } else {
            self.unlisted += 1;
        }
    }
}

pub(super) struct Collector {
    batch: Integration,
    total: Integration,
    gaps: Vec<FileGap>,
    triggers: Vec<(String, PowerDetector, Hits)>,
    /// For triggers, the host's copy of a block in device memory.
    copy: Vec<u8>,
    copy_error: Option<MemoryError>,
    waterfall: Option<Waterfall>,
    progress: Progress,
    sample_bytes: u64,
    file_samples: u64,
}

impl Collector {
    /// Fails, with the reason, if a trigger watches a channel that the file lacks.
    pub(super) fn new(
        file: &FileInfo,
        config: &Config,
        waterfall: Option<Waterfall>,
    ) -> Result<Self, String> {
        let triggers = config.triggers.iter().map(|trigger| {
            let (name, channel, last) =
                (&trigger.name, trigger.channel, file.format.channels() - 1);
            let detector = PowerDetector::new(trigger, file.format).ok_or_else(|| {
                format!("trigger {name:?} watches channel {channel}; the file's last is {last}")
            })?;
            Ok((name.clone(), detector, Hits { listed: Vec::new(), unlisted: 0 }))
        });
        Ok(Self {
            batch: Integration::new(&file.format, &config.spectrum),
            total: Integration::new(&file.format, &config.spectrum),
            gaps: Vec::new(),
            triggers: triggers.collect::<Result<_, String>>()?,
            copy: Vec::new(),
            copy_error: None,
            waterfall,
            progress: Progress::new(),
            sample_bytes: file.format.sample_bytes() as u64,
            file_samples: file.samples,
        })
    }

    pub(super) fn finish(self) -> Result<(Collected, Option<Waterfall>), Failure> {
        if let Some(error) = self.copy_error {
            return Err(Failure::fault(error));
        }
        let (mut events, mut unlisted_events) = (Vec::new(), 0);
        for (name, mut detector, mut hits) in self.triggers {
            detector.finish(&mut |hit| hits.add(hit));
            let event =
                |hit: Range<u64>| Event { trigger: name.clone(), start: hit.start, end: hit.end };
            events.extend(hits.listed.into_iter().map(event));
            unlisted_events += hits.unlisted;
        }
        events.sort_by_key(|event| event.start);
        Ok((
            Collected { total: self.total, gaps: self.gaps, events, unlisted_events },
            self.waterfall,
        ))
    }
}

impl Observer for Collector {
    fn sums(&mut self) -> &mut Integration {
        if self.waterfall.is_some() { &mut self.batch } else { &mut self.total }
    }

    fn processed(&mut self, run: Finished) {
        if let Some(waterfall) = &mut self.waterfall {
            waterfall.add(run, &self.batch);
            self.total.add(&self.batch);
            self.batch.clear();
        }
        let bytes = |samples: u64| samples.saturating_mul(self.sample_bytes);
        self.progress.update(bytes(self.total.samples), bytes(self.file_samples));
    }

    fn gap(&mut self, gap: Gap) {
        self.gaps.push(FileGap { start: gap.start, samples: gap.samples });
    }

    fn block(&mut self, block: &Block) {
        if self.triggers.is_empty() {
            return;
        }
        if block.bytes().is_none() {
            self.copy.resize(block.byte_len(), 0);
            self.copy_error = self.copy_error.take().or(block.read(0, &mut self.copy).err());
        }
        for (_, detector, hits) in &mut self.triggers {
            let bytes = block.bytes().unwrap_or(&self.copy);
            detector.feed(block.start(), bytes, &mut |hit| hits.add(hit));
        }
    }
}
