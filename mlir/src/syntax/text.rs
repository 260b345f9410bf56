//! Text that is too large, or is not IR at all.

use allo_sim_ir::{Code, Diagnostic, Failure, Position, limits};

use super::{Parser, Result};
use crate::REPRINT;

pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes <= limits::FILE_BYTES {
        return Ok(());
    }
    let limit = format!("{} MiB", limits::FILE_BYTES >> 20);
    Err(limits::exceeded("the size of the file", limit, "pass large tables as arguments", None))
}

/// Replaces a syntax error by its cause, where that is text which was never meant as IR.
pub(super) fn explain(text: &str, failure: Failure) -> Failure {
    let Failure::Invalid(error) = &failure else { return failure };
    let Some(Position { line, .. }) = error.position.filter(|_| error.code != Code::Limit) else {
        return failure;
    };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (before, after) = lines.split_at((line as usize - 1).min(lines.len()));
    let Some(culprit) = after.first().filter(|line| !starts_ir(line)) else { return failure };
    let nothing_before = !before.iter().any(|line| starts_ir(line));
    let ir_follows = after.iter().any(|line| starts_ir(line));
    let whole_before =
        || Parser::new(&text[..before.iter().map(|line| line.len()).sum()]).module().is_ok();
    let is_operation = culprit.trim_start().starts_with(['%', '}']);
    let (code, message) = if nothing_before && lines.iter().any(|line| is_python(line)) {
        (Code::PythonSource, "this is a Python program, not the IR that Allo prints for it")
    } else if nothing_before && ir_follows && !is_operation {
        (Code::TextAroundModule, "there are lines of other output before the module")
    } else if nothing_before && !ir_follows {
        (Code::NotIr, "this is not IR: it has no `module` or `func.func`")
    } else if !is_operation && whole_before() {
        (Code::TextAroundModule, "there are lines of other output after the module")
    } else {
        return failure;
    };
    let repair = match code {
        Code::TextAroundModule => format!("delete them, or {REPRINT}"),
        // A file of arrays that lacks its flag is taken for one more design.
        Code::NotIr if is_arrays(culprit) => {
            format!("give a call's arrays with --input; or for a design, {REPRINT}")
        }
        _ => format!(
            "call `allo_sim.save(kernel, \"design.mlir\")` in Python; or make `s = allo.customize(kernel)` \
             or `s = df.customize(region)`, then {REPRINT}"
        ),
    };
    Diagnostic::error(code, message, repair).at(Position { line, column: 1 }).invalid()
}

fn starts_ir(line: &str) -> bool {
    let line = line.trim_start();
    let is_alias = line.strip_prefix(['#', '!']).and_then(|rest| rest.split_once('=')).is_some_and(
        |(name, _)| {
            !name.is_empty()
                && name.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
        },
    );
    let openings = [
        "module {",
        "module{",
        "module @",
        "module attributes",
        "builtin.module",
        "func.func",
        "memref.global",
    ];
    is_alias || openings.iter().any(|opening| line.trim_start_matches('"').starts_with(opening))
}

/// True for the first line of JSON, of an .npz or of an .npy.
fn is_arrays(line: &str) -> bool {
    ["{", "[", "PK", "\u{fffd}NUMPY"].iter().any(|start| line.starts_with(start))
}

fn is_python(line: &str) -> bool {
    let line = line.trim_end();
    line.starts_with("import ")
        || line.starts_with("from ") && line.contains(" import ")
        || line.starts_with("def ") && line.contains('(')
        || line.starts_with("@df.")
}
