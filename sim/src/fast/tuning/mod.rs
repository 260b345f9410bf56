//! Two optimisations that Cranelift does not make, for units that use streams.
//!
//! The code after a stream operation is a join, since the unit may also resume there. It takes its values
//! from the frame, and after a probe it tests an answer that each way in already knew. Both can be undone
//! on the finished function.

mod forwarding;
mod threading;
mod variable;

use cranelift_codegen::ir::Function;

/// Each pass takes time in proportion to the square of this.
const MOST_INSTRUCTIONS: usize = 6000;

pub(super) fn tune(function: &mut Function) {
    if function.dfg.num_insts() <= MOST_INSTRUCTIONS {
        function.dfg.resolve_all_aliases();
        threading::run(function);
        forwarding::run(function);
    }
}
