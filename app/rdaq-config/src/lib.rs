//! The YAML config, and the quantities that users type there and on the command line.
//!
//! A file passes through `text` (bytes to characters), `yaml` (characters to a tree that remembers
//! its lines) and `sections` (the tree to checked values), so that every complaint has a place.
//! A change takes the other way: `patch` works out what the file must say, `edit` makes its text
//! say that, and `save` puts it on the disk.

mod choices;
mod config;
mod edit;
mod error;
mod fields;
mod file;
mod http;
mod json;
mod listen;
mod patch;
pub mod quantity;
mod reach;
mod save;
mod sections;
mod text;
mod tree;
mod yaml;

pub use choices::choices;
pub use config::{
    CardConfig, Config, PoolConfig, ProcessingConfig, ReplayConfig, SourceConfig, StreamConfig,
};
pub use error::{ConfigError, FieldProblem};
pub use file::ConfigFile;
pub use http::{HttpConfig, TlsMode};
pub use listen::{Listen, ListenError};
pub use save::{Draft, SaveError};
