//! Which loops of a block run at the same time.
//!
//! Vitis makes a module of each pipelined loop and of each call, and starts it as soon as its
//! dependences allow. It waits for all modules that started together before it goes on. So each
//! operation gets the earliest *phase* that it can have: an odd one if it is such a loop, and an even
//! one otherwise.
//!
//! The loops of different called functions overlap too. A loop that probes, or touches an element
//! that another unit shares, runs alone. Starting a pipeline takes one cycle, or two if its unit
//! has other loops.

use allo_sim_ir::analysis::Ranges;
use allo_sim_ir::{Block, MemoryId, Op, OpKind, Unit, Value};
use rustc_hash::FxHashMap;

use super::{is_pipelined, is_straight};
use crate::prepare::{Context, is_wrapper};

/// The operations of `block` in groups that run in turn, if some group has several loops to run at once.
pub(super) fn groups<'b>(
    block: &'b Block,
    unit: &Unit,
    ranges: &Ranges,
    context: &Context<'_>,
) -> Option<Vec<Vec<&'b Op>>> {
    let is_module = |op: &Op| {
        let is_call = op.loop_info().is_some_and(|info| info.inlined_from.is_some());
        let is_empty = op.as_for().is_some_and(|it| ranges.max_trips(it) == Some(0));
        // A process starts only when the wrapper that loads its arrays has finished.
        let is_process = is_wrapper(op) && unit.parent.is_some();
        (is_pipelined(op) || is_call) && !is_empty && !is_process && !is_observable(op, context)
    };
    block.ops.iter().filter(|op| is_module(op)).nth(1)?;
    let (mut phases, mut modules) = (Phases::default(), FxHashMap::<usize, usize>::default());
    let mut placed = Vec::new();
    for op in &block.ops {
        let is_module = is_module(op);
        let phase = phases.place(op, is_module, context);
        *modules.entry(phase).or_default() += usize::from(is_module);
        placed.push((phase, op));
    }
    modules.values().find(|&&count| count > 1)?;
    placed.sort_by_key(|&(phase, _)| phase);
    let groups = placed.chunk_by(|a, b| a.0 == b.0 && a.0 % 2 == 1);
    Some(groups.map(|group| group.iter().map(|&(_, op)| op).collect()).collect())
}

/// True if another unit could tell when `op` runs, other than by waiting for it.
fn is_observable(op: &Op, context: &Context<'_>) -> bool {
    let sharing = &context.sharing;
    let shows = |op: &Op| op.is_probe() || op.memory().is_some_and(|it| !sharing.is_private(it));
    sharing.is_fence(op) || op.with_inner_ops().any(shows)
}

/// What orders two operations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource<'b> {
    Value(Value),
    Writes(MemoryId),
    Reads(MemoryId),
    /// Two modules never share the ports of a RAM.
    Ports(MemoryId),
    /// Stream operations keep their order.
    Streams,
    /// The state machine of a called function, which runs its outer loops.
    Function(&'b str),
}

#[derive(Default)]
struct Phases<'b> {
    /// The first phase in which each resource is free.
    free: FxHashMap<Resource<'b>, usize>,
    /// The phase of the last operation that nothing may pass.
    floor: usize,
    /// The first phase after all loops so far.
    end: usize,
}

impl<'b> Phases<'b> {
    fn place(&mut self, op: &'b Op, is_module: bool, context: &Context<'_>) -> usize {
        let all = || op.with_inner_ops();
        let is_plain = !matches!(op.kind, OpKind::For(_) | OpKind::While(_))
            && op.blocks().into_iter().all(is_straight)
            && all().all(|op| op.stream().is_none())
            && !is_observable(op, context);
        if !is_module && !is_plain {
            self.floor = self.end;
            return self.floor;
        }
        let (mut needs, mut holds) = (Vec::new(), Vec::new());
        holds.extend(op.results.iter().copied().map(Resource::Value));
        for inner in all() {
            let yields = inner.blocks().into_iter().flat_map(|block| block.yields.iter().copied());
            needs.extend(inner.operands().into_iter().chain(yields).map(Resource::Value));
            if let Some(memory) = inner.writes() {
                needs.extend([Resource::Writes(memory), Resource::Reads(memory)]);
                holds.push(Resource::Writes(memory));
            } else if let Some(memory) = inner.reads() {
                needs.push(Resource::Writes(memory));
                holds.push(Resource::Reads(memory));
            }
            let ram = inner.memory().filter(|&it| is_module && !context.layouts[it].is_registers());
            let nest = inner.loop_info().filter(|_| !is_pipelined(inner));
            let exclusive = [
                ram.map(Resource::Ports),
                inner.stream().map(|_| Resource::Streams),
                nest.and_then(|info| info.inlined_from.as_deref()).map(Resource::Function),
            ];
            needs.extend(exclusive.into_iter().flatten());
            holds.extend(exclusive.into_iter().flatten());
        }
        let free = needs.iter().filter_map(|resource| self.free.get(resource).copied());
        let before = free.fold(self.floor, usize::max);
        let (phase, after) = if is_module { (before + 1, before + 2) } else { (before, before) };
        for resource in holds {
            let free = self.free.entry(resource).or_default();
            *free = after.max(*free);
        }
        self.end = self.end.max(after);
        phase
    }
}
