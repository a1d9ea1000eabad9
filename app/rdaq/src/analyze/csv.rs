//! The spectra as CSV: one row for each bin, and nothing in it but the header and numbers.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::result::Analysis;

pub(super) const FIRST_COLUMNS: &str = "offset_hz,frequency_hz";

pub(super) fn write(path: &Path, analysis: &Analysis) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    write!(out, "{FIRST_COLUMNS}")?;
    for channel in 0..analysis.channels.len() {
        write!(out, ",ch{channel}_density_dbfs_per_hz,ch{channel}_max_hold_dbfs_per_hz")?;
    }
    writeln!(out)?;
    let Some(axis) = analysis.channels.first().map(|channel| &channel.spectrum) else {
        return out.flush();
    };
    for bin in 0..axis.density_dbfs_per_hz.len() {
        let offset = axis.first_hz + bin as f64 * axis.step_hz;
        write!(out, "{offset},{}", analysis.center_hz.unwrap_or(0.0) + offset)?;
        for spectrum in analysis.channels.iter().map(|channel| &channel.spectrum) {
            write!(
                out,
                ",{},{}",
                spectrum.density_dbfs_per_hz[bin], spectrum.max_hold_dbfs_per_hz[bin]
            )?;
        }
        writeln!(out)?;
    }
    out.flush()
}
