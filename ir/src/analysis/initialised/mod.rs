//! Which local memories need no check for unwritten elements.
//!
//! One pass follows each unit in program order, with the regions that have been written on every path
//! so far. A loop's body is read once: what it writes is then summed over the loop's iterations. So a
//! read that relies on an earlier iteration of its own loop, or on a unit beside its own, is not proved.
//! A second, slower proof is tried on the memories that are left.

mod region;
mod warm_up;

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use self::region::Region;
use super::{Forms, Linear, Netlist, Ranges};
use crate::{
    Access, Block, Buffering, Design, For, MemoryId, Op, OpKind, Storage, Unit, UnitId, Value,
};

/// The oldest is forgotten past this many for one memory in one block, which keeps the analysis linear.
const MOST_REGIONS: usize = 16;

/// The locals whose unwritten elements may be used, or may leave their unit.
pub fn maybe_uninitialised(design: &Design, netlist: &Netlist) -> EntitySet<MemoryId> {
    let mut prover = WriteProver { design, scopes: Vec::new(), unproved: EntitySet::new() };
    let at_end = prover.unit(Design::TOP);
    prover.scopes.push((Design::TOP, at_end));
    for port in &design.results {
        if !prover.is_filled(port.memory) {
            prover.unproved.insert(port.memory);
        }
    }
    warm_up::acquit(design, netlist, &mut prover.unproved);
    prover.unproved
}

type Written = FxHashMap<MemoryId, Vec<Region>>;

struct WriteProver<'a> {
    design: &'a Design,
    /// What each open block has written so far, from the top's body inwards.
    scopes: Vec<(UnitId, Written)>,
    unproved: EntitySet<MemoryId>,
}

/// The unit that is being followed.
struct Frame<'a> {
    id: UnitId,
    unit: &'a Unit,
    /// Many units have only scalars, and need neither.
    facts: OnceCell<(Ranges, Forms)>,
    /// The number of scopes that were open where each value was defined.
    depths: SecondaryMap<Value, usize>,
}

