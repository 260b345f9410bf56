//! Each file in `tests/reports` is a design, headed by its flags and by the report that it must give
//! on both engines. `UPDATE_REPORTS=1` rewrites the headers, to be read before they are committed.

use std::fmt::Write;

use allo_sim_ir::Code;
use allo_sim_sim::{Engine, Options, Outcome};

const FLAGS: &str = "// run:";
const EXPECTED: &str = "// >";

fn render(outcome: &Outcome) -> String {
    let line = |position: Option<allo_sim_ir::Position>| position.map_or(0, |it| it.line);
    let mut text = format!("{EXPECTED} {:?}\n", outcome.ending);
    for it in &outcome.diagnostics {
        writeln!(text, "{EXPECTED} {} at {}: {}", it.code, line(it.position), it.message).unwrap();
        it.notes.iter().for_each(|note| {
            writeln!(text, "{EXPECTED}   at {}: {}", line(note.position), note.message).unwrap()
        });
    }
    text
}

#[test]
fn each_design_gives_the_report_in_its_header() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reports");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let (expected, source): (Vec<&str>, Vec<&str>) =
            text.split_inclusive('\n').partition(|line| line.starts_with(EXPECTED));
        // Lines are counted from the flags, so that a longer report does not move them.
        let source = source.concat();
        let flags: Vec<&str> = source
            .lines()
            .next()
            .unwrap()
            .strip_prefix(FLAGS)
            .unwrap()
            .split_whitespace()
            .collect();
        let max_steps =
            flags.iter().find_map(|flag| flag.strip_prefix("--max-steps=")?.parse().ok());
        let design = crate::lower(&source);
        // A design whose result depends on timing has one only on the fast engine.
        let engines =
            if flags.contains(&"--engine=fast") { [Engine::Fast; 2] } else { crate::ENGINES };
        let [fast, reference] = engines.map(|engine| {
            render(&crate::run(
                &design,
                &Options {
                    sanitize: flags.contains(&"--sanitize"),
                    allow: flags
                        .iter()
                        .filter_map(|it| Code::named(it.strip_prefix("--allow=")?))
                        .collect(),
                    max_steps,
                    ..crate::on(engine)
                },
            ))
        });
        assert_eq!(fast, reference, "{}", path.display());
        if std::env::var_os("UPDATE_REPORTS").is_some() {
            std::fs::write(&path, fast + &source).unwrap();
        } else {
            assert_eq!(fast, expected.concat(), "{}", path.display());
        }
    }
}
