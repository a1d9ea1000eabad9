//! Decides which file each sample goes to. Files roll over between blocks, so that the next one
//! can still be written straight from the pool; a block is split only where the file would
//! otherwise fall noticeably short of its limit.

use std::sync::Arc;
use std::time::Duration;

use rdaq_core::{Anchor, Lease};

use super::commit::{Committer, Step};
use super::feed::Arrival;
use super::folder::Folder;
use super::packer::{Outlet, Packer};
use super::plan::Plan;
use super::recording::Recording;
use super::status::Board;
use crate::StoreError;
use crate::format::sidecar::{Description, Ending, Missed};
use crate::io::buffer::Shelf;
use crate::io::probe::Method;

/// A file may end a hundredth short of its limit.
const SHORTFALL_DIVISOR: u64 = 100;

/// The file being filled.
struct Current {
    packer: Packer,
    /// Stream index of its first sample.
    first: u64,
    captures: usize,
}

pub(super) struct Session {
    plan: Plan,
    board: Board,
    direct: bool,
    outlet: Outlet,
    current: Option<Current>,
    /// Stream index just past the latest block.
    next: Option<u64>,
    /// What was missed before the latest block includes an outage of the source.
    after_outage: bool,
    outage_reason: Option<String>,
    /// Nothing more will be stored.
    broken: bool,
    bounce_reported: bool,
}

impl Session {
    pub(super) fn start(plan: Plan, method: Method, board: Board) -> Result<Self, StoreError> {
        let committer = Committer::spawn(board.clone(), plan.tuning.commit_every)?;
        // One is being filled while the queue holds the others.
        let shelf = Shelf::new(crate::QUEUE_DEPTH + 1, plan.tuning.staging_bytes);
        let outlet = Outlet { writer: method.writer, committer, shelf };
        let (direct, broken, bounce_reported) = (method.direct, false, false);
        Ok(Self {
            plan,
            board,
            direct,
            outlet,
            current: None,
            next: None,
            after_outage: false,
            outage_reason: None,
            broken,
            bounce_reported,
        })
    }

    pub(super) fn has_failed(&self) -> bool {
        self.broken || self.outlet.committer.has_failed()
    }

    pub(super) fn has_open_file(&self) -> bool {
        self.current.is_some()
    }

    /// Ends the open file, since its anchor will not date what comes after an outage.
    pub(super) fn interrupt(&mut self) {
        if self.has_open_file() {
            self.close(Step::Close(Ending::Fault));
        }
    }

    /// Goes on in a new file, by `plan`.
    pub(super) fn adopt(&mut self, plan: Plan) {
        if self.has_open_file() {
            self.close(Step::Close(Ending::Settings));
        }
        self.plan = plan;
    }

    /// Every sample of the arrival ends up in exactly one step, stored or not.
    pub(super) fn store(&mut self, arrival: Arrival, folder: &mut Folder) {
        let Arrival { mut missed, lease, anchor, after_outage, outage_reason } = arrival;
        if after_outage {
            self.interrupt();
        }
        (self.after_outage, self.outage_reason) = (after_outage, outage_reason);
        let lease = Arc::new(lease);
        let mut index = lease.start();
        let follows = self.next.replace(lease.end()).is_none_or(|next| {
            let expected = next.saturating_add(missed.total());
            // What the source skipped without saying so is its gap all the same.
            missed.card += index.saturating_sub(expected);
            index >= expected
        });
        if !self.has_failed() {
            let stored = match anchor {
                Some(anchor) if follows => {
                    self.place(&lease, &mut index, &mut missed, anchor, folder)
                }
                Some(_) => Err(StoreError::Internal(format!("the stream went back to {index}"))),
                None => Err(StoreError::Internal("the stream has no start time".to_owned())),
            };
            if let Err(error) = stored {
                self.close(Step::Fail(error));
                self.broken = true;
            }
        }
        if index < lease.end() {
            // The last steps of the open file come first.
            self.close(Step::Gap(missed));
            self.outlet
                .committer
                .send(Step::Unstored { start: index, samples: lease.end() - index });
        }
    }

