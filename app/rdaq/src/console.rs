//! Messages and progress, all on standard error. A closed or full standard error is ignored:
//! losing the console must not end an acquisition.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A job that ends sooner than this gets no progress bar.
const QUIET_FOR: Duration = Duration::from_millis(400);

/// Prints one labelled message.
pub(crate) fn say(label: &str, message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{label}: {}", printable(&message.to_string()));
}

/// Sends what the libraries log to standard error too.
pub(crate) fn show_library_logs() {
    let logs = tracing_subscriber::fmt().without_time().with_target(false);
    logs.log_internal_errors(false).with_writer(std::io::stderr).init();
}

/// `text` without the control characters by which a file name could drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{FFFD}")
}

/// A bar for a job measured in bytes. It shows only on a terminal, and clears itself.
pub(crate) struct Progress {
    bar: ProgressBar,
    hidden_until: Option<Instant>,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let template = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
        Self {
            bar: styled(ProgressBar::hidden(), template),
            hidden_until: Some(Instant::now() + QUIET_FOR),
        }
    }

    pub(crate) fn update(&mut self, done: u64, total: u64) {
        if self.hidden_until.take_if(|until| Instant::now() >= *until).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        if self.bar.length() != Some(total) {
            self.bar.set_length(total);
        }
        self.bar.set_position(done);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// One line that is redrawn in place on a terminal, and nothing elsewhere.
pub(crate) fn status_line() -> ProgressBar {
    styled(ProgressBar::no_length(), "{wide_msg}")
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar()))
}

/// A count with its digits in threes: `1,234,567`.
pub(crate) fn grouped(count: u64) -> impl Display {
    indicatif::HumanCount(count)
}
