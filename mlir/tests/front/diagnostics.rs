//! In these files, a line that must get a diagnostic ends in `// KIND CODE: part of the message`.
//! Part of the repair may follow, after `=>`. No other line may get one.

use allo_sim_ir::{Diagnostic, Failure};

use crate::{designs_in, in_workspace, lower};

#[test]
fn bad_input_is_refused_by_name_at_its_line() {
    check("errors");
}

#[test]
fn each_surprise_of_the_front_end_is_a_warning_and_nothing_else_is() {
    check("warnings");
}

fn check(file: &str) {
    for text in designs_in(&in_workspace(&format!("mlir/tests/front/{file}.mlir"))) {
        let (kind, found): (&str, Vec<Diagnostic>) = match lower(&text) {
            Ok(lowered) => ("warning", lowered.warnings),
            Err(Failure::Invalid(error)) => ("invalid", vec![*error]),
            Err(Failure::Refused(errors)) => ("refused", errors),
            Err(Failure::Internal(bug)) => panic!("{bug} in\n{text}"),
        };
        let remarks = text
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some((number, line.split_once(" // ")?.1)));
        let expected: Vec<(u32, &str)> = remarks.collect();
        assert_eq!(found.len(), expected.len(), "{found:#?} in\n{text}");
        for (found, (line, expected)) in found.iter().zip(expected) {
            let (label, words) = expected.split_once(": ").unwrap();
            let (words, repair) = words.split_once(" => ").unwrap_or((words, ""));
            let agrees = label == format!("{kind} {}", found.code)
                && found.message.contains(words)
                && found.position.is_some_and(|at| at.line == line)
                && !found.repair.is_empty()
                && found.repair.contains(repair);
            assert!(agrees, "{kind} {found:#?} in\n{text}");
        }
    }
}
