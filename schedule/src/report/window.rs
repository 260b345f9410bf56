//! How far back a false dependence claim can make a read stale.
//!
//! A read sees a write made `d` iterations earlier if `write < read + d * II`, in cycles with no
//! stalls. The two are kept as close together as the II allows. A loop that is not pipelined has
//! the window 0, and each inlined copy or piece of a loop has its own. In a partly unrolled loop,
//! copies that start together keep their order, the iterations left over have the same timing, and
//! the margin is one iteration of the unrolled loop.

use std::collections::BTreeMap;

use allo_sim_ir::MemoryId;

use super::LoopReport;

impl LoopReport {
    /// The greatest distance, in iterations as written, at which a read of the claimed `memory` misses
    /// a write. The window is 0 if the loop is not pipelined.
    pub fn claim_window(&self, memory: MemoryId) -> u64 {
        let Some(pipelining) = &self.pipelining else { return 0 };
        // A new group of `copies` iterations starts every `ii` cycles.
        let (ii, copies) = (u64::from(pipelining.ii), u64::from(self.unrolled));
        let mut by_line = BTreeMap::<_, Vec<u64>>::new();
        for access in pipelining.claimed.iter().filter(|access| access.memory == memory) {
            by_line.entry((access.write, access.position)).or_default().push(access.offset.into());
        }
        // The accesses of one line are in the order of its copies. Where one stands for several copies,
        // a write is taken to be the first's, and a read the last's.
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for ((is_write, _), offsets) in by_line {
            let count = offsets.len() as u64;
            for (k, offset) in (0..).zip(offsets) {
                if is_write {
                    writes.push((k * copies / count, offset));
                } else {
                    reads.push((((k + 1) * copies - 1) / count, offset));
                }
            }
        }
        let pairs = writes.iter().flat_map(|write| reads.iter().map(move |read| (write, read)));
        let stale = pairs.filter_map(|(&(writer, written), &(reader, read))| {
            let groups = written.saturating_sub(read) / ii;
            (groups > 0).then(|| groups * copies + reader - writer)
        });
        stale.max().unwrap_or(0)
    }
}
