//! Lets the iterations of a `dataflow` loop overlap, by giving each process the loop for itself.
//!
//! Each array between the processes gets two copies, which the iterations use in turn. Besides the
//! handshakes that order one iteration, its last users hand each copy back to its first users.
//!
//! The iterations stay in turn if the bounds are not constants, the loop carries a value, an
//! array's declaration needs a process's result, the processes share a written array that outlives
//! an iteration, or an iteration is not proved to write all that it reads.

mod process;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use self::process::ProcessLoop;
use super::Dataflow;
use super::conflicts::{Conflicts, Region};
use super::streams::NewStreams;
use crate::analysis::{Netlist, Ranges, maybe_uninitialised};
use crate::transform::Emitter;
use crate::{
    Buffering, Code, Design, Diagnostic, LoopInfo, MemoryId, Op, OpKind, Origin, Partition, UnitId,
    Value, quote,
};

/// The copies of each array, and so the most iterations by which a process may be ahead of another.
const COPIES: usize = 2;

/// A `dataflow` loop whose iterations may overlap.
struct Loop {
    parent: UnitId,
    /// The process that takes over the marks among the wiring.
    first_process: UnitId,
    origin: Origin,
    info: LoopInfo,
    count: Value,
    lower: i128,
    step: i128,
    trips: i128,
    /// The declarations of its body, and the stores that pass scalars to its processes.
    wiring: Vec<Op>,
    /// The arrays of its body that several processes use.
    doubled: BTreeSet<MemoryId>,
    /// The process that alone uses each other memory of its body.
    owners: FxHashMap<MemoryId, UnitId>,
}

/// Returns the first process of each loop that now overlaps. Any other `dataflow` loop gets a note.
pub(super) fn overlap_loops(
    design: &mut Design,
    dataflow: &Dataflow,
    conflicts: &Conflicts,
    streams: &mut NewStreams,
    notes: &mut Vec<Diagnostic>,
) -> EntitySet<UnitId> {
    let mut overlapped = EntitySet::new();
    if dataflow.loops.is_empty() {
        return overlapped;
    }
    let unproved = maybe_uninitialised(design, &Netlist::of(design));
    for region in
        conflicts.regions.iter().rev().filter(|it| dataflow.loops.contains(it.processes[0]))
    {
        let netlist = Netlist::of(design);
        match Loop::find(design, &netlist, dataflow, region, &unproved) {
            Ok(Some(found)) => {
                found.distribute(design, &netlist, region, streams);
                overlapped.insert(region.processes[0]);
            }
            Ok(None) => {}
            Err(note) => notes.push(*note),
        }
    }
    overlapped
}

impl Loop {
    /// The loop around `region`, unless overlapping would gain nothing. The error says why it cannot be done.
    fn find(
        design: &Design,
        netlist: &Netlist,
        dataflow: &Dataflow,
        region: &Region,
        unproved: &EntitySet<MemoryId>,
    ) -> Result<Option<Self>, Box<Diagnostic>> {
        let parent = design.units[region.processes[0]].parent.expect("a process has a parent");
        let found = design.units[parent].body.all_ops().find(|op| is_loop_of(op, region));
        let found = found.and_then(|op| Some((op.origin, op.as_for()?)));
        let (origin, it) = found.expect("lowering made the loop");
        let in_turn = |why: String, repair: &str| {
            let message =
                format!("the iterations of this `dataflow` loop run in turn, since {why}");
            Box::new(Diagnostic::note(Code::IterationsInTurn, message, repair).at(origin.position))
        };
        let ranges = Ranges::of(&design.units[parent]);
        let (Some(lower), Some(step), Some(trips)) =
            (ranges.constant(it.lower), ranges.constant(it.step), ranges.trips(it))
        else {
            return Err(in_turn(
                "its bounds are not constants".into(),
                "the values are the same; only cycles are overstated",
            ));
        };
        if trips < 2 || region.processes.len() < 2 {
            return Ok(None);
        }
        let (wiring, rest) = it.body.ops.split_at(
            it.body.ops.iter().position(|op| matches!(op.kind, OpKind::Run(_))).unwrap_or(0),
        );
        let is_wiring = |op: &Op| {
            matches!(
                op.kind,
                OpKind::Expr(_) | OpKind::Declare(_) | OpKind::Open(_) | OpKind::Store(..)
            ) || op.mark().is_some()
        };
        // The parent loads what each process returns, whether or not it uses that.
        let is_idle = |op: &Op| matches!(op.kind, OpKind::Expr(_) | OpKind::Load(_));
        if !(it.initial.is_empty() && rest[1..].iter().all(is_idle) && wiring.iter().all(is_wiring))
        {
            return Err(in_turn(
                "it carries a value, or does work outside its processes".into(),
                "leave only calls and loops in its body",
            ));
        }
        let declared: BTreeSet<MemoryId> = wiring.iter().filter_map(Op::declares).collect();
        for memory in region.waits.keys() {
            let name = quote(&design.memories[*memory].name);
            if !declared.contains(memory) {
                let why = format!("its processes share {name}, which outlives an iteration");
                return Err(in_turn(
                    why,
                    "let one process alone write it, or pass the data in an array that only the loop uses",
                ));
            }
            if unproved.contains(*memory) {
                let why = format!("it is not proved that each writes all that it reads of {name}");
                return Err(in_turn(why, "write the whole array in every iteration"));
            }
        }
        let (mut doubled, mut owners) = (BTreeSet::new(), FxHashMap::default());
        for &memory in declared.iter().filter(|memory| !dataflow.fifos.contains_key(memory)) {
            let process_of = |&user: &UnitId| {
                design.lineage(user).find(|&it| design.units[it].parent == Some(parent))
            };
            let users: BTreeSet<UnitId> =
                netlist.memories[memory].users.iter().filter_map(process_of).collect();
            let is_moved_whole = netlist.memories[memory]
                .users
                .iter()
                .flat_map(|&user| design.units[user].body.all_ops())
                .any(|op| op.stream().is_some() && op.memory() == Some(memory));
            match users.first() {
                Some(&owner) if users.len() == 1 => drop(owners.insert(memory, owner)),
                Some(_) if is_moved_whole || unproved.contains(memory) => {
                    let why =
                        format!("{} cannot have two copies", quote(&design.memories[memory].name));
                    return Err(in_turn(
                        why,
                        "write all of it, element by element, in every iteration",
                    ));
                }
                Some(_) => drop(doubled.insert(memory)),
                None => {}
            }
        }
        let (info, count, wiring) = (it.info.clone(), it.body.params[0], wiring.to_vec());
        Ok(Some(Self {
            parent,
            first_process: region.processes[0],
            origin,
            info,
            count,
            lower,
            step,
            trips: trips as i128,
            wiring,
            doubled,
            owners,
        }))
    }

