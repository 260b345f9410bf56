//! What a target cannot express, and what it is likely to object to.

use allo_sim_ir::{
    Code, Design, Diagnostic, Expr, Failure, Float, FloatOp, MathOp, MemoryId, Op, OpKind,
    Partition, Position, Storage, Target, Type, Unit, UnitId, quote,
};

use super::HlsTool;
use super::function::only_starts;
use super::layout::Layout;

/// The most errors of one refusal.
const SHOWN: usize = 20;

/// Gives the warnings, unless the design is refused.
pub(super) fn check(
    design: &Design,
    layout: &Layout,
    tool: HlsTool,
) -> Result<Vec<Diagnostic>, Failure> {
    let subject = Subject { design, layout, tool };
    let mut errors: Vec<Diagnostic> =
        design.memories.keys().filter_map(|id| subject.shared_state(id)).collect();
    for (id, unit) in &design.units {
        unit.body.walk(&mut |op| {
            errors.extend(subject.probe(unit, op).or_else(|| subject.float(unit, op)))
        });
        errors.extend(subject.task(id).filter(|_| tool == HlsTool::Tapa));
    }
    if tool == HlsTool::Catapult {
        let ports = design.arguments.iter().map(|port| &design.memories[port.memory]);
        errors.extend(ports.filter_map(|it| short_float(it.ty, it.origin.position)));
    }
    // Instances of one function have the same faults at the same places.
    errors.sort_by_key(|it| it.position);
    errors.dedup_by_key(|it| (it.code, it.position));
    errors.truncate(SHOWN);
    if !errors.is_empty() {
        return Err(Failure::Refused(errors));
    }
    let shared = design.memories.keys().filter_map(|id| subject.shared_array(id));
    Ok(shared.chain(subject.dropped()).collect())
}

/// Whether the target has no way to say how `memory` is partitioned.
pub(super) fn drops_partition(design: &Design, tool: HlsTool, memory: MemoryId) -> bool {
    tool == HlsTool::Catapult || (tool == HlsTool::Tapa && design.is_port(memory))
}

struct Subject<'a> {
    design: &'a Design,
    layout: &'a Layout,
    tool: HlsTool,
}

