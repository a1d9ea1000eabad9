//! The YAML config, and the quantities that users type there and on the command line.
//!
//! A file passes through `text` (bytes to characters), `yaml` (characters to a tree that remembers
//! its lines) and `sections` (the tree to checked values), so that every complaint has a place.

mod config;
mod error;
mod fields;
mod json;
mod listen;
pub mod quantity;
mod sections;
mod text;
mod yaml;

pub use config::{Config, PoolConfig, ProcessingConfig, ReplayConfig, SourceConfig, StreamConfig};
pub use error::ConfigError;
pub use listen::{Listen, ListenError};
pub use quantity::QuantityError;
