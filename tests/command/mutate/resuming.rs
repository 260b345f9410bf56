//! Results files: resuming, shards and merging.

use super::*;

/// All that does not depend on how the work was shared out.
fn matrix(mut report: Value) -> Value {
    for key in ["written", "resumed"] {
        report[key] = Value::Null;
    }
    report
}

#[test]
fn shards_merge_into_the_result_of_one_run() {
    let folder = Folder::with_campaign("", "[generate]");
    let whole =
        folder.json(&format!("mutate c.toml {SOFT} --jobs 1 --junit whole.xml"), "survivors");
    for number in 1..=3 {
        folder.command(&format!("mutate c.toml {SOFT} --shard {number}/3")).output().unwrap();
    }
    let two = "mutate --merge c.3-of-3.jsonl c.1-of-3.jsonl";
    let merged = folder.json(&format!("{two} c.2-of-3.jsonl --junit merged.xml"), "survivors");
    assert_eq!(matrix(merged), matrix(whole));
    assert_eq!(folder.read("merged.xml"), folder.read("whole.xml"));

    assert_has(&found(&folder.json(two, "inconclusive"), "incomplete")[0]["repair"], ": 2/3");
    folder.edit(
        "c.2-of-3.jsonl",
        r#""strong":{"result":"passed""#,
        r#""strong":{"result":"not-run""#,
    );
    assert_has(&folder.invalid(&format!("{two} c.2-of-3.jsonl"))["message"], "the same stages");
    folder
        .command(&format!("mutate c.toml {SOFT} --shard 2/3 --sample 6 --fresh"))
        .output()
        .unwrap();
    assert_eq!(folder.invalid(&format!("{two} c.2-of-3.jsonl"))["code"], "different-campaigns");
    folder.edit("c.1-of-3.jsonl", "\"version\":1", "\"version\":2");
    assert_has(&folder.invalid(two)["message"], "has version 2");
    assert_has(&folder.invalid("mutate c.toml --shard 0/3")["message"], "from 1 to N");
}

#[test]
fn a_torn_last_line_loses_only_its_own_mutant() {
    let folder = Folder::with_campaign("", "[generate]\nsample = 12");
    let line = format!("mutate c.toml {SOFT} --results r");
    let whole = matrix(folder.json(&line, "survivors"));
    let text = folder.read("r");
    let ends: Vec<usize> = text.match_indices('\n').map(|it| it.0 + 1).collect();
    for (length, kept) in [(ends[5] + 30, 5), (ends[12] - 1, 11), (ends[12], 12), (9, 0)] {
        folder.write("r", &text[..length]);
        let report = folder.json(&line, "survivors");
        assert_eq!(report["resumed"], kept);
        assert_eq!(matrix(report), whole);
        assert_eq!(matrix(folder.json("mutate --merge r", "survivors")), whole);
    }
    assert_eq!(folder.json(&format!("{line} --fresh"), "survivors")["resumed"], 0);
}

#[test]
fn results_of_other_files_or_flags_are_discarded_only_under_fresh() {
    let folder = Folder::with_patches("directives = 'd.toml'");
    folder.write("d.toml", "version = 1");
    folder.patch("wrong", "muli", "addi");
    let line = format!("mutate c.toml {SOFT} --results r");
    let is_refused = |line: &str| {
        let before = folder.read("r");
        assert_eq!(folder.invalid(line)["code"], "stale-results");
        assert_eq!(folder.read("r"), before);
    };
    folder.json(&line, "finished");
    for name in ["c.toml", "relay.mlir", "d.toml", "weak.in.json", "strong.out.json", "wrong.diff"]
    {
        assert_eq!(folder.json(&line, "finished")["resumed"], 1);
        folder.write(name, format!("\n{}", folder.read(name)));
        is_refused(&line);
        assert_eq!(folder.json(&format!("{line} --fresh"), "finished")["resumed"], 0);
    }
    for flags in ["--full", "--only wrong", "--shard 1/2", "--sample 1", "--allow race"] {
        is_refused(&format!("{line} {flags}"));
    }
}

#[test]
fn even_under_fresh_results_outlast_a_control_that_fails() {
    let folder = Folder::with_patches("");
    folder.patch("wrong", "muli", "addi");
    let line = format!("mutate c.toml {SOFT} --results r --fresh");
    folder.json(&line, "finished");
    let before = folder.read("r");
    folder.call("weak", [1, 2, 3, 4], [0; 4]);
    folder.json(&line, "mismatch");
    assert_eq!(folder.read("r"), before);
}

