//! Counts the cells and the logic levels in a flat netlist of AMD's primitives, as Yosys writes it.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::netlist::{Cell, Net, Netlist};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lut,
    /// RAM or a shift register in this many LUTs.
    LutMemory(u32),
    /// MUXF7 and its like join LUTs without being one.
    WideMux,
    Carry,
    FlipFlop,
    /// In halves of 36 Kib.
    BlockRam(u32),
    Dsp,
    /// Clocking, buffers, the ADC and XDMA.
    NotLogic,
}

#[derive(Default, Debug, PartialEq)]
pub(super) struct Resources {
    pub luts: u32,
    pub flip_flops: u32,
    pub block_ram_halves: u32,
    pub dsps: u32,
}

/// From one register, block RAM, DSP or port to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Path<'a> {
    pub luts: u32,
    pub carry_bits: u32,
    from: Place<'a>,
    to: Place<'a>,
}

#[derive(Clone, Copy, Default)]
enum Place<'a> {
    #[default]
    Nowhere,
    Wire(u64),
    Cell(&'a str),
}

/// A cell's output: the cell and its name, the port, and the bit in that port.
type Driver<'a> = (&'a str, &'a Cell, Kind, &'a str, usize);

impl Cell {
    fn kind(&self) -> Result<Kind> {
        let is = |prefixes: &[&str]| prefixes.iter().any(|it| self.primitive.starts_with(it));
        Ok(match self.primitive.as_str() {
            "RAM32M16" | "RAM64M8" => Kind::LutMemory(8),
            "RAM32M" | "RAM64M" => Kind::LutMemory(4),
            "SRL16E" | "SRLC32E" => Kind::LutMemory(1),
            "CARRY4" => Kind::Carry,
            _ if is(&["LUT", "INV"]) => Kind::Lut,
            _ if is(&["MUXF"]) => Kind::WideMux,
            _ if is(&["FD"]) => Kind::FlipFlop,
            _ if is(&["RAMB18"]) => Kind::BlockRam(1),
            _ if is(&["RAMB36"]) => Kind::BlockRam(2),
            _ if is(&["DSP48"]) => Kind::Dsp,
            _ if is(&["$scopeinfo", "BUFG", "IBUFDS", "PLL", "XADC", "SYSMON", "xdma_"]) => {
                Kind::NotLogic
            }
            latch if is(&["LD"]) => bail!("it has a latch, an {latch}"),
            other => bail!("primitives.rs does not know how to count a {other}"),
        })
    }

    /// Each connected wire in `direction`, with its port and its place in that port.
    fn wires(&self, direction: &'static str) -> impl Iterator<Item = (&str, usize, u64)> {
        let goes =
            move |port: &String| self.port_directions.get(port).is_some_and(|it| it == direction);
        self.connections.iter().filter(move |(port, _)| goes(port)).flat_map(|(port, bits)| {
            bits.iter().enumerate().filter_map(|(at, bit)| Some((port.as_str(), at, bit.as_u64()?)))
        })
    }
}

impl Netlist {
    pub(super) fn resources(&self) -> Result<Resources> {
        let mut used = Resources::default();
        for (name, cell) in &self.cells {
            match cell.kind().with_context(|| name.clone())? {
                Kind::Lut => used.luts += 1,
                Kind::LutMemory(luts) => used.luts += luts,
                Kind::FlipFlop => used.flip_flops += 1,
                Kind::BlockRam(halves) => used.block_ram_halves += halves,
                Kind::Dsp => used.dsps += 1,
                Kind::WideMux | Kind::Carry | Kind::NotLogic => {}
            }
        }
        Ok(used)
    }

    pub(super) fn ensure_block_ram(&self, memory: &str) -> Result<()> {
        let parts = self.cells.iter().filter(|(name, _)| name.contains(memory));
        let kinds = parts.map(|(_, cell)| cell.kind()).collect::<Result<Vec<_>>>()?;
        let has = |wanted: fn(&Kind) -> bool| kinds.iter().any(wanted);
        ensure!(
            has(|it| matches!(it, Kind::BlockRam(_)))
                && !has(|it| matches!(it, Kind::LutMemory(_))),
            "{memory} did not become block RAM"
        );
        Ok(())
    }

    /// The deepest path into each clocked input. The netlist must have no combinational loop.
    pub(super) fn paths(&self) -> Result<Vec<Path<'_>>> {
        let (mut drivers, mut ends) = (HashMap::new(), Vec::new());
        for (name, cell) in &self.cells {
            let kind = cell.kind()?;
            for (port, at, wire) in cell.wires("output") {
                drivers.insert(wire, (name.as_str(), cell, kind, port, at));
            }
            if !matches!(kind, Kind::Lut | Kind::WideMux | Kind::Carry) {
                ends.extend(cell.wires("input").map(|(.., wire)| (wire, place(name, cell, kind))));
            }
        }
        let mut known = HashMap::new();
        Ok(Vec::from_iter(
            ends.into_iter().map(|(wire, to)| Path { to, ..deepest(wire, &drivers, &mut known) }),
        ))
    }

    pub(super) fn ends(&self, path: &Path) -> String {
        let name = |place| match place {
            Place::Nowhere => "a constant",
            Place::Cell(name) => name,
            Place::Wire(wire) => {
                let on_it = |net: &Net| net.hide_name == 0 && net.bits.contains(&wire.into());
                let names = self.netnames.iter().filter(|(_, net)| on_it(net));
                let shortest = names.map(|(name, _)| name.as_str()).min_by_key(|it| it.len());
                shortest.or_else(|| self.source_line(wire)).unwrap_or("a nameless register")
            }
        };
        format!("{} to {}", name(path.from), name(path.to))
    }

    /// Where the cell that drives `wire` was written, as FILE:LINE, since some lose their names.
    fn source_line(&self, wire: u64) -> Option<&str> {
        let cell = self.cells.values().find(|it| it.wires("output").any(|(.., it)| it == wire))?;
        let span = cell.attributes.get("src")?.split('|').next()?.rsplit('/').next()?;
        Some(span.rsplit_once('-')?.0.rsplit_once('.')?.0)
    }
}