impl WriteProver<'_> {
    fn unit(&mut self, id: UnitId) -> Written {
        let unit = &self.design.units[id];
        let mut frame = Frame { id, unit, facts: OnceCell::new(), depths: SecondaryMap::new() };
        let written = self.block(&unit.body, &mut frame);
        self.outliving(written, &frame)
    }

    /// What the block writes to memories that outlive it.
    fn block(&mut self, block: &Block, frame: &mut Frame<'_>) -> Written {
        self.scopes.push((frame.id, Written::default()));
        let depth = self.scopes.len();
        block.params.iter().for_each(|&param| frame.depths[param] = depth);
        for op in &block.ops {
            op.results.iter().for_each(|&result| frame.depths[result] = depth);
            self.op(op, frame);
        }
        let (_, mut written) = self.scopes.pop().expect("just pushed");
        if !self.scopes.is_empty() {
            block.ops.iter().filter_map(Op::declares).for_each(|it| _ = written.remove(&it));
        }
        written
    }

    fn op(&mut self, op: &Op, frame: &mut Frame<'_>) {
        let written = match &op.kind {
            OpKind::Declare(memory) => {
                return self.scopes.iter_mut().for_each(|scope| _ = scope.1.remove(memory));
            }
            OpKind::If { then, otherwise, .. } => {
                let (mut both, other) = (self.block(then, frame), self.block(otherwise, frame));
                for (memory, regions) in &mut both {
                    regions.retain(|it| other.get(memory).is_some_and(|all| all.contains(it)));
                }
                both
            }
            OpKind::For(it) => {
                let body = self.block(&it.body, frame);
                frame.over_loop(it, body)
            }
            OpKind::While(it) => {
                let before = self.block(&it.before, frame);
                self.block(&it.after, frame);
                before
            }
            // A process reads an element only once the earlier ones that write it have ended.
            OpKind::Run(children)
                if children.iter().all(|&it| self.design.units[it].is_process) =>
            {
                for &child in children {
                    let written = self.unit(child);
                    self.learn(written);
                }
                return;
            }
            OpKind::Run(children) => {
                let all: Vec<Written> = children.iter().map(|&child| self.unit(child)).collect();
                return all.into_iter().for_each(|written| self.learn(written));
            }
            _ => return self.access(op, frame),
        };
        self.learn(self.outliving(written, frame));
    }

    fn access(&mut self, op: &Op, frame: &Frame<'_>) {
        let Some(memory) = op.memory() else { return };
        if self.unproved.contains(memory) || self.is_filled(memory) {
            return;
        }
        let address = |access: &Access| frame.address(access, self.design);
        match &op.kind {
            OpKind::Load(access)
                if address(access).is_some_and(|at| self.has(memory, &at, frame)) => {}
            OpKind::Load(_) | OpKind::Put { .. } => _ = self.unproved.insert(memory),
            OpKind::Store(access, _) => {
                if let Some(address) = address(access) {
                    self.add(memory, Region::element(address));
                }
            }
            _ => self.add(memory, Region::whole(self.design.memories[memory].elements())),
        }
    }

    fn regions(&self, memory: MemoryId) -> impl Iterator<Item = (UnitId, &Region)> {
        self.scopes.iter().flat_map(move |(unit, written)| {
            written.get(&memory).into_iter().flatten().map(|region| (*unit, region))
        })
    }

    fn is_filled(&self, id: MemoryId) -> bool {
        let memory = &self.design.memories[id];
        let whole = Region::whole(memory.elements());
        memory.storage != Storage::Local
            || memory.buffering == Buffering::Double
            || memory.elements() == 0
            || self.regions(id).any(|(_, region)| *region == whole)
    }

    fn has(&self, memory: MemoryId, address: &Linear, frame: &Frame<'_>) -> bool {
        self.regions(memory).any(|(unit, region)| {
            // A value means nothing in another unit.
            (unit == frame.id || region.values().next().is_none())
                && region.covers(address, &frame.facts().0)
        })
    }

    /// Drops the regions that depend on values of a block which has ended.
    fn outliving(&self, mut written: Written, frame: &Frame<'_>) -> Written {
        for regions in written.values_mut() {
            regions.retain(|it| it.values().all(|value| frame.depths[value] <= self.scopes.len()));
        }
        written
    }

    fn learn(&mut self, written: Written) {
        for (memory, regions) in written {
            regions.into_iter().for_each(|region| self.add(memory, region));
        }
    }

    fn add(&mut self, memory: MemoryId, mut new: Region) {
        let (_, written) = self.scopes.last_mut().expect("an operation is in a block");
        let regions = written.entry(memory).or_default();
        while let Some((at, union)) =
            regions.iter().enumerate().rev().find_map(|(at, old)| Some((at, old.union(&new)?)))
        {
            regions.remove(at);
            new = union;
        }
        if regions.len() == MOST_REGIONS {
            regions.remove(0);
        }
        regions.push(new);
    }
}

impl Frame<'_> {
    fn facts(&self) -> &(Ranges, Forms) {
        self.facts.get_or_init(|| {
            let ranges = Ranges::of(self.unit);
            let forms = Forms::of(self.unit, &ranges);
            (ranges, forms)
        })
    }

    fn address(&self, access: &Access, design: &Design) -> Option<Linear> {
        match access.subscripts[..] {
            [] => Some(Linear::default()),
            _ => self.facts().1.address(access, &design.memories[access.memory]),
        }
    }

    /// What a loop writes, given what one iteration does.
    fn over_loop(&self, it: &For, mut body: Written) -> Written {
        if body.is_empty() {
            return body;
        }
        let (ranges, forms) = self.facts();
        let lower = forms.get(it.lower);
        let step = ranges.constant(it.step).filter(|&step| step > 0);
        // Bounds that differ by a constant tell more than their ranges do, unless one can wrap.
        let exact = |bound: Linear| bound.range(ranges).filter(|it| it.bits() <= 64).map(|_| bound);
        let span = exact(forms.get(it.upper)).zip(exact(lower.clone()));
        let span = span.and_then(|(upper, lower)| upper.plus(&lower, -1)?.range(ranges));
        let trips = step.zip(span).map(|(step, span)| (span.min + step - 1).div_euclid(step));
        let trips = trips.max(ranges.min_trips(it).map(|trips| trips as i128));
        let (Some(step), Some(Ok(trips @ 1..))) = (step, trips.map(i64::try_from)) else {
            return Written::default();
        };
        for regions in body.values_mut() {
            let sum =
                |region: Region| region.over_loop(it.body.params[0], &lower, step as i64, trips);
            *regions = regions.drain(..).filter_map(sum).collect();
        }
        body
    }
}