impl Subject<'_> {
    fn shared_state(&self, id: MemoryId) -> Option<Diagnostic> {
        let (memory, users) = (&self.design.memories[id], &self.layout.netlist.memories[id].users);
        let (Storage::Global { stateful: true, .. }, &[a, b, ..]) = (&memory.storage, &users[..])
        else {
            return None;
        };
        let message = format!(
            "the Stateful {} is shared by {} and {}, but in HLS each unit would have a copy of its own",
            quote(&memory.name),
            self.unit(a),
            self.unit(b)
        );
        let repair = "keep it in one unit, and let the others reach it through streams";
        let error = Diagnostic::error(Code::SharedStateful, message, repair).at(self.access(a, id));
        Some(error.with_note(format!("{} uses it here", self.unit(b)), self.access(b, id)))
    }

    fn probe(&self, unit: &Unit, op: &Op) -> Option<Diagnostic> {
        let operation = op.stream_op().filter(|it| !it.waits())?.name();
        let stream = quote(&self.design.streams[op.stream()?].name.short);
        let (why, repair) = match self.tool {
            HlsTool::Vitis => return None,
            HlsTool::Catapult => (
                "Catapult has no safe form of that, and a blocking call would behave differently here",
                "retry it until it succeeds and do nothing else meanwhile, or use --target vitis",
            ),
            HlsTool::Tapa => (
                "the tapa target has only blocking stream operations",
                "use `put` and `get`, or use --target vitis",
            ),
        };
        let message = format!(
            "`{operation}` on {stream} in {} is non-blocking: {why}",
            quote(&unit.name.short)
        );
        Some(Diagnostic::error(Code::NonBlocking, message, repair).at(op.origin.position))
    }

    fn float(&self, unit: &Unit, op: &Op) -> Option<Diagnostic> {
        (self.tool == HlsTool::Catapult).then_some(())?;
        let position = op.origin.position;
        let function = match op.kind {
            OpKind::Expr(Expr::Float(
                FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Div,
                ..,
            ))
            | OpKind::Expr(Expr::Math(MathOp::Neg | MathOp::Abs, _)) => None,
            OpKind::Expr(Expr::Float(op, ..)) => Some(op.name()),
            OpKind::Expr(Expr::Math(op, _)) => Some(op.name()),
            OpKind::Expr(Expr::Fma(..)) => Some("fma"),
            _ => None,
        };
        let Some(function) = function else {
            let memory = op.memory().map(|id| self.design.memories[id].ty);
            let types = op.results.iter().map(|&it| unit.ty(it)).chain(memory);
            return types.into_iter().find_map(|ty| short_float(ty, position));
        };
        let message = format!(
            "the catapult target has no float `{function}`: it has + - * /, comparisons and conversions"
        );
        let repair = "write it with those, or use --target vitis";
        Some(Diagnostic::error(Code::UnsupportedFloat, message, repair).at(position))
    }

    /// A TAPA task either computes, or only declares streams and starts tasks.
    fn task(&self, id: UnitId) -> Option<Diagnostic> {
        let (design, layout, unit) = (self.design, self.layout, &self.design.units[id]);
        let refuse = |what: String, repair: &str, position: Position| {
            Some(
                Diagnostic::error(
                    Code::UnsupportedTask,
                    format!("{} {what}", self.unit(id)),
                    repair,
                )
                .at(position),
            )
        };
        for &target in &layout.parameters[id] {
            match target {
                Target::Stream(it) if layout.writes(id, target) && layout.gets(id, it) => {
                    let stream = quote(&design.streams[it].name.short);
                    let what =
                        format!("uses both ends of {stream}, and a TAPA task takes only one");
                    return refuse(
                        what,
                        "keep the values in an array of the unit's own",
                        unit.position,
                    );
                }
                Target::Memory(it) if !design.is_port(it) => {
                    let memory = quote(&design.memories[it].name);
                    let what = format!(
                        "is handed the local {memory}, and TAPA tasks share only streams and the top's arguments"
                    );
                    return refuse(
                        what,
                        "send it through a stream, or make it an argument of the top",
                        unit.position,
                    );
                }
                _ => {}
            }
        }
        let (mut opened, mut starts) = (None, 0);
        unit.body
            .walk(&mut |op| opened = opened.or(matches!(op.kind, OpKind::Open(_)).then_some(op)));
        if layout.runs[id] == 0 {
            let what = "has a stream of its own, and a TAPA stream joins two tasks".into();
            return refuse(what, "keep the values in an array", opened?.origin.position);
        }
        let extra = unit.body.ops.iter().find(|op| {
            starts += usize::from(matches!(op.kind, OpKind::Run(_)));
            starts > 1
                || !matches!(
                    op.kind,
                    OpKind::Run(_)
                        | OpKind::Open(_)
                        | OpKind::Declare(_)
                        | OpKind::Expr(Expr::Const(_))
                )
        });
        let has_results = id == Design::TOP && !design.results.is_empty();
        let what = match extra {
            Some(Op { kind: OpKind::Run(_), .. }) => {
                "starts units one after another, and a TAPA task starts all of its own together"
            }
            _ if only_starts(unit) && !has_results => return None,
            _ => "both starts units and computes, and a TAPA task does only one of those",
        };
        let repair =
            "move that work into a kernel and join the kernels with streams, or use --target vitis";
        refuse(what.into(), repair, extra.map_or(unit.position, |op| op.origin.position))
    }

    fn shared_array(&self, id: MemoryId) -> Option<Diagnostic> {
        (self.layout.contested.contains(id) && self.tool != HlsTool::Tapa).then_some(())?;
        let uses = &self.layout.netlist.memories[id];
        let together = self.layout.netlist.unordered(self.design, uses.users.iter().copied());
        let writer = *uses.writers.iter().find(|it| together.contains(it))?;
        let other = *uses.users.iter().find(|&&it| it != writer && together.contains(&it))?;
        let message = format!(
            "{} writes {} while {} uses it: an HLS tool may refuse that, or make one wait for the other to end",
            self.unit(writer),
            quote(self.design.memory_name(writer, id)),
            self.unit(other)
        );
        let repair = "let one unit own the array, and the others reach it through streams";
        Some(Diagnostic::warning(Code::SharedArray, message, repair).at(self.access(writer, id)))
    }

    /// The directives that the target has no words for.
    fn dropped(&self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut drop = |what: String, position| {
            let message = format!("the {} target leaves out {what}", self.tool.name());
            let repair =
                "results are the same; to keep the throughput, say it in the tool's own script";
            found.push(Diagnostic::warning(Code::DroppedDirective, message, repair).at(position));
        };
        for (id, memory) in &self.design.memories {
            let is_partitioned = memory.partition.iter().any(|it| *it != Partition::None);
            if is_partitioned && drops_partition(self.design, self.tool, id) {
                drop(format!("the partition of {}", quote(&memory.name)), memory.origin.position);
            }
            if memory.ram.is_some() && self.tool != HlsTool::Vitis {
                drop(format!("the kind of RAM of {}", quote(&memory.name)), memory.origin.position);
            }
        }
        for unit in self.design.units.values().filter(|_| self.tool == HlsTool::Catapult) {
            unit.body.walk(&mut |op| {
                if op.loop_info().is_some_and(|info| info.rewind) {
                    drop("`rewind`".into(), op.origin.position);
                }
                for claim in op.loop_info().into_iter().flat_map(|info| &info.claims) {
                    drop(
                        format!("the dependence claim on {}", quote(&claim.variable)),
                        op.origin.position,
                    );
                }
            });
        }
        found.sort_by_key(|it| it.position);
        found.dedup();
        found
    }

    /// Where `unit` first touches `memory`.
    fn access(&self, unit: UnitId, memory: MemoryId) -> Option<Position> {
        let mut found = None;
        self.design.units[unit].body.walk(&mut |op| {
            found = found.or((op.memory() == Some(memory)).then_some(op.origin.position));
        });
        found
    }

    fn unit(&self, id: UnitId) -> String {
        quote(&self.design.units[id].name.short)
    }
}

fn short_float(ty: Type, position: Position) -> Option<Diagnostic> {
    matches!(ty, Type::Float(Float::F16 | Float::BF16)).then(|| {
        let message = format!("the catapult target has no {ty}");
        Diagnostic::error(Code::UnsupportedFloat, message, "use float32, or use --target vitis")
            .at(position)
    })
}
