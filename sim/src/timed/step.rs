//! The compiled code of one class.

use std::sync::Arc;

use allo_sim_ir::Failure;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::TargetIsa;

use crate::fast::codegen::Recipes;
use crate::fast::machine_code::{MachineCode, host};
use crate::words::Words;

/// It takes the ends of a list of frames, the time, and the log.
type Entry = unsafe extern "C" fn(first: *const usize, end: *const usize, now: u64, log: usize);

pub(super) struct Step {
    entry: Entry,
    _code: Arc<MachineCode>,
}

impl Step {
    /// `generate` gives each function the signature of [`Entry`].
    pub(super) fn compile(
        count: usize,
        workers: usize,
        mut generate: impl FnMut(usize, &dyn TargetIsa, &mut Recipes) -> Function,
    ) -> Result<Vec<Self>, Failure> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let (isa, mut recipes) = (host()?, Recipes::default());
        let functions = (0..count).map(|index| generate(index, &*isa, &mut recipes)).collect();
        let code = Arc::new(MachineCode::new(&isa, functions, recipes, workers)?);
        let step = |index: usize| Self {
            // SAFETY: the function has that signature, in the C convention.
            entry: unsafe { std::mem::transmute::<*const u8, Entry>(code.address(index)) },
            _code: Arc::clone(&code),
        };
        Ok((0..count).map(step).collect())
    }

    /// Takes each of `frames` through the cycle `now`. Only [`State`](super::state::State) calls this.
    #[inline]
    pub(super) fn run(&self, frames: &[usize], now: u64, log: &Words) {
        let frames = frames.as_ptr_range();
        // SAFETY: the state gives the addresses of its own frames of this class, in which it has put
        // those of its FIFOs and banks. Addresses within a bank are too narrow to leave it, cursors go
        // round their rings, and the log has room for every note of a cycle. All of that is atomic
        // words to Rust, and no other thread has them.
        unsafe { (self.entry)(frames.start, frames.end, now, log.address()) }
    }
}
