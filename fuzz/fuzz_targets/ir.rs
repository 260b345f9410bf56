//! Any bytes are either refused or lowered, and what is lowered prints as text that lowers again.
//!
//! ```sh
//! mkdir -p fuzz/corpus/ir
//! for file in tests/filetests/run/*.mlir; do
//!     csplit -sz -f "fuzz/corpus/ir/$(basename "$file")" "$file" '/^\/\/ -----/' '{*}'
//! done
//! cargo +nightly fuzz run -s none -a ir -- -max_len=4096 -max_total_time=600
//! ```
#![no_main]

use allo_sim_ir::{Code, Failure};
use allo_sim_mlir::{Lowered, parse, print};


fn lower(bytes: &[u8]) -> Result<Lowered, Failure> {
    parse(&String::from_utf8_lossy(bytes))?.lower(None, &[])
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match lower(bytes) {
        Err(Failure::Internal(bug)) => panic!("{bug}"),
        // Printing a huge constant is slow, and shows nothing that a small one does not.
        Ok(Lowered { design, .. })
            if design.memories.values().all(|it| it.elements() < 1 << 16) =>
        {
            match lower(print(&design).as_bytes()) {
                // Lowering doubles some widths, and adds loops.
                Err(Failure::Invalid(error)) if error.code == Code::Limit => {}
                again => drop(again.expect("printed text lowers")),
            }
        }
        _ => {}
    }
});