    fn distribute(
        &self,
        design: &mut Design,
        netlist: &Netlist,
        region: &Region,
        streams: &mut NewStreams,
    ) {
        let is_own =
            |op: &Op| op.declares().or(op.writes()).is_some_and(|it| self.owners.contains_key(&it));
        let stays =
            |op: &&Op| matches!(op.kind, OpKind::Declare(_) | OpKind::Open(_)) && !is_own(op);
        let mut before: Vec<Op> = self.wiring.iter().filter(stays).cloned().collect();
        before.extend(region.add_handshakes(design, streams, COPIES));
        let mut returns = BTreeMap::new();
        for (memory, pairs) in &region.waits {
            for ends in last_and_first_users(pairs) {
                returns.entry(ends.map(|place| region.processes[place])).or_insert(*memory);
            }
        }
        let mut credits = Vec::new();
        for (ends, memory) in returns {
            let stream =
                streams.handshake(design, &design.memories[memory].name.clone(), ends, COPIES);
            before.push(Op::new(OpKind::Open(stream), [], self.origin));
            credits.push((ends, stream));
        }
        let mut definitions = FxHashMap::default();
        design.units[self.parent].body.walk(&mut |op| {
            if let OpKind::Expr(expr) = &op.kind {
                definitions.insert(op.results[0], expr.clone());
            }
        });
        for &process in &region.processes {
            let mut builder = ProcessLoop {
                design,
                of: self,
                process,
                definitions: &definitions,
                before: &mut before,
                ops: Vec::new(),
                values: FxHashMap::default(),
            };
            builder.build(netlist, &credits);
        }
        for &memory in &self.doubled {
            let array = &mut design.memories[memory];
            array.partition.resize(array.shape.len(), Partition::None);
            array.partition.push(Partition::None);
            array.shape.push(COPIES);
            array.buffering = Buffering::Double;
            // A register stays a register, and each copy of a RAM of a named kind has the ports of that kind.
            if array.partition[..array.shape.len() - 1].iter().all(|it| *it == Partition::Complete)
            {
                array.partition.fill(Partition::Complete);
            } else if array.ram.is_some_and(|ram| ram.kind.is_some()) {
                array.partition[array.shape.len() - 1] = Partition::Complete;
            } else if array.partition.iter().all(|it| *it == Partition::None) {
                array.partition.clear();
            }
        }
        before.push(Op::new(OpKind::Run(region.processes.clone()), [], self.origin));
        // Once the loop is gone, a loop around it starts the processes, and must stay.
        let mut replacement = Some(before);
        Emitter::rewrite(&mut design.units[self.parent], |op, out| {
            match replacement.take_if(|_| is_loop_of(&op, region)) {
                Some(ops) => out.ops.extend(ops),
                None => out.ops.push(op),
            }
        });
    }
}

fn is_loop_of(op: &Op, region: &Region) -> bool {
    let starts_region =
        |inner: &Op| matches!(&inner.kind, OpKind::Run(units) if *units == region.processes);
    op.as_for().is_some_and(|it| it.body.ops.iter().any(starts_region))
}

/// Each last user of an array with each first user that it waits for, directly or not. `waits` are sorted
/// by the later process.
fn last_and_first_users(waits: &[[usize; 2]]) -> Vec<[usize; 2]> {
    let mut firsts = BTreeMap::<usize, BTreeSet<usize>>::new();
    for &[earlier, later] in waits {
        let inherited = firsts.get(&earlier).cloned().unwrap_or_else(|| [earlier].into());
        firsts.entry(later).or_default().extend(inherited);
    }
    for [earlier, _] in waits {
        firsts.remove(earlier);
    }
    firsts
        .into_iter()
        .flat_map(|(last, firsts)| firsts.into_iter().map(move |first| [last, first]))
        .collect()
}
