//! The rows of the picture: a few hundred averages over the file, whatever its length.

use std::ops::Range;

use rdaq_core::SpectrumSettings;
use rdaq_dsp::{Finished, Integration, SpectrumScale};
use rdaq_files::FileInfo;
use rdaq_plot::{Figure, Panel, Row};

use super::result::Analysis;

const ROWS: u64 = 300;
/// A gap ends a row early, until there are this many.
const MOST_ROWS: usize = 2 * ROWS as usize;
const MOST_COLUMNS: usize = 2048;

pub(super) struct Waterfall {
    scale: SpectrumScale,
    rate_hz: f64,
    first_index: u64,
    row_samples: u64,
    open_row: Integration,
    open_span: Range<u64>,
    /// The finished rows of each channel.
    rows: Vec<Vec<Row>>,
}

impl Waterfall {
    pub(super) fn new(file: &FileInfo, settings: &SpectrumSettings, scale: SpectrumScale) -> Self {
        Self {
            scale,
            rate_hz: file.rate.hz(),
            first_index: file.first_index,
            row_samples: (file.samples / ROWS).max(1).next_multiple_of(settings.hop() as u64),
            open_row: Integration::new(&file.format, settings),
            open_span: file.first_index..file.first_index,
            rows: (0..file.format.channels()).map(|_| Vec::new()).collect(),
        }
    }

    /// Blocks should hold no more than this.
    pub(super) fn row_samples(&self) -> usize {
        usize::try_from(self.row_samples).unwrap_or(usize::MAX)
    }

    pub(super) fn add(&mut self, run: Finished, sums: &Integration) {
        if run.start != self.open_span.end && self.rows[0].len() < MOST_ROWS {
            self.close_row();
        }
        if self.open_row.samples == 0 {
            self.open_span.start = run.start;
        }
        self.open_span.end = run.start + run.samples;
        self.open_row.add(sums);
        if self.open_row.samples >= self.row_samples && self.open_row.frames > 0 {
            self.close_row();
        }
    }

    fn seconds_at(&self, index: u64) -> f64 {
        (index - self.first_index) as f64 / self.rate_hz
    }

    fn close_row(&mut self) {
        let (start_s, end_s) =
            (self.seconds_at(self.open_span.start), self.seconds_at(self.open_span.end));
        for (rows, sums) in self.rows.iter_mut().zip(&self.open_row.channels) {
            let bins = self.scale.average_db(sums, self.open_row.frames);
            // By maximum, so that a narrow carrier survives.
            let highest = |bins: &[f64]| bins.iter().copied().fold(f64::MIN, f64::max) as f32;
            let db: Vec<_> = bins.chunks((bins.len() / MOST_COLUMNS).max(1)).map(highest).collect();
            if !db.is_empty() {
                rows.push(Row { start_s, end_s, db });
            }
        }
        self.open_row.clear();
    }

    pub(super) fn into_figure(mut self, analysis: &Analysis) -> Figure {
        self.close_row();
        let gaps = analysis.gaps.iter();
        let gaps =
            gaps.map(|gap| (self.seconds_at(gap.start), self.seconds_at(gap.start + gap.samples)));
        let gaps: Vec<_> = gaps.collect();
        let duration_s =
            self.seconds_at(self.open_span.end).max(gaps.last().map_or(0.0, |gap| gap.1));
        let narrow = |levels: &[f64]| levels.iter().map(|level| *level as f32).collect();
        let panels = analysis.channels.iter().zip(self.rows).map(|(channel, rows)| Panel {
            average_db: narrow(&channel.spectrum.density_dbfs_per_hz),
            max_hold_db: narrow(&channel.spectrum.max_hold_dbfs_per_hz),
            rows,
        });
        Figure {
            title: analysis.file.rsplit('/').next().unwrap_or_default().to_owned(),
            subtitle: format!("{}; {}", analysis.stream(), analysis.method()),
            center_hz: analysis.center_hz,
            first_hz: self.scale.first_hz(),
            step_hz: self.scale.step_hz(),
            duration_s,
            gaps,
            channels: panels.collect(),
        }
    }
}
