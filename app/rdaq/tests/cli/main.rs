//! The real binary, used as a script would use it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod analyze;
mod bad_input;
mod counter;
mod faults;
mod harness;
mod run;
