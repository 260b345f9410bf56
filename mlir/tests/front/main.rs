//! From text to a design and back.

mod diagnostics;
mod files;
mod limits;
mod robustness;
mod round_trip;
mod structure;
mod verifier;

use std::path::{Path, PathBuf};

use allo_sim_ir::{Design, Diagnostic, Failure};
use allo_sim_mlir::{Lowered, parse};

fn lower(text: &str) -> Result<Lowered, Failure> {
    parse(text)?.lower(None, &[])
}

fn design(text: &str) -> Design {
    lower(text).unwrap_or_else(|failure| panic!("{failure:?} in\n{text}")).design
}

/// The reason why `result` is an input that cannot be understood.
fn invalid<T: std::fmt::Debug>(result: Result<T, Failure>) -> Diagnostic {
    match result {
        Err(Failure::Invalid(error)) => *error,
        other => panic!("expected invalid input, but found {other:?}"),
    }
}

/// The designs in a file, which `// -----` separates.
fn designs_in(path: &Path) -> Vec<String> {
    std::fs::read_to_string(path).unwrap().split("// -----").map(String::from).collect()
}

/// Every design under `folder`, at any depth.
fn designs_under(folder: &Path) -> Vec<String> {
    let mut paths: Vec<PathBuf> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let of = |path: &PathBuf| match path.extension() {
        _ if path.is_dir() => designs_under(path),
        Some(extension) if extension == "mlir" => designs_in(path),
        _ => Vec::new(),
    };
    paths.iter().flat_map(of).collect()
}

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The valid designs that the workspace's own tests and examples have.
fn samples() -> Vec<String> {
    ["sim/tests/language", "tests/corpus", "examples"]
        .into_iter()
        .flat_map(|it| designs_under(&in_workspace(it)))
        .filter(|text| !matches!(lower(text), Err(Failure::Refused(_))))
        .collect()
}
