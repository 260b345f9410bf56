//! The points whose passes coverage counts. All of them are found in the text, so what is never lowered
//! still has a count of zero.

use allo_sim_ir::build::Build;
use allo_sim_ir::{Position, StreamOp, Value};

use super::Marking;
use crate::lower::Lowerer;
use crate::syntax::{ControlOp, Module, Opcode, Operation, Region, Result, ScalarOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    /// Of a function or an operation.
    pub position: Position,
    /// One way through it, or else its start.
    pub arm: Option<usize>,
}

/// What coverage counts in one function.
#[derive(Default)]
pub struct FunctionOutline {
    /// The function itself, and each operation that does work.
    pub starts: Vec<Start>,
    pub branches: Vec<Branch>,
}

/// A function or an operation. The copies that Allo makes of one, as for a `meta_for`, share a name and a depth.
pub struct Start {
    pub position: Position,
    /// With what it writes or declares, since `x, y = 1, 2` and an array of streams are several at one place.
    pub name: String,
    /// The number of regions around it.
    pub depth: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub position: Position,
    pub kind: BranchKind,
    pub arms: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchKind {
    /// The arms are for true and for false. A conditional expression is one too.
    If,
    /// The default, then each case.
    Switch,
    /// The body and the exit of a loop whose bounds are not constants.
    Loop,
    /// The stream was ready, or it was not.
    Probe(StreamOp),
}

impl Module<'_> {
    /// Every function that has a body, whether or not anything calls it.
    pub fn coverage_outline(&self) -> Vec<FunctionOutline> {
        let bodies =
            self.functions.values().filter_map(|it| Some((it.position, it.body.as_ref()?)));
        let outline = |(position, body): (Position, &Region)| {
            let starts = vec![Start { position, name: "func.func".into(), depth: 0 }];
            let mut outline = FunctionOutline { starts, branches: Vec::new() };
            self.outline_region(body, 1, &mut outline);
            outline
        };
        bodies.map(outline).collect()
    }

    fn outline_region(&self, region: &Region, depth: usize, outline: &mut FunctionOutline) {
        for op in &region.operations {
            if self.does_work(op) {
                let target = op.attributes.text("to").or(op.attributes.text("name"));
                let name = format!("{} {}", op.name, target.unwrap_or_default());
                outline.starts.push(Start { position: op.position, name, depth });
            }
            outline.branches.extend(branch(op));
            op.regions.iter().for_each(|inner| self.outline_region(inner, depth + 1, outline));
        }
    }

    fn does_work(&self, op: &Operation) -> bool {
        match op.code {
            // Allo gathers constants at the top of a function, far from what uses them.
            Opcode::Constant | Opcode::Yield | Opcode::Nothing => false,
            Opcode::Return => !op.operands.is_empty(),
            // The call of a kernel is no line of the author's, and has the location of the kernel.
            Opcode::Call => self.locations.get(op.position).is_none_or(|location| {
                self.callee(op).and_then(|it| self.locations.get(it.position)) != Some(location)
            }),
            _ => true,
        }
    }
}

fn branch(op: &Operation) -> Option<Branch> {
    let (kind, arms) = match op.code {
        Opcode::Control(ControlOp::If | ControlOp::AffineIf) | Opcode::Scalar(ScalarOp::Select) => {
            (BranchKind::If, 2)
        }
        Opcode::Control(ControlOp::Switch) => (BranchKind::Switch, op.regions.len()),
        Opcode::Control(ControlOp::While | ControlOp::For) => (BranchKind::Loop, 2),
        Opcode::Control(ControlOp::AffineFor) if op.operands.len() > op.results.len() => {
            (BranchKind::Loop, 2)
        }
        Opcode::Stream(action) if !action.waits() => (BranchKind::Probe(action), 2),
        _ => return None,
    };
    Some(Branch { position: op.position, kind, arms })
}

impl<'m> Lowerer<'m> {
    /// Marks the start of the function or operation at `position`.
    pub(in crate::lower) fn mark_start(&mut self, position: Position) {
        self.mark_point(Point { position, arm: None }, None);
    }

    /// Marks the start of `region`, if that is an arm of a branch.
    pub(in crate::lower) fn mark_region(&mut self, region: &Region<'m>) {
        if let Some(&point) = self.marks.arms.get(&std::ptr::from_ref(region)) {
            self.mark_point(point, None);
        }
    }

    /// Marks the two arms of the `select` or probe `op`.
    pub(in crate::lower) fn mark_choice(&mut self, op: &Operation, takes_first: Value) {
        if self.marks.marking == Marking::Coverage {
            for (arm, condition) in [takes_first, self.b.not(takes_first)].into_iter().enumerate() {
                self.mark_point(Point { position: op.position, arm: Some(arm) }, Some(condition));
            }
        }
    }

    pub(super) fn mark_operation(&mut self, op: &Operation<'m>) {
        if self.module.does_work(op) {
            self.mark_start(op.position);
        }
        let regions = match branch(op).map(|it| it.kind) {
            Some(BranchKind::Loop) => op.regions.last().map_or(&[][..], std::slice::from_ref),
            Some(_) => &op.regions,
            None => &[],
        };
        for (arm, region) in regions.iter().enumerate() {
            self.marks.arms.insert(region, Point { position: op.position, arm: Some(arm) });
        }
    }

    pub(super) fn mark_outcomes(&mut self, op: &Operation) -> Result<()> {
        match (branch(op).map(|it| it.kind), op.results.last()) {
            (Some(BranchKind::Loop), _) => {
                self.mark_point(Point { position: op.position, arm: Some(1) }, None);
            }
            (Some(BranchKind::Probe(action)), Some(&answer)) => {
                let answer = self.scalar(answer)?;
                let is_ready = if action.moves() { answer } else { self.b.not(answer) };
                self.mark_choice(op, is_ready);
            }
            _ => {}
        }
        Ok(())
    }

    fn mark_point(&mut self, point: Point, condition: Option<Value>) {
        if self.marks.marking == Marking::Coverage {
            let condition = condition.unwrap_or_else(|| self.b.bit(true));
            self.emit_mark(self.marks.points.len(), condition, condition);
            self.marks.points.push(point);
        }
    }
}
