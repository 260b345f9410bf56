//! From text to a design and back.

mod files;
mod limits;
mod robustness;
mod round_trip;
mod structure;
#[path = "../../../tests/support/mod.rs"]
mod support;
mod verifier;

use allo_sim_ir::{Diagnostic, Failure};
use allo_sim_mlir::{Lowered, parse};

use support::{files_under, lower as design, repository};

fn lower(text: &str) -> Result<Lowered, Failure> {
    parse(text)?.lower(None, &[])
}

/// The reason why `result` is an input that cannot be understood.
fn invalid<T: std::fmt::Debug>(result: Result<T, Failure>) -> Diagnostic {
    match result {
        Err(Failure::Invalid(error)) => *error,
        other => panic!("expected invalid input, but found {other:?}"),
    }
}

/// The valid designs that the workspace's own tests and examples have.
fn samples() -> Vec<String> {
    let mut samples = Vec::new();
    for folder in ["tests/filetests/run", "tests/corpus", "examples"] {
        for file in files_under(&repository().join(folder)) {
            if file.extension().is_some_and(|extension| extension == "mlir") {
                let text = std::fs::read_to_string(file).unwrap();
                samples.extend(text.split("// -----").map(String::from));
            }
        }
    }
    samples.retain(|text| !matches!(lower(text), Err(Failure::Refused(_))));
    samples
}
