//! Two optimisations that Cranelift does not make, for units that use streams.
//!
//! The code after a stream operation is a join, since the unit may also resume there. It takes its values
//! from the frame, and after a probe it tests an answer that each way in already knew. Both can be undone
//! on the finished function.

mod forwarding;
mod threading;
mod variable;

use cranelift_codegen::ir::Function;

/// The largest function that is tuned. Forwarding takes time in proportion to the square of this.
const MOST_INSTRUCTIONS: usize = 6000;

/// How often each applied.
#[derive(Clone, Copy, Default)]
pub(super) struct Tuning {
    pub(super) threaded_jumps: usize,
    pub(super) forwarded_words: usize,
}

pub(super) fn tune(function: &mut Function) -> Tuning {
    if function.dfg.num_insts() > MOST_INSTRUCTIONS {
        return Tuning::default();
    }
    function.dfg.resolve_all_aliases();
    Tuning { threaded_jumps: threading::run(function), forwarded_words: forwarding::run(function) }
}