/// A flip-flop has no name of its own, so it goes by its output's.
fn place<'a>(name: &'a str, cell: &Cell, kind: Kind) -> Place<'a> {
    match cell.wires("output").next() {
        Some((.., wire)) if kind == Kind::FlipFlop => Place::Wire(wire),
        _ => Place::Cell(name),
    }
}

fn deepest<'a>(
    wire: u64,
    drivers: &HashMap<u64, Driver<'a>>,
    known: &mut HashMap<u64, Path<'a>>,
) -> Path<'a> {
    if let Some(&path) = known.get(&wire) {
        return path;
    }
    let Some(&(name, cell, kind, output, bit)) = drivers.get(&wire) else {
        return Path { from: Place::Wire(wire), ..Path::default() };
    };
    let through = cell.wires("input").filter_map(|(input, at, source)| {
        let (luts, carry_bits) = match kind {
            Kind::Lut => (1, 0),
            Kind::WideMux => (0, 0),
            Kind::Carry if at <= bit => (0, (bit - at + 1) as u32),
            // DOB is read at ADDRB, and a shift register's Q at A.
            Kind::LutMemory(_)
                if input.strip_prefix("ADDR") == Some(&output[output.len() - 1..]) =>
            {
                (1, 0)
            }
            Kind::LutMemory(1) if output == "Q" && input.starts_with('A') => (1, 0),
            _ => return None,
        };
        let path = deepest(source, drivers, known);
        Some(Path { luts: path.luts + luts, carry_bits: path.carry_bits + carry_bits, ..path })
    });
    let path = through.max_by_key(|path| (path.luts, path.carry_bits));
    let path = path.unwrap_or(Path { from: place(name, cell, kind), ..Path::default() });
    known.insert(wire, path);
    path
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    use super::*;

    fn netlist(cells: &[(&str, &str, serde_json::Value)]) -> Netlist {
        let cells = cells.iter().map(|(name, primitive, connections)| {
            let ports = connections.as_object().unwrap().keys().map(|port| {
                let output = ["O", "Q", "DOA", "DOB"].contains(&port.as_str());
                (port.clone(), if output { "output" } else { "input" })
            });
            let ports = BTreeMap::from_iter(ports);
            (
                *name,
                json!({"type": primitive, "port_directions": ports, "connections": connections}),
            )
        });
        let names = json!({
            "first": {"hide_name": 0, "bits": [2]},
            "last": {"hide_name": 0, "bits": [11]},
        });
        let whole = json!({"cells": BTreeMap::from_iter(cells), "netnames": names});
        serde_json::from_value(whole).unwrap()
    }

    #[test]
    fn counts_lut_memory_and_follows_only_real_arcs() {
        let design = netlist(&[
            ("a", "FDRE", json!({"D": ["0"], "Q": [2]})),
            ("b", "LUT2", json!({"I0": [2], "I1": ["1"], "O": [3]})),
            ("c", "RAM32M", json!({"ADDRA": [3], "ADDRB": [2], "DOA": [4], "DOB": [5]})),
            ("d", "CARRY4", json!({"S": [5, 4, "0", "0"], "O": [6, 7, 8, 9]})),
            ("e", "INV", json!({"I": [9], "O": [10]})),
            ("f", "FDCE", json!({"D": [10], "Q": [11]})),
            ("g", "FDCE", json!({"D": [6], "Q": [12]})),
        ]);
        let expected = Resources { luts: 6, flip_flops: 3, ..Resources::default() };
        assert_eq!(design.resources().unwrap(), expected);
        let paths = design.paths().unwrap();
        let depths = Vec::from_iter(paths.iter().map(|path| (path.luts, path.carry_bits)));
        assert_eq!(depths, [(1, 0), (0, 0), (3, 3), (1, 1)]);
        assert_eq!(design.ends(&paths[2]), "first to last");
    }

    #[test]
    fn refuses_latches_unknown_cells_and_fifos_in_luts() {
        let one = |primitive| netlist(&[("fifo.memory.0", primitive, json!({}))]);
        assert!(format!("{:#}", one("LDCE").resources().unwrap_err()).contains("latch"));
        assert!(one("RAM256X1D").resources().is_err());
        assert!(one("RAMB36E1").ensure_block_ram("fifo.memory").is_ok());
        assert!(one("RAMB36E1").ensure_block_ram("other.memory").is_err());
        assert!(one("RAM64M").ensure_block_ram("fifo.memory").is_err());
    }
}
