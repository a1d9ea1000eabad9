//! `--stay`: a box with nobody beside it must come up whatever is missing, say what that is, and
//! begin by itself when it is there.

use rdaq_core::lock;
use rdaq_web::documents::Busy;

use super::Station;
use super::runs::Runs;
use super::wanted::Wanted;
use crate::console;
use crate::failure::Failure;

impl Station {
    pub(super) fn begin_as_configured(&self, runs: &mut Runs) -> Result<(), Failure> {
        if runs.current.is_none() {
            runs.wanted = Wanted::by(self.shown().file.config());
        }
        self.begin_as_wanted(runs)
    }

    fn begin_as_wanted(&self, runs: &mut Runs) -> Result<(), Failure> {
        let (file, wanted) = (self.shown().file, runs.wanted.clone());
        match self.stays {
            true => self.begin_even_without_disk(runs, file.config(), &wanted),
            false => self.begin(runs, file.config(), &wanted),
        }
    }

    /// Begins the first run, or leaves an alarm that says why not.
    pub(crate) fn start_or_wait(&self) {
        let mut runs = lock(&self.runs);
        runs.outlives_stream = true;
        let _alarm = self.begin_as_configured(&mut runs);
    }

    /// Whether nothing is running and nothing is being tried.
    pub(crate) fn was_stopped_on_purpose(&self) -> bool {
        let shown = self.shown();
        !shown.is_acquiring && shown.failure.is_none() && shown.busy.is_none()
    }

    /// Repeats a start that failed, unless the operator has since pressed Stop. A recording that
    /// began and then failed is left alone: on a full disk each try would leave another stub.
    pub(crate) fn try_again(&self) {
        let Ok(mut runs) = self.runs.try_lock() else { return };
        let shown = self.shown();
        if shown.failure.is_some() {
            let _alarm = self.showing(Busy::Starting, || self.begin_as_wanted(&mut runs));
        } else if shown.is_acquiring
            && runs.awaits_disk
            && !runs.wanted.is_nothing()
            && runs.wanted.start_in(&shown.run.monitor)
        {
            runs.awaits_disk = false;
            console::say("recording", "started, now that its disk is there");
        }
    }
}
