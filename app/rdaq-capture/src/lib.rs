//! Events, their log, and captures from the look-back.
//!
//! ```text
//! HitSender ───hits───┐                 ┌──orders──> saver (quota, SigMF)
//!                     ├─> events thread ┤
//! CaptureFeed ─blocks─┘                 └──events──> log
//! ```
//!
//! Each arrow crosses to another thread, so the loop waits for nobody and the events thread never
//! waits for the disk. Every decision is made in stream indices, from what the detectors have
//! judged, so none depends on blocks or on timing unless a live stream runs out of pool.
//! `docs/triggers.md` has the rules.

mod control;
mod cut;
mod error;
mod events;
mod feed;
mod join;
mod log;
mod look_back;
mod record;
mod save;
mod sender;
mod shared;
mod status;

use std::thread::{Builder, JoinHandle};

pub use control::{CaptureControl, Captures, Setup};
pub use error::CaptureError;
pub use feed::CaptureFeed;
pub use log::EventLog;
pub use look_back::blocks_needed;
pub use record::{EventKind, EventPage, EventQuery, EventRecord};
pub use sender::HitSender;
pub use status::{CaptureStatus, TriggerStatus};

fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, CaptureError> {
    let thread = Builder::new().name(name.to_owned()).spawn(run);
    thread.map_err(|error| CaptureError::Thread(error.to_string()))
}
