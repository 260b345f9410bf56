//! Makes the design's [`Transfer`]s: a local buffer for each array, and the loops that fill and empty them.
//!
//! One loop makes all the loads of a unit, and one all its stores. The loop counts cycles, and each copy
//! is at work in a window of them. The buffer keeps the array's number, and the port gets a new one.
//!
//! In a dataflow top, a process waits only for its own arrays. The Verilog has a plain memory port
//! in place of the bus.

use std::collections::BTreeMap;

use allo_sim_ir::analysis::Netlist;
use allo_sim_ir::build::Build;
use allo_sim_ir::transform::Emitter;
use allo_sim_ir::{
    Access, Block, Design, For, IntOp, IntPredicate, LoopInfo, Memory, MemoryId, Op, OpKind,
    Origin, Storage, Transfer, Type, UnitId, Value,
};

/// The cycles by which a loop of copies outlasts its count.
const LOOP_OVERHEAD: u32 = 1;

const LOADS: &str = "load_buf";
const STORES: &str = "store_res";

struct Wrapper {
    transfer: Transfer,
    /// An array with no buffer is copied onto itself, which takes the same time.
    from: MemoryId,
    to: MemoryId,
    ty: Type,
    words: usize,
}

pub(super) fn add(design: &mut Design) {
    let transfers = std::mem::take(&mut design.transfers);
    if transfers.is_empty() {
        return;
    }
    let netlist = Netlist::of(design);
    let arrays: Vec<MemoryId> = design.ports().map(|port| port.memory).collect();
    let mut loops = BTreeMap::<(UnitId, bool), Vec<Wrapper>>::new();
    let mut declared = Vec::new();
    for own in transfers.chunk_by(|a, b| a.port == b.port) {
        let (index, array) = (own[0].port, arrays[own[0].port]);
        let mut port = array;
        if can_buffer(design, &netlist, array, own) {
            port = separate_port(design, index, array);
            declared.push(if index < design.arguments.len() { array } else { port });
        }
        for &transfer in own {
            let (from, to) = if transfer.is_store { (array, port) } else { (port, array) };
            let (ty, words) = (design.memories[array].ty, design.memories[array].elements());
            let unit = host(design, &netlist.memories[array].users, transfer.is_store);
            let wrappers = loops.entry((unit, transfer.is_store)).or_default();
            wrappers.push(Wrapper { transfer, from, to, ty, words });
        }
    }
    for ((unit, is_store), wrappers) in loops {
        let mut out = Emitter::new(&mut design.units[unit]);
        out.origin = Origin::generated(out.unit.position);
        copy_loop(&mut out, if is_store { STORES } else { LOADS }, &wrappers);
        let at = if is_store { out.unit.body.ops.len() } else { 0 };
        out.unit.body.ops.splice(at..at, out.ops);
    }
    let declare = |&memory| Op::new(OpKind::Declare(memory), [], design.memories[memory].origin);
    design.units[Design::TOP].body.ops.splice(..0, declared.iter().map(declare));
}

/// True for a loop that [`add`] has made.
pub(crate) fn is_wrapper(op: &Op) -> bool {
    let name = op.loop_info().and_then(|info| info.name.as_deref());
    op.origin.generated && matches!(name, Some(LOADS | STORES))
}

/// True if `transfers` bring in and take out all that the caller could miss. An argument that is only
/// written stays in place, so the elements that the call does not write keep their values.
fn can_buffer(design: &Design, netlist: &Netlist, array: MemoryId, transfers: &[Transfer]) -> bool {
    let has = |is_store| transfers.iter().any(|transfer| transfer.is_store == is_store);
    let is_whole = design.memories[array].storage == Storage::Local
        || has(false) && (has(true) || netlist.memories[array].writers.is_empty());
    is_whole && design.ports().filter(|port| port.memory == array).count() == 1
}

/// Makes `array` local, and gives the port at `index` an array of its own, with one bank.
fn separate_port(design: &mut Design, index: usize, array: MemoryId) -> MemoryId {
    let outside = Memory { partition: Vec::new(), ram: None, ..design.memories[array].clone() };
    let outside = design.memories.push(outside);
    design.memories[array].storage = Storage::Local;
    let mut ports = design.arguments.iter_mut().chain(&mut design.results);
    ports.nth(index).expect("a transfer names a port").memory = outside;
    outside
}

/// The unit that makes a transfer. In a dataflow top a wrapper is a process, which only the array's user
/// waits for, or which waits only for that user. So that unit makes the transfer itself, if there is just one.
fn host(design: &Design, users: &[UnitId], is_store: bool) -> UnitId {
    let top = &design.units[Design::TOP].body.ops;
    let mut lasting =
        top.iter().filter(|op| matches!(op.kind, OpKind::Run(_)) || !op.blocks().is_empty());
    let outermost = if is_store { lasting.next_back() } else { lasting.next() };
    let Some(OpKind::Run(processes)) = outermost.map(|op| &op.kind) else { return Design::TOP };
    let holds_all = |&process: &UnitId| users.iter().all(|&user| design.encloses(process, user));
    processes.iter().copied().find(holds_all).unwrap_or(Design::TOP)
}

fn copy_loop(out: &mut Emitter, name: &str, wrappers: &[Wrapper]) {
    let cycle = out.unit.new_value(Type::INDEX);
    let mut queues = BTreeMap::<usize, usize>::new();
    for wrapper in wrappers {
        let Transfer { is_store, latency, queue, .. } = wrapper.transfer;
        let (free, latency) =
            (queues.entry(queue).or_default(), latency.saturating_sub(LOOP_OVERHEAD));
        // A load waits for its first word, and a store for the answer to its last.
        let start = *free + if is_store { 0 } else { latency as usize };
        *free += wrapper.words + latency as usize;
        copy_word(out, wrapper, cycle, start);
    }
    let body = Block { params: vec![cycle], ops: std::mem::take(&mut out.ops), yields: Vec::new() };
    let cycles = queues.into_values().max().unwrap_or(0);
    let [lower, upper, step] = [0, cycles as i128, 1].map(|it| out.constant(it, Type::INDEX));
    let info = LoopInfo { name: Some(name.into()), pipeline_ii: Some(1), ..LoopInfo::default() };
    let counted = For { lower, upper, step, initial: Vec::new(), body, affine: true, info };
    out.effect(OpKind::For(Box::new(counted)));
}

/// Emits the copy of the word whose turn is `cycle`, where the first word's is `start`.
fn copy_word(out: &mut Emitter, wrapper: &Wrapper, cycle: Value, start: usize) {
    let address = out.with(IntOp::Sub, cycle, start as i128);
    let is_inside = out.compare_with(IntPredicate::Ult, address, wrapper.words as i128);
    let access =
        |memory| Access { memory, subscripts: [address].into_iter().collect(), affine: true };
    out.only_if(is_inside, |out| {
        let word = out.value(OpKind::Load(access(wrapper.from)), wrapper.ty);
        out.effect(OpKind::Store(access(wrapper.to), word));
    });
}
