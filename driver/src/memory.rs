//! Whether a call's arrays can be allocated. Once it is under way, a failure to do so aborts.

use allo_sim_ir::{Design, Failure};
use allo_sim_testbench::{Slot, Tensor};

/// Smaller arrays are not worth the system calls.
const LEAST_BYTES: usize = 1 << 20;

/// Asks for what the call is sure to need, and gives that back untouched. That is two more copies of
/// each array: the outcome's, and the engine's or the caller's. An argument that is `None` in `given`
/// has yet to be made, which is a third.
pub(crate) fn check(
    design: &Design,
    slots: &[Slot],
    given: &[Option<Tensor>],
) -> Result<(), Failure> {
    let mut held = Vec::new();
    for (index, port) in design.ports().enumerate() {
        let memory = &design.memories[port.memory];
        let bytes = memory.elements() * memory.ty.bytes();
        let copies = 2 + usize::from(matches!(given.get(index), Some(None)));
        for _ in (0..copies).filter(|_| bytes >= LEAST_BYTES) {
            let mut copy = Vec::<u8>::new();
            copy.try_reserve_exact(bytes).map_err(|_| {
                let (slot, size) = (&slots[index], bytes >> 20);
                Failure::Internal(format!(
                    "there is too little memory for {slot}: it has {size} MiB, and a call needs \
                     several copies of each array"
                ))
            })?;
            held.push(std::hint::black_box(copy));
        }
    }
    Ok(())
}
