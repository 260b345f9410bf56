//! A cell for each bank. Calyx's own memories have one port and no initial contents, so the file
//! defines those that it needs.
//!
//! A scalar port is a memory of one word. Local arrays start as zeros, or with a global's contents.

use std::collections::BTreeMap;

use allo_sim_ir::{MemoryId, Port, Storage, UnitId};
use allo_sim_schedule::{Bank, Scheduled};

use super::Lines;
use crate::identifier::keyed;
use crate::verilog::names::{Names, commented};

pub(super) struct Memories {
    cells: BTreeMap<Bank, String>,
    /// Who has each port of a bank.
    ports: BTreeMap<Bank, Vec<(UnitId, u8)>>,
    /// The key of each argument and result.
    keys: BTreeMap<MemoryId, Vec<String>>,
}

impl Memories {
    /// The caller's memories are there even if nothing uses them.
    pub(super) fn new(scheduled: &Scheduled) -> Self {
        let (mut cells, mut keys) = (BTreeMap::new(), BTreeMap::<_, Vec<String>>::new());
        for (key, Port { memory, .. }) in keyed(&scheduled.design) {
            let banks = scheduled.layouts[memory].banks();
            for index in 0..banks {
                let name = if banks > 1 { format!("{key}_{index}") } else { key.clone() };
                cells.entry(Bank { memory, index }).or_insert(name);
            }
            keys.entry(memory).or_default().push(key);
        }
        Self { cells, ports: BTreeMap::new(), keys }
    }

    pub(super) fn cell(&mut self, scheduled: &Scheduled, names: &mut Names, bank: Bank) -> String {
        let name = || names.claim(&format!("{}_bank", scheduled.design.memories[bank.memory].name));
        self.cells.entry(bank).or_insert_with(name).clone()
    }

    /// The number that the bank has for a port of a unit.
    pub(super) fn number(&mut self, bank: Bank, unit: UnitId, port: u8) -> usize {
        let users = self.ports.entry(bank).or_default();
        users.iter().position(|&it| it == (unit, port)).unwrap_or_else(|| {
            users.push((unit, port));
            users.len() - 1
        })
    }

    /// The definitions of the primitives, and the cells.
    pub(super) fn finish(self, scheduled: &Scheduled) -> (Vec<String>, Lines) {
        let (mut primitives, mut lines) = (BTreeMap::new(), Vec::new());
        let mut contents = self.contents(scheduled);
        for (&bank, cell) in &self.cells {
            let (memory, layout) =
                (&scheduled.design.memories[bank.memory], &scheduled.layouts[bank.memory]);
            let (ports, keys) =
                (self.ports.get(&bank).map_or(0, Vec::len), self.keys.get(&bank.memory));
            let kind = if layout.is_registers() { "word" } else { "ports" };
            let shape = format!("allo_mem_d1_{kind}{ports}");
            // Calyx fills an external memory from a file, if its primitive has `mem_d1` in its name.
            let (primitive, initial) = match (keys, contents.remove(&bank)) {
                (Some(_), _) => (shape, String::new()),
                (None, None) => (shape + "_zeros", ZEROS.into()),
                (None, Some(words)) => (format!("{shape}_table{}", primitives.len()), words),
            };
            primitives
                .entry(primitive.clone())
                .or_insert_with(|| define(&primitive, layout.is_registers(), ports, &initial));
            if bank.index == 0 {
                let keys = keys
                    .map(|keys| format!(", which is {}", keys.join(" and ")))
                    .unwrap_or_default();
                lines.push(format!("// {}{:?}{keys}", commented(&memory.name), memory.shape));
            }
            let external = if keys.is_some() { "@external " } else { "" };
            let (width, words, address) =
                (memory.ty.width(), layout.words(), layout.address_width());
            lines.push(format!("{external}{cell} = {primitive}({width}, {words}, {address});"));
        }
        (primitives.into_values().collect(), lines)
    }

    /// The statements that initialise each bank of a global, unless it is all zeros.
    fn contents(&self, scheduled: &Scheduled) -> BTreeMap<Bank, String> {
        let mut contents = BTreeMap::new();
        for (memory, it) in &scheduled.design.memories {
            let Storage::Global { initial, .. } = &it.storage else { continue };
            for (element, bits) in initial.iter().enumerate().filter(|(_, bits)| !bits.is_zero()) {
                let (index, word) = scheduled.layouts[memory].locate(element);
                *contents.entry(Bank { memory, index }).or_insert_with(|| String::from(ZEROS)) +=
                    &format!("    mem[{word}] = {}'h{:x};\n", it.ty.width(), bits.unsigned());
            }
        }
        contents
    }
}

const ZEROS: &str = "    for (int k = 0; k < SIZE; k++) mem[k] = 0;\n";

/// A RAM that reads first, or with `is_word` one word that shows at once.
fn define(name: &str, is_word: bool, ports: usize, initial: &str) -> String {
    let (mut inputs, mut outputs, mut clocked) = (String::new(), Vec::new(), String::new());
    for k in 0..ports {
        let address = if is_word { "0".into() } else { format!("addr{k}") };
        if !is_word {
            inputs += &format!(",\n  addr{k}: IDX_SIZE, en{k}: 1");
            outputs.push(format!("@stable read_data{k}: WIDTH"));
            clocked += &format!("    if (en{k}) read_data{k} <= mem[addr{k}];\n");
        }
        // Without `@data`, Calyx would tie an unused port to a literal, which may be too wide for it.
        inputs += &format!(",\n  @data write_data{k}: WIDTH, write_en{k}: 1");
        clocked += &format!("    if (!reset && write_en{k}) mem[{address}] <= write_data{k};\n");
    }
    let mut body = String::from("  logic [WIDTH-1:0] mem[SIZE-1:0];\n");
    if is_word {
        outputs.push("@stable out: WIDTH".into());
        body += "  assign out = mem[0];\n";
    }
    for (head, statements) in [("initial", initial), ("always @(posedge clk)", &clocked)] {
        if !statements.is_empty() {
            body += &format!("  {head} begin\n{statements}  end\n");
        }
    }
    format!(
        "primitive {name}[WIDTH, SIZE, IDX_SIZE](\n  @clk clk: 1, @reset reset: 1{inputs}\n) -> ({}) {{\n{body}}}\n\n",
        outputs.join(", ")
    )
}
