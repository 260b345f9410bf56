//! Which units, memories and streams an undefined value can reach. Only those need shadows.

use cranelift_entity::{EntityRef, EntitySet};

use super::guards::Guard;
use super::{Policy, Tracking};
use crate::analysis::{Implications, Netlist, Ranges, carried};
use crate::{Design, MemoryId, OpKind, Storage, StreamId, Token, Type, UnitId, Value};

#[derive(Default)]
pub(super) struct Taint {
    /// The units whose values have shadows.
    pub(super) units: EntitySet<UnitId>,
    /// The memories that keep a shadow for each element.
    pub(super) memories: EntitySet<MemoryId>,
    /// The streams whose tokens carry shadows.
    pub(super) streams: EntitySet<StreamId>,
    /// The type of an origin, if they are tracked.
    pub(super) origin: Option<Type>,
}

impl Policy {
    fn shadows_memory(&self, design: &Design, netlist: &Netlist, id: MemoryId) -> bool {
        let memory = &design.memories[id];
        let is_private = || {
            memory.storage == Storage::Local
                && netlist.memories[id].users.len() == 1
                && design.results.iter().all(|port| port.memory != id)
        };
        match self.tracking {
            _ if memory.is_gauge => false,
            Tracking::Values => memory.shape.is_empty() && is_private(),
            Tracking::Arrays => is_private(),
            Tracking::Streams => !matches!(memory.storage, Storage::Global { .. }),
            Tracking::Origins => true,
        }
    }
}

impl Taint {
    pub(super) fn of(design: &Design, netlist: &Netlist, policy: &Policy) -> Self {
        if policy.unwritten.is_empty() && !policy.has_guards {
            return Self::default();
        }
        let mut rules = Implications::new();
        let (memories, streams) =
            (rules.facts(design.memories.len()), rules.facts(design.streams.len()));
        let memory = |id: MemoryId| memories + id.index();
        let stream = |id: StreamId| streams + id.index();
        let shadows_memory = |id: MemoryId| policy.shadows_memory(design, netlist, id);
        let shadows_tokens = policy.tracking >= Tracking::Streams && !policy.is_hardware_fault;
        let mut firsts = Vec::new();
        for id in policy.unwritten.iter() {
            rules.implies(Implications::TRUE, memory(id));
        }
        // Until values pass between units, only a unit with a source of its own can have any.
        let may_be_reached = |&(id, _): &(UnitId, _)| {
            policy.tracking >= Tracking::Streams
                || policy.has_guards
                || netlist.units[id].memories.iter().any(|&it| policy.unwritten.contains(it))
        };
        for (id, unit) in design.units.iter().filter(may_be_reached) {
            let (ranges, values) = (Ranges::of(unit), rules.facts(unit.values.len()));
            let value = |id: Value| values + id.index();
            firsts.push((id, values));
            unit.body.walk(&mut |op| {
                carried(op, |to, from| rules.implies(value(from), value(to)));
                match op.kind {
                    OpKind::Expr(ref expr) => {
                        let result = value(op.results[0]);
                        expr.operands().into_iter().for_each(|it| rules.implies(value(it), result));
                        if policy.guard_of_expr(expr, &ranges) == Guard::Undefined {
                            rules.implies(Implications::TRUE, result);
                        }
                    }
                    OpKind::Load(ref access) => {
                        let (result, read) =
                            (value(op.results[0]), &design.memories[access.memory]);
                        rules.implies(memory(access.memory), result);
                        if policy.guard_of_read(access, read, &ranges) == Guard::Undefined {
                            rules.implies(Implications::TRUE, result);
                        }
                    }
                    OpKind::Store(ref access, stored) if shadows_memory(access.memory) => {
                        rules.implies(value(stored), memory(access.memory))
                    }
                    OpKind::Put { stream: id, token, .. } if shadows_tokens => match token {
                        Token::Value(sent) => rules.implies(value(sent), stream(id)),
                        Token::Block(sent) => rules.implies(memory(sent), stream(id)),
                    },
                    OpKind::Get { stream: id, into: None, .. } => {
                        rules.implies(stream(id), value(op.results[0]))
                    }
                    OpKind::Get { stream: id, into: Some(target), .. }
                        if shadows_memory(target) =>
                    {
                        rules.implies(stream(id), memory(target))
                    }
                    _ => {}
                }
            });
        }
        let (reached, mut taint) = (rules.solve(), Self::default());
        let held = design.memories.keys().filter(|&id| reached[memory(id)] && shadows_memory(id));
        taint.memories.extend(held);
        taint.streams.extend(design.streams.keys().filter(|&id| reached[stream(id)]));
        for (id, first) in firsts {
            let unit = &design.units[id];
            let mut is_reached = reached[first..][..unit.values.len()].contains(&true);
            unit.body.walk(&mut |op| {
                is_reached |= op.reads().is_some_and(|it| reached[memory(it)])
                    || op.writes().is_some_and(|it| taint.memories.contains(it))
                    || op.stream().is_some_and(|it| taint.streams.contains(it));
            });
            taint.units.extend(is_reached.then_some(id));
        }
        if design.ports().any(|port| reached[memory(port.memory)]) {
            taint.units.insert(Design::TOP);
        }
        let rank = design.memories.values().map(|it| it.shape.len()).fold(1, usize::max);
        let origin = Type::Int(Type::INDEX.width() * (1 + rank as u32));
        Self { origin: (policy.tracking == Tracking::Origins).then_some(origin), ..taint }
    }
}
