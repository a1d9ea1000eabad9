//! `rdaq verify` and `rdaq recover`.

use std::path::Path;

use crate::Report;
use crate::console::Progress;
use crate::failure::Failure;

pub(crate) fn verify(recording: &Path) -> Result<Report, Failure> {
    let mut progress = Progress::new();
    let found = rdaq_store::verify(recording, &mut |done, total| progress.update(done, total))?;
    Report::new(&found, found.to_string(), found.ok)
}

pub(crate) fn recover(dir: &Path) -> Result<Report, Failure> {
    let recovery = rdaq_store::recover(dir)?;
    Report::new(&recovery, recovery.to_string(), recovery.ok)
}
