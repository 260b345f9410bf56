//! `// test diagnostics`: the errors and warnings of the front end.
//!
//! A line that must get a diagnostic ends in `// KIND CODE: part of the message`. Part of the repair
//! may follow, after `=>`. No other line may get one.

use allo_sim_ir::{Diagnostic, Failure};

use crate::Checked;

pub(crate) fn check(text: &str) -> Checked {
    let lowered = allo_sim_mlir::parse(text).and_then(|module| module.lower(None, &[]));
    let (kind, found): (&str, Vec<Diagnostic>) = match lowered {
        Ok(lowered) => ("warning", lowered.warnings),
        Err(Failure::Invalid(error)) => ("invalid", vec![*error]),
        Err(Failure::Refused(errors)) => ("refused", errors),
        Err(bug) => return Err(format!("{bug:?}").into()),
    };
    let numbered = text.lines().zip(1..);
    let expected: Vec<(u32, &str)> =
        numbered.filter_map(|(line, number)| Some((number, line.split_once(" // ")?.1))).collect();
    if found.len() != expected.len() {
        return Err(format!("expected {expected:#?}, but found {found:#?}").into());
    }
    for (found, (line, expected)) in found.iter().zip(expected) {
        let (label, words) = expected.split_once(": ").ok_or("a remark has no `KIND CODE: `")?;
        let (words, repair) = words.split_once(" => ").unwrap_or((words, ""));
        let agrees = label == format!("{kind} {}", found.code)
            && found.message.contains(words)
            && found.position.is_some_and(|at| at.line == line)
            && !found.repair.is_empty()
            && found.repair.contains(repair);
        if !agrees {
            return Err(format!("expected `{expected}`, but found {kind} {found:#?}").into());
        }
    }
    Ok(())
}
