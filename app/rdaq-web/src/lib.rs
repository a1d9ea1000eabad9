//! The HTTP API and the live page. The server runs on a thread of its own and sees the rest of
//! rdaq only through [`Instrument`], so no browser can hold up acquisition.

mod api;
mod connections;
mod error;
mod guard;
mod page;
mod server;

pub use error::WebError;
pub use server::{Running, Server};

/// What the server shows and controls. Calls come from several threads at once.
pub trait Instrument: Send + Sync {
    /// The body of `GET /api/v1/status`.
    fn status(&self) -> serde_json::Value;

    /// The body of `GET /api/v1/spectrum`, for one channel or all; `None` if there is no such
    /// channel.
    fn spectrum(&self, channel: Option<usize>) -> Option<serde_json::Value>;

    /// Whether acquisition is alive.
    fn healthy(&self) -> bool;

    /// Starts the average and the max-hold afresh.
    fn reset_spectrum(&self);

    /// Starts recording, or says why not. May block; never overlaps another start or stop.
    fn start_recording(&self) -> Result<(), String>;

    /// Finishes the recording, or says why not. May block; never overlaps another start or stop.
    fn stop_recording(&self) -> Result<(), String>;
}