#[test]
fn results_of_another_version_or_of_fewer_stages_stay_and_are_found_again() {
    let folder = Folder::with_patches("");
    folder.patch("wrong", "muli", "addi");
    let line = "mutate c.toml --stages weak,timed --results r";
    for (now, then) in [
        (r#""tool":""#, r#""tool":"before "#),
        (r#""timed":{"result":"passed""#, r#""timed":{"result":"not-run""#),
    ] {
        folder.json(&format!("{line} --fresh"), "finished");
        folder.edit("r", now, then);
        let before = folder.read("r");
        assert_eq!([0, 1].map(|_| folder.json(line, "finished")["resumed"].clone()), [0, 1]);
        assert!(folder.read("r").starts_with(&before));
        assert_eq!(names(&folder.json("mutate --merge r", "finished")), ["wrong"]);
    }
}

#[cfg(unix)]
#[test]
fn a_program_whose_command_reads_other_files_is_never_taken_from_an_earlier_run() {
    let folder =
        Folder::with_campaign("", "[[program]]\nname = 'host'\ncommand = ['./host', '{out}']");
    folder.write_script("host", "cp table.json $1/strong.in.json");
    let line = format!("mutate c.toml {SOFT} --results r");
    folder.write("table.json", folder.read("weak.in.json"));
    folder.json(&line, "finished");
    folder.write("table.json", folder.read("strong.in.json").replace("101", "102"));
    folder.json(&line, "survivors");
}

/// The second mutant's command signals the campaign, the first time that it runs.
#[cfg(unix)]
#[test]
fn a_campaign_that_was_stopped_goes_on_and_one_that_ended_starts_anew() {
    for signal in ["KILL", "TERM"] {
        let program = "[[program]]\nname = 'stopper'\ncommand = ['./stop', '{out}']";
        let folder = Folder::with_campaign("patches = ['*.diff']", program);
        folder.patch("wrong", "muli", "addi");
        let stop =
            format!("touch stopped; kill -{signal} $PPID; while kill -0 $PPID; do sleep 0.1; done");
        folder.write_script(
            "stop",
            &format!("[ -e stopped ] || {{ {stop}; exit; }}; cp strong.in.json $1/weak.in.json"),
        );
        let run = || {
            let mut command = folder.command(&format!("mutate c.toml {SOFT} --jobs 1 --json"));
            command.env("ALLO_SIM_CACHE", folder.path("cache")).assert()
        };
        match signal {
            "KILL" => _ = run().interrupted(),
            _ => assert_eq!(names(&report(run(), "inconclusive")), ["wrong"]),
        }
        let files = || std::fs::read_dir(folder.0.path()).unwrap().count();
        let (before, resumed, anew) =
            (files(), report(run(), "finished"), report(run(), "finished"));
        assert_eq!((&resumed["resumed"], &anew["resumed"]), (&json!(1), &json!(0)));
        assert_eq!((matrix(resumed), files()), (matrix(anew), before));
    }
}

#[test]
fn a_mistyped_name_loses_no_results() {
    let folder = Folder::with_patches("");
    folder.patch("wrong", "muli", "addi");
    let line = format!("mutate c.toml {SOFT} --results r");
    folder.json(&line, "finished");
    assert_has(&folder.invalid(&format!("{line} --only wrnog"))["message"], "no mutant `wrnog`");
    assert_eq!(folder.json(&line, "finished")["resumed"], 1);
}

#[test]
fn results_are_not_dropped_unasked_when_one_of_their_stages_cannot_run() {
    let folder = Folder::with_patches("");
    folder.patch("wrong", "muli", "addi");
    let without_verilator = |flags: &str, verdict: &str| {
        let line = format!("mutate c.toml --stages weak,cosim --results r --json {flags}");
        let mut command = folder.command(&line);
        report(command.env("ALLO_SIM_VERILATOR", folder.path("absent")).assert(), verdict)
    };
    without_verilator("", "inconclusive");
    // As if the control had passed in RTL.
    folder.edit("r", r#""cosim":{"result":"not-run""#, r#""cosim":{"result":"passed""#);
    let before = folder.read("r");
    let refused = without_verilator("", "invalid");
    assert_has(&found(&refused, "stage-not-run")[0]["repair"], "--fresh");
    assert_eq!(folder.read("r"), before);
    assert_eq!(without_verilator("--fresh", "inconclusive")["resumed"], 0);
}

#[test]
fn the_command_of_a_mutant_runs_it_again_whatever_the_sample() {
    let folder = Folder::with_campaign("", "[generate]\nsample = 1");
    let report = folder.json(&format!("mutate c.toml {SOFT} --sample 99"), "survivors");
    let wanted = mutant(&report, "sender.link.i32-to-i16");
    let again = folder
        .json(wanted["rerun"].as_str().unwrap().strip_prefix("allo-sim").unwrap(), "finished");
    assert_eq!((mutants(&again).len(), &mutants(&again)[0]["stages"]), (1, &wanted["stages"]));
    assert_has(
        &folder.invalid("mutate c.toml --only sender.link.i32-to-i61")["repair"],
        "i32-to-i16",
    );
}
