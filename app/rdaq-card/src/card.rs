//! An open card: read-only, or as its one owner.

use std::path::Path;
use std::sync::Arc;

use nix::errno::Errno;
use rdaq_core::{Block, EmptyBlock, Pinning, Pool};

use crate::driver::Driver;
use crate::error::OPEN;
use crate::file::DeviceFile;
use crate::{Capture, CardError, CardInfo, Doorbell, Playback};

fn open(path: &Path, as_owner: bool) -> Result<DeviceFile, CardError> {
    DeviceFile::open(path, as_owner).map_err(|error| {
        // There is no file to ask for an explanation, but an observer is told the problem.
        let problem = || Observer::open(path).ok()?.info().ok()?.problem();
        let reason = as_owner.then(problem).flatten().unwrap_or_default();
        let (card, errno) = (path.display().to_string(), errno_of(&error));
        CardError::Call { card, action: OPEN, errno, reason }
    })
}

fn errno_of(error: &std::io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EINVAL, Errno::from_raw)
}

pub(crate) fn describe(driver: &dyn Driver) -> Result<CardInfo, CardError> {
    driver.info().map(CardInfo).map_err(|errno| driver.refusal("describe the card", errno))
}

/// A look at a card, which disturbs neither it nor its owner.
pub struct Observer(DeviceFile);

impl Observer {
    /// Opens the node at `path` read-only.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, CardError> {
        open(path.as_ref(), false).map(Self)
    }

    /// Describes the card, whatever its health.
    pub fn info(&self) -> Result<CardInfo, CardError> {
        describe(&self.0)
    }
}

/// A card that this process owns, until this and its streams and doorbell are all dropped.
pub struct Card(pub(crate) Arc<DeviceFile>);

impl Card {
    /// Opens the node at `path` as its owner.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, CardError> {
        open(path.as_ref(), true).map(|file| Self(file.into()))
    }

    /// Describes the card, whatever its health.
    pub fn info(&self) -> Result<CardInfo, CardError> {
        describe(&*self.0)
    }

    /// Registers `pool` for samples from the card.
    pub fn capture(&self, pool: &Pool, pinning: Pinning) -> Result<Capture, CardError> {
        Capture::new(self.0.clone(), pool, pinning)
    }

    /// Registers `pool` for samples to the card.
    pub fn playback(&self, pool: &Pool, pinning: Pinning) -> Result<Playback, CardError> {
        Playback::new(self.0.clone(), pool, pinning)
    }

    /// Maps the doorbell.
    pub fn doorbell(&self) -> Result<Doorbell, CardError> {
        Doorbell::map(&self.0.file).map_err(|it| self.0.refusal("map the doorbell", errno_of(&it)))
    }
}

/// The calls of a picoevb card.
impl Card {
    /// Copies `from` to `offset` in the card's memory, whose size is in [`Self::info`]. The block
    /// may be in any kind of memory, and is pinned meanwhile.
    pub fn write_block(&self, offset: u64, from: &Block) -> Result<(), CardError> {
        self.0.write_block(offset, from)
    }

    /// Fills `to` with `samples` in the same way, and publishes it at stream index 0.
    pub fn read_block(
        &self,
        offset: u64,
        to: EmptyBlock,
        samples: usize,
    ) -> Result<Block, CardError> {
        self.0.read_block(offset, to, samples)
    }
}
