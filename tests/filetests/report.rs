//! `// test report FLAGS`: how a call with zero arguments ends, and what is said of it. Both untimed
//! engines must give the report that the file's `// >` lines have.
//!
//! The flags are `--sanitize`, `--allow=CODE`, `--max-steps=N` and `--engine=fast`.

use std::fmt::Write;
use std::sync::Arc;

use allo_sim_ir::{Code, Data, Position};
use allo_sim_sim::{Engine, Options, Outcome, Simulator};

use crate::support::lower;
use crate::{Checked, Test, compare_or_bless};

const EXPECTED: &str = "// >";

pub(crate) fn check(test: &Test) -> Checked {
    let mut options = Options { workers: 1, ..Options::default() };
    let mut engines = &[Engine::Fast, Engine::Threads][..];
    for flag in &test.arguments {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--sanitize", "") => options.sanitize = true,
            ("--allow", code) => options.allow.push(Code::named(code).ok_or("no such code")?),
            ("--max-steps", steps) => options.max_steps = Some(steps.parse()?),
            // A design whose result depends on timing has one only on the fast engine.
            ("--engine", "fast") => engines = &[Engine::Fast; 2],
            _ => return Err(format!("`{flag}` is no flag of a report test").into()),
        }
    }
    // Lines are counted without the report, so that a longer one does not move them.
    let text = std::fs::read_to_string(&test.file)?;
    let source: String =
        text.split_inclusive('\n').filter(|line| !line.starts_with(EXPECTED)).collect();
    let design = Arc::new(lower(&source));
    let memories = design.arguments.iter().map(|port| &design.memories[port.memory]);
    let zeros: Vec<Data> = memories.map(|it| Data::zeros(it.ty, it.elements())).collect();
    let report = |&engine: &Engine| {
        let options = Options { engine, ..options.clone() };
        let mut simulator = Simulator::new(design.clone(), &options, Arc::default()).unwrap();
        render(&simulator.call(&zeros).unwrap())
    };
    let reports: Vec<String> = engines.iter().map(report).collect();
    assert_eq!(reports[0], reports[1], "the engines disagree");
    compare_or_bless(&test.file, &(reports[0].clone() + &source))
}

fn render(outcome: &Outcome) -> String {
    let line = |position: Option<Position>| position.map_or(0, |at| at.line);
    let mut text = format!("{EXPECTED} {:?}\n", outcome.ending);
    for diagnostic in &outcome.diagnostics {
        let (code, at) = (diagnostic.code, line(diagnostic.position));
        _ = writeln!(text, "{EXPECTED} {code} at {at}: {}", diagnostic.message);
        for note in &diagnostic.notes {
            _ = writeln!(text, "{EXPECTED}   at {}: {}", line(note.position), note.message);
        }
    }
    text
}
