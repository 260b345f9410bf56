//! Designs that Allo printed: the cases in `tests/corpus`, and the examples.

use super::*;

#[test]
fn every_case_has_its_verdict_and_its_values_on_both_engines() {
    let cases = std::fs::read_dir(repository().join("cli/tests/corpus")).unwrap();
    let cases: Vec<_> = cases.map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let spec = std::fs::read(case.join("case.json")).unwrap();
        let spec: Value = serde_json::from_slice(&spec).unwrap();
        let words = |key| spec[key].as_array().into_iter().flatten().map(|it| it.as_str().unwrap());
        for engine in ENGINES {
            println!("{} on {engine}", case.display());
            let mut command = Command::new(BINARY);
            command.current_dir(&case).args(["run", "design.mlir", "--json", "--engine", engine]);
            command.args(words("flags"));
            for key in ["rtol", "atol"].into_iter().filter(|key| spec[key].is_number()) {
                command.arg(format!("--{key}={}", spec[key]));
            }
            for call in 0..spec["calls"].as_u64().unwrap() {
                command.arg(format!("--input=in{call}.npz"));
                if spec["verdict"] == "finished" {
                    command.arg(format!("--expect=out{call}.npz"));
                }
            }
            let report = report(command.assert(), spec["verdict"].as_str().unwrap());
            // A claim that only a run can contradict is named by `--claims`.
            if spec["claim"].is_null() || spec["verdict"] == "refused" {
                words("names").for_each(|name| assert_has(&report["diagnostics"], name));
            }
        }
    }
}

#[test]
fn the_commands_in_the_examples_readme_do_what_it_says() {
    let readme = std::fs::read_to_string(repository().join("examples/README.md")).unwrap();
    let readme = readme.replace("\\\n", "");
    let commands = readme.lines().filter_map(|line| line.strip_prefix("allo-sim "));
    // The campaigns have tests of their own.
    let commands = commands.filter(|line| !line.starts_with("mutate"));
    let verdicts = [
        &["finished"][..],
        &["deadlock", "finished", "finished"],
        &["finished", "mismatch", "fault", "finished"],
        &["finished", "finished", "fault"],
    ]
    .concat();
    assert_eq!(commands.clone().count(), verdicts.len());
    for (line, verdict) in commands.zip(verdicts) {
        if line.starts_with("cosim") && !have_verilator() {
            continue;
        }
        let mut command = Command::new(BINARY);
        command.current_dir(repository()).args(line.split_whitespace()).arg("--json");
        command.env("ALLO_SIM_CACHE", cache());
        report(command.assert(), verdict);
    }
}
