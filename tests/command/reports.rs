//! What is printed, for people and for scripts.

use serde_json::json;

use super::*;

#[test]
fn a_good_run_prints_a_short_summary_and_nothing_else() {
    let (out, err) =
        Folder::new().text("run divide.mlir -i in.json -e out.json --output got.npz", 0);
    let lines: Vec<&str> = out.lines().collect();
    assert!(lines[0].starts_with("finished: divide.mlir (1 call, "), "{out}");
    assert_eq!((&lines[1..], &*err), (&["  as expected: arg1", "  wrote got.npz"][..], ""));
}

#[test]
fn a_fault_shows_its_line_of_ir_and_the_authors_location() {
    let folder = Folder::new();
    let (_, err) = folder.text("run divide.mlir", 1);
    for part in [
        "--> divide.mlir:5:",
        "%1 = arith.divsi %hundred, %0",
        " ^^^^^^^^^^^^^^^^ from kernel.py:7:12",
        "= help: ",
    ] {
        assert_has(&err, part);
    }
    let report = folder.json("run divide.mlir", "fault");
    let fault = &report["diagnostics"][0];
    assert_eq!((&fault["severity"], &fault["line"]), (&json!("error"), &json!(5)));
    assert_eq!(fault["location"], "kernel.py:7:12");
}

#[test]
fn a_bad_command_line_is_invalid_in_json_too() {
    let folder = Folder::new();
    for (line, said) in [
        ("", "subcommand"),
        ("run", "<DESIGN>"),
        ("runn divide.mlir", "'run'"),
        ("run divide.mlir --imput in.json", "'--input'"),
        ("run divide.mlir --workers 0", "--workers"),
        ("run divide.mlir --rtol -1", "not negative"),
        ("run divide.mlir --depth bypass", "STREAM=N"),
        ("run divide.mlir --max-steps many", "whole number"),
        ("run - -i -", "only once"),
    ] {
        assert_has(folder.invalid(line), said);
        assert_eq!(folder.text(line, 2).0, "");
    }
}

#[test]
fn a_warning_that_every_call_gives_is_reported_once() {
    let folder = Folder::new();
    folder.copy("tests/corpus/values_leftover_tail/design.mlir", "tail.mlir");
    let report = folder.json(
        "run tail.mlir --random 1 --depth belt=12 --output a --output b --output c",
        "finished",
    );
    let calls: Vec<_> = found(&report, "leftover-tokens").iter().map(|it| &it["calls"]).collect();
    assert_eq!(calls, [&json!([0, 1, 2])]);
}

#[test]
fn several_designs_each_get_a_verdict_and_the_worst_is_the_commands() {
    let folder = Folder::new();
    folder.write(
        "stuck.json",
        std::fs::read(repository().join("examples/deadlock/in.json")).unwrap(),
    );
    folder.write("divide.json", folder.read("in.json"));
    let line =
        "run stuck.mlir divide.mlir -i {dir}/{stem}.json --output {stem}.npz --junit report.xml";
    let report = folder.json(line, "deadlock");
    let designs = report["designs"].as_array().unwrap().iter();
    let designs: Value =
        designs.map(|it| json!([it["design"], it["verdict"], it["written"]])).collect();
    assert_eq!(
        designs,
        json!([["stuck.mlir", "deadlock", []], ["divide.mlir", "finished", ["divide.npz"]]])
    );
    assert_eq!(report["diagnostics"][0]["design"], "stuck.mlir");
    assert_has(folder.read("report.xml"), r#"tests="2""#);
    assert_eq!(folder.read("report.xml").matches(r#"type="deadlock""#).count(), 1);
    assert!(folder.text(line, 1).0.ends_with("2 designs: 1 finished, 1 deadlock\n"));
    folder.json("run stuck.mlir absent.mlir", "invalid");
}

#[test]
fn control_characters_in_the_users_text_never_reach_the_output() {
    let folder = Folder::new();
    let hostile = DIVIDE.replace("kernel.py", "\u{1b}[2J\u{9b}\u{7}\u{202e}é.py");
    folder.write("é\u{1b}.mlir", hostile);
    for flags in ["", "--json", "--depth \u{1b}\u{9b}=1", "--top \u{1b}\u{9b}"] {
        // Forced colour turns off the filter that would strip escapes from a pipe.
        let output = folder
            .command(&format!("run é\u{1b}.mlir {flags}"))
            .env("CLICOLOR_FORCE", "1")
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_has(&text, "é");
        assert!(!text.contains(['\u{9b}', '\u{7}', '\u{202e}']), "{text:?}");
        assert!(!text.contains("\u{1b}[2J") && !text.contains("é\u{1b}"), "{text:?}");
    }
}