    /// Moves `index` past what it stores, and empties `missed` once that is stated.
    fn place(
        &mut self,
        lease: &Arc<Lease>,
        index: &mut u64,
        missed: &mut Missed,
        anchor: Anchor,
        folder: &mut Folder,
    ) -> Result<(), StoreError> {
        if let Some(current) = &mut self.current {
            // A gap at a roll-over belongs to the earlier file.
            current.captures += usize::from(missed.total() > 0);
            current.packer.gap(std::mem::take(missed), &self.outlet);
        }
        while *index < lease.end() {
            let current = match &mut self.current {
                Some(current) => current,
                None => {
                    let opened = self.open(*index, missed, anchor, folder)?;
                    self.current.insert(opened)
                }
            };
            let by_time = current.first.saturating_add(self.plan.max_span).saturating_sub(*index);
            let taken = *index - current.first;
            let (room, ending) = match current.packer.room() {
                _ if current.captures > self.plan.tuning.max_captures => (0, Ending::GapLimit),
                by_size if by_size <= by_time => (by_size, Ending::SizeLimit),
                _ => (by_time, Ending::TimeLimit),
            };
            let left = lease.end() - *index;
            if room >= left || room > taken / SHORTFALL_DIVISOR {
                let end = *index + left.min(room);
                current.packer.append(lease, index, end, &mut self.outlet)?;
            }
            if room < left {
                self.close(Step::Close(ending));
            }
        }
        Ok(())
    }

    fn open(
        &mut self,
        first: u64,
        lead: &mut Missed,
        anchor: Anchor,
        folder: &mut Folder,
    ) -> Result<Current, StoreError> {
        let info = &self.plan.info;
        let claim = folder.claim(anchor.time_of(first, info.rate))?;
        let description = Description {
            after_outage: self.after_outage && lead.total() > 0,
            outage_reason: self.outage_reason.take().filter(|_| self.after_outage),
            derived: self.plan.derivation.as_ref().map(|it| it.about.clone()),
            ..Description::new(info, anchor, first.saturating_sub(lead.total()))
        };
        let recording = Recording::new(claim, description);
        let data = recording.data();
        self.outlet.committer.send(Step::Open(Box::new(recording)));
        if self.direct {
            data.set_direct().map_err(StoreError::at("open", &data.path))?;
        }
        let mut packer = Packer::new(data, &self.plan);
        packer.gap(std::mem::take(lead), &self.outlet);
        Ok(Current { packer, first, captures: 1 })
    }

    /// Writes out the rest of the open file, if there is one, and then sends `last`.
    fn close(&mut self, last: Step) {
        if let Some(mut current) = self.current.take() {
            current.packer.flush(&mut self.outlet);
        }
        self.outlet.committer.send(last);
    }

    /// How soon staged samples must be written, if there are any.
    pub(super) fn flush_due(&self) -> Option<Duration> {
        let waited = self.current.as_ref()?.packer.waiting_since()?.elapsed();
        Some(self.plan.tuning.flush_after.saturating_sub(waited))
    }

    /// Does what is due whether or not blocks arrive.
    pub(super) fn tend(&mut self) {
        if self.flush_due() == Some(Duration::ZERO)
            && let Some(current) = &mut self.current
        {
            current.packer.flush(&mut self.outlet);
        }
        if !self.bounce_reported && self.outlet.writer.is_bouncing() {
            self.bounce_reported = true;
            let note = ", bounce buffer (the kernel cannot write from this pool's memory)";
            self.board.lock().status.method.get_or_insert_default().push_str(note);
        }
    }

    /// Returns once the files are complete. `missed` came after the last block.
    pub(super) fn end(mut self, missed: Missed, ending: Ending) -> Result<(), StoreError> {
        self.close(Step::Gap(missed));
        self.close(Step::Close(ending));
        let outcome = self.outlet.committer.join();
        self.tend();
        outcome
    }
}
