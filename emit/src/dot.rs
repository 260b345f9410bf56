//! The netlist in Graphviz's DOT language.

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::{Design, Element, MemoryId, Storage, StreamId, UnitId};

/// Units are boxes and nested regions are frames. A stream is a solid arrow from each unit that really
/// puts on it to each that really gets. Ports, state and shared arrays hang on dashed arrows.
pub fn dot(design: &Design) -> String {
    let mut graph = Graph { design, netlist: &Netlist::of(design), text: String::new() };
    graph.line(0, format!("digraph {} {{", label(&[&design.units[Design::TOP].function])));
    graph.line(1, "rankdir=LR;".into());
    graph.line(1, "node [shape=box];".into());
    graph.contents(Design::TOP, 1);
    design.streams.keys().for_each(|stream| graph.stream(stream));
    design.memories.keys().for_each(|memory| graph.memory(memory));
    graph.line(0, "}".into());
    graph.text
}

struct Graph<'a> {
    design: &'a Design,
    netlist: &'a Netlist,
    text: String,
}

impl Graph<'_> {
    /// A unit that only starts others has no box of its own.
    fn contents(&mut self, unit: UnitId, depth: usize) {
        let (design, netlist) = (self.design, self.netlist);
        let uses = &netlist.units[unit];
        let name = |unit: UnitId| label(&[&design.units[unit].name.short]);
        if uses.children.is_empty() || !uses.streams.is_empty() || !uses.memories.is_empty() {
            self.line(depth, format!("{unit} [label={}];", name(unit)));
        }
        for &child in &uses.children {
            if netlist.units[child].children.is_empty() {
                self.contents(child, depth);
            } else {
                self.line(depth, format!("subgraph cluster_{child} {{"));
                self.line(depth + 1, format!("label={};", name(child)));
                self.contents(child, depth + 1);
                self.line(depth, "}".into());
            }
        }
    }

    /// A missing end is a red dot. A stream with neither end is left out.
    fn stream(&mut self, id: StreamId) {
        let (stream, uses) = (&self.design.streams[id], &self.netlist.streams[id]);
        let ends = [&uses.producers, &uses.consumers];
        if ends.iter().all(|end| end.is_empty()) {
            return;
        }
        if ends.iter().any(|end| end.is_empty()) {
            self.line(1, format!("{id} [shape=point, color=red];"));
        }
        let [from, to] = ends.map(|end| match &end[..] {
            [] => id.to_string(),
            [(unit, _)] => unit.to_string(),
            units => {
                let units: Vec<_> = units.iter().map(|(unit, _)| unit.to_string()).collect();
                format!("{{{}}}", units.join(" "))
            }
        });
        let token = shaped(stream.element(), stream.block.as_deref().unwrap_or_default());
        let text = label(&[&stream.name.short, &format!("{token}, depth {}", stream.depth)]);
        self.line(1, format!("{from} -> {to} [label={text}];"));
    }

    fn memory(&mut self, id: MemoryId) {
        let (memory, uses) = (&self.design.memories[id], &self.netlist.memories[id]);
        let shown = match memory.storage {
            Storage::Argument => true,
            Storage::Global { constant, .. } => !constant && !uses.users.is_empty(),
            Storage::Local => {
                uses.is_shared() || self.design.results.iter().any(|port| port.memory == id)
            }
        };
        if !shown {
            return;
        }
        let text = label(&[&memory.name, &shaped(memory.element(), &memory.shape)]);
        self.line(1, format!("{id} [shape=cylinder, label={text}];"));
        for unit in &uses.users {
            let edge = match uses.writers.binary_search(unit) {
                Ok(_) => format!("{unit} -> {id}"),
                Err(_) => format!("{id} -> {unit}"),
            };
            self.line(1, format!("{edge} [style=dashed];"));
        }
    }

    fn line(&mut self, depth: usize, line: String) {
        self.text.extend(["  ".repeat(depth), line, "\n".into()]);
    }
}

/// Such as `int8[4, 4]`.
pub fn shaped(element: Element, shape: &[usize]) -> String {
    if shape.is_empty() { element.to_string() } else { format!("{element}{shape:?}") }
}

/// A quoted string that Graphviz shows as these lines. It reads entities as well as backslashes.
fn label(lines: &[&str]) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '&' => "&amp;".into(),
        _ if character.is_control() => format!("\\{}", character.escape_unicode()),
        _ => character.into(),
    };
    let lines: Vec<String> = lines.iter().map(|line| line.chars().map(escape).collect()).collect();
    format!("\"{}\"", lines.join("\\n"))
}
