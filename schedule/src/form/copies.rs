//! Which arrays Vitis copies to gain read ports. Every copy takes each write, so one port is left for those.
//!
//! Only a local array is copied, and only if no pipeline stores to it twice. An array that passes
//! between processes is neither copied nor partitioned unasked.

use std::collections::{BTreeMap, BTreeSet};

use allo_sim_ir::analysis::{Netlist, set_of};
use allo_sim_ir::{Design, MemoryId, Op};

use crate::prepare::is_wrapper;
use crate::segments::is_pipelined;

/// Each array of one unit that some pipeline reads too often for two ports, and that none writes twice.
pub(super) fn wanted(design: &Design) -> Vec<MemoryId> {
    let (mut crowded, mut rewritten) = (BTreeSet::new(), BTreeSet::new());
    for op in design.all_ops().filter(|op| is_pipelined(op)) {
        let ii = op.loop_info().and_then(|info| info.pipeline_ii).unwrap_or(1) as usize;
        let (mut accesses, mut written) = (BTreeMap::<_, usize>::new(), BTreeSet::new());
        for inner in op.inner_ops() {
            rewritten.extend(inner.writes().filter(|&memory| !written.insert(memory)));
            if let Some(memory) = inner.memory() {
                *accesses.entry(memory).or_default() += 1;
            }
        }
        crowded.extend(accesses.into_iter().filter(|&(_, count)| count > 2 * ii).map(|it| it.0));
    }
    // A wrapper of a dataflow top hands its array over in a ping-pong buffer, which has two ports.
    let processes = design.units.values().filter(|unit| unit.parent.is_some());
    let wrappers = processes.flat_map(|unit| &unit.body.ops).filter(|op| is_wrapper(op));
    let handed_over = set_of(wrappers.flat_map(Op::inner_ops).filter_map(Op::memory));
    let netlist = Netlist::of(design);
    let is_own = |memory: &MemoryId| {
        let uses = &netlist.memories[*memory];
        !design.may_meet(&uses.writers, &uses.users) && !handed_over.contains(*memory)
    };
    crowded.difference(&rewritten).copied().filter(is_own).collect()
}
