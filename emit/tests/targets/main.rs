//! What each target promises of its text. Whole outputs are held to golden files in `tests/filetests`,
//! and are run in `tests/rtl` and `tests/command`.

mod calyx;
mod dot;
mod hls;
mod pragmas;
#[path = "../../../tests/support/mod.rs"]
mod support;
mod verilog;

use allo_sim_ir::{Code, Design, Failure};
use allo_sim_schedule::{Library, Scheduled, schedule};

/// The design in a folder of the repository.
fn example(folder: &str) -> Design {
    let path = support::repository().join(folder).join("design.mlir");
    support::lower(&std::fs::read_to_string(path).unwrap())
}

fn scheduled(design: &Design) -> Scheduled {
    schedule(design, &Library::default()).unwrap()
}

/// The code and message of a refusal, which must have a position and a repair.
fn refusal<T>(result: Result<T, Failure>) -> (Code, String) {
    let Err(Failure::Refused(errors)) = result else { panic!("the design is not refused") };
    assert!(errors[0].position.is_some() && !errors[0].repair.is_empty(), "{errors:?}");
    (errors[0].code, errors[0].message.clone())
}
