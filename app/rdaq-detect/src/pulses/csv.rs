//! Pulses as CSV. Each number is the shortest text that reads back as the same value.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use rdaq_stage::StageError;

use super::{Pulse, PulseReport};

const PULSE_COLUMNS: &str = "number,index,baseline,height,area,peak_at,piled_up,clipped";

/// Writes a header, and a line for each of `pulses`.
pub fn write_pulses_csv(pulses: &[Pulse], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{PULSE_COLUMNS}")?;
    write_pulse_rows(pulses, out)
}

fn write_pulse_rows(pulses: &[Pulse], out: &mut dyn Write) -> io::Result<()> {
    pulses.iter().try_for_each(|pulse| {
        let Pulse { number, index, baseline, height, area, peak_at, piled_up, clipped } = *pulse;
        let (piled_up, clipped) = (u8::from(piled_up), u8::from(clipped));
        writeln!(out, "{number},{index},{baseline},{height},{area},{peak_at},{piled_up},{clipped}")
    })
}

impl PulseReport {
    /// Writes a line for each bin, with the underflow first and the overflow last. Every line has
    /// the times, so that the file alone gives rates.
    pub fn write_histogram_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let histogram = &self.histogram;
        let times = format!("{},{}", self.counts.real_seconds, self.counts.live_seconds);
        writeln!(out, "low,high,count,real_seconds,live_seconds")?;
        writeln!(out, "-inf,{},{},{times}", histogram.low, histogram.underflow)?;
        for (bin, count) in histogram.counts.iter().enumerate() {
            writeln!(out, "{},{},{count},{times}", histogram.edge(bin), histogram.edge(bin + 1))?;
        }
        writeln!(out, "{},inf,{},{times}", histogram.high, histogram.overflow)
    }

    /// Writes a line for each sample of the average, counted from the trigger.
    pub fn write_average_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "sample,seconds,average")?;
        (-(self.before as i64)..).zip(&self.average).try_for_each(|(sample, value)| {
            writeln!(out, "{sample},{},{value}", sample as f64 / self.sample_rate_hz)
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write the pulses to {}: {cause}", path.display())]
struct TableError {
    path: PathBuf,
    cause: io::Error,
}

/// A file that gets every pulse.
pub(super) struct Table {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Table {
    pub(super) fn create(path: &Path) -> Result<Self, StageError> {
        let mut file = BufWriter::new(File::create(path).map_err(failure(path))?);
        write_pulses_csv(&[], &mut file).map_err(failure(path))?;
        Ok(Self { path: path.to_owned(), file })
    }

    pub(super) fn append(&mut self, pulses: &[Pulse]) -> Result<(), StageError> {
        write_pulse_rows(pulses, &mut self.file).map_err(failure(&self.path))
    }

    pub(super) fn close(mut self) -> Result<(), StageError> {
        self.file.flush().map_err(failure(&self.path))
    }
}

fn failure(path: &Path) -> impl Fn(io::Error) -> StageError {
    |cause| StageError::Other(Box::new(TableError { path: path.to_owned(), cause }))
}
