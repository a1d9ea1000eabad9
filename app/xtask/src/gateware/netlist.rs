//! A flat design as Yosys writes it in JSON, which both the boards' checks and synthesis read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use xshell::Shell;

#[derive(Deserialize)]
pub(super) struct Netlist {
    #[serde(default)]
    pub ports: BTreeMap<String, Port>,
    pub cells: BTreeMap<String, Cell>,
    pub netnames: BTreeMap<String, Net>,
}

#[derive(Deserialize)]
pub(super) struct Port {
    pub direction: String,
    pub bits: Vec<Bit>,
}

#[derive(Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub primitive: String,
    #[serde(default)]
    pub parameters: BTreeMap<String, String>,
    #[serde(default)]
    pub attributes: BTreeMap<String, String>,
    #[serde(default)]
    pub port_directions: BTreeMap<String, String>,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Deserialize)]
pub(super) struct Net {
    pub hide_name: u8,
    pub bits: Vec<Bit>,
    #[serde(default)]
    pub attributes: BTreeMap<String, String>,
}

/// A wire's number, or a constant as a string.
pub(super) type Bit = Value;

impl Netlist {
    pub(super) fn read(shell: &Shell, json: &Path, module: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            modules: BTreeMap<String, Netlist>,
        }
        let mut file: File = serde_json::from_str(&shell.read_file(json)?)?;
        file.modules.remove(module).with_context(|| format!("no {module} in its netlist"))
    }
}
