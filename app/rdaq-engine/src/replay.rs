//! A file as a [`Source`]. It waits for its consumers, so the only gaps are the file's own.

use std::time::Duration;

use rdaq_core::{
    Anchor, Filler, Gap, GapCause, MAX_SAMPLE_INDEX, Pace, Pool, Source, SourceError, SourceEvent,
    SourceKind, StreamInfo, Timestamp,
};
use rdaq_files::{FileError, FileInfo, Piece, Reader};

/// How a file is played.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReplayOptions {
    /// At the file's own rate, rather than as fast as it can be processed.
    pub paced: bool,
    /// Over and over, with the index running on.
    pub repeat: bool,
    /// The most samples in a block, if fewer than it can hold.
    pub block_samples: Option<usize>,
}

/// Plays a [`Reader`] into a pool.
pub struct Replay {
    reader: Reader,
    filler: Filler,
    options: ReplayOptions,
    block_samples: usize,
    pace: Option<Pace>,
    /// Samples delivered so far. Gaps take no time, however long they were.
    played: u64,
    next_index: u64,
    stopped: bool,
}

impl Replay {
    /// What a replay of this file will be.
    pub fn stream_info(file: &FileInfo) -> StreamInfo {
        let FileInfo { format, rate, center_hz, modelled, .. } = *file;
        StreamInfo { kind: SourceKind::Replay, modelled, format, rate, center_hz }
    }

    /// A source that reads `reader` into `pool`.
    pub fn new(reader: Reader, pool: Pool, options: ReplayOptions) -> Self {
        let capacity = pool.layout().block_samples();
        let mut block_samples = options.block_samples.unwrap_or(capacity).clamp(1, capacity);
        if options.paced {
            block_samples = Pace::block_fill(reader.info().rate, block_samples);
        }
        let (filler, next_index) = (Filler::new(pool), reader.info().first_index);
        Self {
            reader,
            filler,
            options,
            block_samples,
            pace: None,
            played: 0,
            next_index,
            stopped: false,
        }
    }

    /// Whether the next block's last sample has been taken, waiting up to `patience` for that.
    fn is_due(&self, patience: Duration) -> bool {
        let Some(pace) = self.pace else { return true };
        let mut needed = self.played + self.block_samples as u64;
        if !self.options.repeat {
            needed = needed.min(self.reader.info().samples);
        }
        pace.wait_for(needed, patience);
        pace.due() >= needed
    }

    fn read(&mut self) -> Result<SourceEvent, SourceError> {
        let (start, mut piece) = (self.next_index, Piece::End);
        let block = self.filler.fill(start, self.block_samples, |bytes| {
            piece = self.reader.next(bytes).map_err(input_error)?;
            Ok::<_, SourceError>(if let Piece::Samples { samples, .. } = piece {
                samples
            } else {
                0
            })
        })?;
        Ok(match (block, piece) {
            (None, _) => SourceEvent::Idle,
            (Some(block), Piece::Samples { .. }) => {
                self.played += block.samples() as u64;
                self.next_index = block.end();
                SourceEvent::Block(block)
            }
            (_, Piece::Gap { samples, .. }) => {
                let gap = Gap { start, samples, cause: GapCause::Card };
                self.next_index = gap.end();
                SourceEvent::Gap(gap)
            }
            (_, Piece::End) if self.has_room_for_another_pass() => {
                self.reader.rewind();
                SourceEvent::Idle
            }
            (_, Piece::End) => SourceEvent::End,
        })
    }

    fn has_room_for_another_pass(&self) -> bool {
        let so_far = self.next_index - self.reader.info().first_index;
        self.options.repeat && so_far <= MAX_SAMPLE_INDEX.saturating_sub(self.next_index)
    }
}

fn input_error(error: FileError) -> SourceError {
    SourceError::Input(Box::new(error))
}

impl Source for Replay {
    fn info(&self) -> StreamInfo {
        Self::stream_info(self.reader.info())
    }

    fn can_wait(&self) -> bool {
        true
    }

    fn start(&mut self) -> Result<Anchor, SourceError> {
        let file = self.reader.info();
        self.pace = self.options.paced.then(|| Pace::start(file.rate));
        Ok(Anchor { index: file.first_index, time: file.start_time.unwrap_or_else(Timestamp::now) })
    }

    fn next(&mut self, patience: Duration) -> Result<SourceEvent, SourceError> {
        if self.stopped {
            Ok(SourceEvent::End)
        } else if self.is_due(patience) {
            self.read()
        } else {
            Ok(SourceEvent::Idle)
        }
    }

    fn stop(&mut self) {
        self.stopped = true;
    }
}
