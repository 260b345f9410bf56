//! The scheduled form as one Calyx component, for designs with integers and no streams.
//!
//! The steps of each unit become its control program. Each segment becomes a static group that is one
//! cycle of all its stages, and logic is continuous, so the II and the stages are those of the Verilog.

mod logic;
mod memories;

use std::collections::BTreeSet;

use allo_sim_ir::{Code, Design, Diagnostic, Failure, OpKind, Type, UnitId, quote};
use allo_sim_schedule::{Piece, Pieces, Scheduled, Segment, Step};
use cranelift_entity::PrimaryMap;

use crate::indentation;
use crate::verilog::names::{Names, commented};
use logic::Logic;
use memories::Memories;

const IMPORTS: &str =
    "import \"primitives/core.futil\";\nimport \"primitives/binary_operators.futil\";\n";

/// Refuses what Calyx cannot be given, by name. `design` is as written.
pub fn check_calyx(design: &Design) -> Result<(), Failure> {
    let refuse = |what: String, repair: &str, position| {
        let repair = format!("{repair}, or use `--target verilog`");
        let message = format!("the Calyx target has no {what}");
        Err(Diagnostic::error(Code::Unsupported, message, repair).at(position).refused())
    };
    if let Some(stream) = design.streams.values().next() {
        let what = format!("streams, and {} is one", stream.name.quoted());
        return refuse(what, "give `--top` a kernel that has none", stream.position);
    }
    let repair = "compute in integers or fixed point";
    if let Some(memory) = design.memories.values().find(|it| matches!(it.ty, Type::Float(_))) {
        let what = format!("floats, and {} holds {}", quote(&memory.name), memory.element());
        return refuse(what, repair, memory.origin.position);
    }
    for unit in design.units.values() {
        for op in unit.body.all_ops().filter(|op| matches!(op.kind, OpKind::Expr(_))) {
            let mut types = op.operands().into_iter().map(|it| unit.ty(it));
            if let Some(ty) = types.find(|it| matches!(it, Type::Float(_))) {
                let what = format!("floats, and {} computes in {ty}", unit.name.quoted());
                return refuse(what, repair, op.origin.position);
            }
        }
    }
    Ok(())
}

/// The design must have passed [`check_calyx`].
pub fn calyx(scheduled: &Scheduled) -> String {
    let pieces = scheduled.pieces();
    let mut component = Component::new(scheduled, &pieces);
    let control = component.unit(Design::TOP);
    let Component { mut cells, wires, groups, memories, operators, .. } = component;
    let (primitives, mut all) = memories.finish(scheduled);
    all.append(&mut cells);
    let parts =
        [block("cells", all), block("wires", [groups, wires].concat()), block("control", control)];
    let main = print(&block("component main() -> ()", parts.concat()));
    let top = commented(&scheduled.design.units[Design::TOP].function);
    let primitives: String = operators.into_iter().chain(primitives).collect();
    format!("// {top}, as allo-sim scheduled it.\n{IMPORTS}\n{primitives}{main}")
}

/// Lines of text, with no indentation.
type Lines = Vec<String>;

struct Component<'a> {
    scheduled: &'a Scheduled,
    pieces: &'a PrimaryMap<UnitId, Pieces>,
    names: Names,
    cells: Lines,
    /// The continuous assignments.
    wires: Lines,
    groups: Lines,
    memories: Memories,
    /// The definitions of the operators that Calyx's library lacks.
    operators: BTreeSet<String>,
}

impl<'a> Component<'a> {
    fn new(scheduled: &'a Scheduled, pieces: &'a PrimaryMap<UnitId, Pieces>) -> Self {
        let (names, cells, wires, groups, operators) = Default::default();
        let memories = Memories::new(scheduled);
        Self { scheduled, pieces, names, cells, wires, groups, memories, operators }
    }

    /// Calyx makes a wire of each cell's name and port. A name that ends in its `kind` is none of those.
    fn cell(&mut self, hint: &str, kind: &str, primitive: &str) -> String {
        let name = self.names.claim(&format!("{hint}_{kind}"));
        self.cells.push(format!("{name} = {primitive};"));
        name
    }

