//! What the mock of Vivado knows of a design: its ports, its registers under the names that Vivado
//! gives them, and every path from one clock to another. Yosys supplies the netlist.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::gateware::netlist::{Bit, Cell, Netlist};

/// Registers get the name of the variable that they were written as, before any is merged or lost.
/// Multiplexers are split into bits, so that one bit of a register does not seem to feed them all.
const PASSES: &str = "proc -noopt; simplemap t:$dff t:$adff; rename -wire -suffix _reg t:$_DFF*; \
                      flatten -separator /; opt -fast -nodffe -nosdff; simplemap t:$mux";
const CLOCK_PINS: [&str; 4] = ["C", "CLK", "DCLK", "axi_aclk"];

/// The numbers of the nets among `bits`, which leaves constants out.
fn nets(bits: &[Bit]) -> impl Iterator<Item = u64> {
    bits.iter().filter_map(Bit::as_u64)
}

impl Cell {
    fn pins(&self, wanted: impl Fn(&str, &str) -> bool) -> impl Iterator<Item = u64> {
        let pins = self.connections.iter();
        let pins = pins.filter(move |(pin, _)| wanted(pin, &self.port_directions[*pin]));
        pins.flat_map(|(_, bits)| nets(bits))
    }

    fn clock(&self) -> Option<u64> {
        self.pins(|pin, _| CLOCK_PINS.contains(&pin)).next()
    }

    /// Without clocks, and without XDMA's link side.
    fn inputs(&self) -> impl Iterator<Item = u64> {
        self.pins(|pin, direction| {
            direction == "input" && !CLOCK_PINS.contains(&pin) && !pin.starts_with("sys_")
        })
    }

    fn outputs(&self) -> impl Iterator<Item = u64> {
        self.pins(|_, direction| direction == "output")
    }

    /// A memory's read port counts as logic on its address. So a FIFO's data is no crossing here,
    /// as it is none to Vivado in block RAM.
    fn is_logic(&self) -> bool {
        self.primitive.starts_with('$') && self.clock().is_none()
    }
}

impl Netlist {
    /// `top` may be followed by `-chparam` options.
    pub(super) fn make(shell: &Shell, sources: &[PathBuf], top: &str, json: &Path) -> Result<Self> {
        let script = format!(
            "read_verilog -lib +/xilinx/cells_sim.v +/xilinx/cells_xtra.v; \
             hierarchy -check -top {top}; {PASSES}; rename -top design; json -o \"{}\" design",
            json.display()
        );
        let quiet = ["-q", "-w", "floating point parameter"];
        let front_end = "verilog -sv -defer";
        cmd!(shell, "yosys {quiet...} -f {front_end} -p {script} {sources...}").quiet().run()?;
        Self::read(shell, json, "design")
    }

    /// A whole-number parameter of the cell of this kind, if there is such a cell.
    pub(super) fn parameter(&self, kind: &str, name: &str) -> Option<u64> {
        let cell = self.cells.values().find(|cell| cell.primitive == kind)?;
        u64::from_str_radix(cell.parameters.get(name)?, 2).ok()
    }

    /// Each (from, to) whose clocks differ, and whether it is a bare wire into a synchronizer.
    pub(super) fn crossings(&self) -> BTreeMap<(&str, &str), bool> {
        let cells = || self.cells.iter().map(|(name, cell)| (name.as_str(), cell));
        let drivers = cells().flat_map(|it| it.1.outputs().map(move |net| (net, it)));
        let drivers: HashMap<_, _> = drivers.collect();
        let marked = self.netnames.values().filter(|net| net.attributes.contains_key("ASYNC_REG"));
        let marked: HashSet<_> = marked.flat_map(|net| nets(&net.bits)).collect();

        let mut crossings = BTreeMap::new();
        for (to, register) in cells().filter(|(_, cell)| cell.clock().is_some()) {
            let synchronizes = register.outputs().any(|net| marked.contains(&net));
            let mut pending: Vec<_> = register.inputs().map(|net| (net, synchronizes)).collect();
            let mut seen = HashSet::new();
            while let Some((net, bare)) = pending.pop() {
                let Some(&(from, cell)) = drivers.get(&net) else { continue };
                if !cell.is_logic() && cell.clock() != register.clock() {
                    *crossings.entry((from, to)).or_insert(true) &= bare;
                } else if cell.is_logic() && seen.insert(from) {
                    pending.extend(cell.inputs().map(|net| (net, false)));
                }
            }
        }
        crossings
    }

    pub(super) fn to_tcl(&self, top: &str) -> Result<String> {
        let xdma = self.cells.iter().find(|(_, cell)| cell.primitive.starts_with("xdma"));
        let (xdma_name, xdma) = xdma.context("the design has no XDMA")?;
        let [lanes, bits] = ["pci_exp_txp", "s_axis_c2h_tdata_0"]
            .map(|pin| xdma.connections.get(pin).map_or(0, Vec::len));
        let mut tcl = format!("set design {{{top} {} {lanes} {bits}}}\n", xdma.primitive);
        tcl += &format!("set xdma_cell {xdma_name}\nset ports {{\n{}}}\n", self.port_list(xdma));

        tcl += "set cells {\n";
        for (name, cell) in self.cells.iter().filter(|(_, cell)| !cell.is_logic()) {
            let clock = cell.clock().map_or("none".to_owned(), |net| format!("clock{net}"));
            tcl += &format!("{{{}}} {clock}\n", vivado_name(name));
        }
        tcl += "}\nlassign {} crossings synchronized\n";
        for ((from, to), bare) in self.crossings() {
            let pair = format!("[list {{{}}} {{{}}}]", vivado_name(from), vivado_name(to));
            tcl += &format!("lappend crossings {pair}\n");
            if bare {
                tcl += &format!("lappend synchronized {pair}\n");
            }
        }
        ensure!(tcl.contains("_reg["), "Yosys did not name the registers");
        Ok(tcl)
    }

    /// Each bit of each port, and `transceiver` or its direction.
    fn port_list(&self, xdma: &Cell) -> String {
        let buffers = self.cells.values().filter(|cell| cell.primitive.starts_with("IBUFDS_GTE"));
        let mut serial: BTreeSet<_> = buffers.flat_map(Cell::inputs).collect();
        serial.extend(xdma.pins(|pin, _| pin.starts_with("pci_exp_")));
        let mut list = String::new();
        for (name, port) in &self.ports {
            for (index, bit) in port.bits.iter().enumerate() {
                let is_serial = bit.as_u64().is_some_and(|net| serial.contains(&net));
                let kind = if is_serial { "transceiver" } else { &port.direction };
                let is_vector = port.bits.len() > 1
                    || self.netnames[name].attributes.contains_key("single_bit_vector");
                let index = if is_vector { format!("[{index}]") } else { String::new() };
                list += &format!("{name}{index} {kind}\n");
            }
        }
        list
    }
}

/// Yosys's `gray[3]_reg` is Vivado's `gray_reg[3]`.
fn vivado_name(name: &str) -> String {
    match name.strip_suffix("]_reg").and_then(|start| start.rsplit_once('[')) {
        Some((variable, index)) => format!("{variable}_reg[{index}]"),
        None => name.to_owned(),
    }
}
