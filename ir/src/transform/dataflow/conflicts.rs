//! Which processes must wait for which, and the handshakes that make them.
//!
//! A plain array between processes is a ping-pong buffer: its reader starts when its writers have ended.
//! Processes that write different elements do not wait for each other. The elements of a partitioned array
//! count one by one for its readers too. A writer does not wait for an earlier reader that feeds it through
//! FIFOs, as in an update in place. Their tokens must order the accesses, which the check for races tests.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntitySet;

use super::Dataflow;
use super::streams::NewStreams;
use crate::analysis::{Footprints, Netlist, set_of};
use crate::build::Build;
use crate::transform::{Emitter, optimise, passes};
use crate::{Design, MemoryId, Op, OpKind, Origin, Partition, StreamId, Token, Type, UnitId};

pub(super) struct Conflicts {
    pub(super) regions: Vec<Region>,
    /// The processes between whose accesses only tokens keep order.
    pub(super) unordered: Vec<UnitId>,
}

/// The processes that one `Run` starts.
pub(super) struct Region {
    pub(super) processes: Vec<UnitId>,
    /// For each array, the pairs of processes of which the second must wait for the first, by their places.
    pub(super) waits: BTreeMap<MemoryId, Vec<[usize; 2]>>,
}

/// What one process, with the units under it, does to one array.
#[derive(Default)]
struct Use {
    units: Vec<UnitId>,
    writes: bool,
}

impl Conflicts {
    pub(super) fn find(design: &Design, dataflow: &Dataflow) -> Self {
        let netlist = Netlist::of(design);
        let shared = set_of(design.memories.keys().filter(|&memory| {
            netlist.memories[memory].is_shared() && !dataflow.fifos.contains_key(&memory)
        }));
        let footprints = std::cell::LazyCell::new(|| {
            // Subscripts are often kept in variables.
            let mut optimised = design.clone();
            optimise(&mut optimised, passes::ANALYSIS);
            Footprints::of(&optimised, &shared)
        });
        let (mut regions, mut unordered) = (Vec::new(), Vec::new());
        for processes in regions_of(design) {
            let feeders = std::cell::LazyCell::new(|| feeders(&netlist, &processes, dataflow));
            let mut waits = BTreeMap::<MemoryId, Vec<[usize; 2]>>::new();
            for (memory, uses) in uses_by_array(&netlist, &processes, &shared) {
                let is_partitioned =
                    design.memories[memory].partition.iter().any(|it| *it != Partition::None);
                for (&later, b) in &uses {
                    for (&earlier, a) in uses.range(..later).filter(|(_, a)| a.writes || b.writes) {
                        let is_apart = |&ours: &UnitId| {
                            b.units.iter().all(|&theirs| footprints.are_apart(memory, ours, theirs))
                        };
                        if (is_partitioned || a.writes && b.writes) && a.units.iter().all(is_apart)
                        {
                            continue;
                        }
                        if !a.writes
                            && !dataflow.loops.contains(processes[0])
                            && feeders[later].contains(&earlier)
                        {
                            unordered.extend([processes[earlier], processes[later]]);
                        } else {
                            waits.entry(memory).or_default().push([earlier, later]);
                        }
                    }
                }
            }
            regions.push(Region { processes: processes.clone(), waits });
        }
        Self { regions, unordered }
    }
}

impl Region {
    /// Has each process begin by getting a token from those that it waits for, and end by putting one for
    /// those that wait for it. A wait that others imply needs none. Returns the operations that open the streams.
    pub(super) fn add_handshakes(
        &self,
        design: &mut Design,
        streams: &mut NewStreams,
        depth: usize,
    ) -> Vec<Op> {
        let mut awaited = vec![BTreeMap::new(); self.processes.len()];
        for (&memory, pairs) in &self.waits {
            for &[earlier, later] in pairs {
                awaited[later].entry(earlier).or_insert(memory);
            }
        }
        let (mut opens, mut ancestors) = (Vec::new(), Vec::<BTreeSet<usize>>::new());
        for (later, awaited) in awaited.iter().enumerate() {
            let mut ended = BTreeSet::new();
            for (&earlier, &memory) in awaited.iter().rev() {
                if !ended.insert(earlier) {
                    continue;
                }
                ended.extend(&ancestors[earlier]);
                let [from, to] = [earlier, later].map(|place| self.processes[place]);
                let stream = streams.handshake(
                    design,
                    &design.memories[memory].name.clone(),
                    [from, to],
                    depth,
                );
                let put = handshake_ops(design, from, |emitter| put_token(emitter, stream));
                design.units[from].body.ops.extend(put);
                let get = handshake_ops(design, to, |emitter| get_token(emitter, stream));
                design.units[to].body.ops.splice(..0, get);
                opens.push(Op::new(
                    OpKind::Open(stream),
                    [],
                    Origin::generated(design.units[to].position),
                ));
            }
            ancestors.push(ended);
        }
        opens
    }
}

/// The processes of each region.
pub(super) fn regions_of(design: &Design) -> Vec<Vec<UnitId>> {
    let region = |op: &Op| match &op.kind {
        OpKind::Run(children) if children.iter().any(|&it| design.units[it].is_process) => {
            Some(children.clone())
        }
        _ => None,
    };
    design.all_ops().filter_map(region).collect()
}

pub(super) fn put_token(emitter: &mut Emitter<'_>, stream: StreamId) {
    let token = Token::Value(emitter.constant(0, Type::BOOL));
    emitter.effect(OpKind::Put { stream, token, blocking: true });
}

pub(super) fn get_token(emitter: &mut Emitter<'_>, stream: StreamId) {
    emitter.value(OpKind::Get { stream, into: None, blocking: true }, Type::BOOL);
}

fn handshake_ops(
    design: &mut Design,
    unit: UnitId,
    emit: impl FnOnce(&mut Emitter<'_>),
) -> Vec<Op> {
    let origin = Origin::generated(design.units[unit].position);
    let mut emitter = Emitter::new(&mut design.units[unit]);
    emitter.origin = origin;
    emit(&mut emitter);
    emitter.ops
}

/// For each process, the places of the earlier ones from which FIFOs lead to it.
fn feeders(netlist: &Netlist, processes: &[UnitId], dataflow: &Dataflow) -> Vec<BTreeSet<usize>> {
    let fifos = uses_by_array(netlist, processes, &set_of(dataflow.fifos.keys().copied()));
    let mut feeders = Vec::<BTreeSet<usize>>::new();
    for place in 0..processes.len() {
        let mut found = BTreeSet::new();
        for uses in fifos.values().filter(|uses| uses.contains_key(&place)) {
            for (&writer, _) in uses.range(..place).rev().filter(|(_, it)| it.writes) {
                if found.insert(writer) {
                    found.extend(&feeders[writer]);
                }
            }
        }
        feeders.push(found);
    }
    feeders
}

/// For each of the `shared` arrays, the use of each process that has one, by its place.
fn uses_by_array(
    netlist: &Netlist,
    processes: &[UnitId],
    shared: &EntitySet<MemoryId>,
) -> BTreeMap<MemoryId, BTreeMap<usize, Use>> {
    let mut uses = BTreeMap::<MemoryId, BTreeMap<usize, Use>>::new();
    for (place, &process) in processes.iter().enumerate() {
        for unit in netlist.family(process) {
            for &memory in netlist.units[unit].memories.iter().filter(|&&it| shared.contains(it)) {
                let entry = uses.entry(memory).or_default().entry(place).or_default();
                entry.units.push(unit);
                entry.writes |= netlist.memories[memory].writers.binary_search(&unit).is_ok();
            }
        }
    }
    uses
}