    /// Adds a group of one cycle, and gives the statement that runs it.
    fn group(&mut self, hint: &str, assignments: Lines) -> Lines {
        let name = self.names.claim(hint);
        self.groups.extend(block(&format!("static<1> group {name}"), assignments));
        vec![format!("{name};")]
    }

    fn unit(&mut self, unit: UnitId) -> Lines {
        let (scheduled, pieces) = (self.scheduled, &self.pieces[unit]);
        let mut logic = Logic::new(self, unit, pieces);
        let control = logic.steps(&scheduled.machines[unit].steps);
        logic.finish();
        control
    }
}

impl Logic<'_, '_> {
    fn steps(&mut self, steps: &[Step]) -> Lines {
        block("seq", steps.iter().flat_map(|step| self.step(step)).collect())
    }

    fn step(&mut self, step: &Step) -> Lines {
        let (pieces, machine) = (self.pieces, &self.component.scheduled.machines[self.unit]);
        match step {
            Step::Segment(id) => self.segment(&machine.segments[*id], &pieces.segments[id]),
            Step::If { condition, then, otherwise } => {
                let head = format!("if {}", self.port(pieces.variables[*condition]));
                let mut lines = block(&head, self.steps(then));
                if !otherwise.is_empty() {
                    lines.pop();
                    lines.extend(block("} else", self.steps(otherwise)));
                }
                lines
            }
            Step::Loop { body, again } => {
                let again = self.register(pieces.variables[*again]);
                let enter =
                    self.component.group(&format!("{again}_enter"), set(&again, "1'd1").into());
                let repeat = block(&format!("while {again}.out"), self.steps(body));
                enter.into_iter().chain(repeat).collect()
            }
            Step::Fork(branches) => {
                block("par", branches.iter().flat_map(|branch| self.steps(branch)).collect())
            }
            Step::Run(units) => {
                block("par", units.iter().flat_map(|&it| self.component.unit(it)).collect())
            }
        }
    }

    fn segment(&mut self, segment: &Segment, piece: &Piece) -> Lines {
        // A single cycle needs no valid bit.
        let is_single = segment.ii.is_none() && segment.depth == 1;
        if is_single {
            self.tie_high(piece.start);
        }
        let mut cycle = Vec::new();
        for load in piece.loads.iter().filter(|it| !is_single || it.output != piece.start) {
            let [enable, next] = [load.enable, load.next].map(|it| self.port(it));
            cycle.extend(store(&self.register(load.output), &next, &enable));
        }
        piece.memories.iter().for_each(|port| cycle.extend(self.access(port)));
        let name = &segment.name;
        if is_single {
            return self.component.group(&format!("{name}_cycle"), cycle);
        }
        let mut start = Vec::from(set(&self.register(piece.start), "1'd1"));
        let (comment, head) = match segment.ii {
            None => (None, format!("static repeat {}", segment.depth)),
            Some(ii) => {
                let busy = self.component.cell(name, "busy", "std_reg(1)");
                start.extend(set(&busy, "1'd1"));
                cycle.extend(store(&busy, "1'd0", &self.port(piece.done)));
                let comment = format!("// II = {ii}, depth = {}", segment.depth);
                (Some(comment), format!("while {busy}.out"))
            }
        };
        let start = self.component.group(&format!("{name}_start"), start);
        let cycles = block(&head, self.component.group(&format!("{name}_cycle"), cycle));
        [Vec::from_iter(comment), start, cycles].concat()
    }
}

fn set(register: &str, value: &str) -> [String; 2] {
    store(register, value, "1'd1")
}

fn store(register: &str, value: &str, enable: &str) -> [String; 2] {
    [format!("{register}.in = {value};"), format!("{register}.write_en = {enable};")]
}

fn block(head: &str, mut lines: Lines) -> Lines {
    lines.insert(0, format!("{head} {{"));
    lines.push("}".into());
    lines
}

/// Indents each line by the braces that are open.
fn print(lines: &[String]) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in lines {
        depth -= usize::from(line.starts_with('}'));
        text.extend([indentation(depth), line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    text
}
