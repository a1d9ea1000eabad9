//! The real program, socket, hook and guard, with scripts in place of SWUpdate and NVIDIA's tool.
#![cfg(test)]

mod bench;
mod fleet;
mod guard;
mod refusals;
mod updates;
