//! `--unit`.

use serde_json::json;

use super::scoreboard::first_wrong;
use super::*;

#[test]
fn a_unit_is_tested_on_the_tokens_of_a_whole_run() {
    let folder = Folder::with_network();
    folder.json("run design.mlir -i in0.npz --record seen.npz", "finished");
    let alone =
        |unit: &str| format!("run design.mlir --unit {unit} -i in0.npz,seen.npz -e streams.npz");
    assert_eq!(folder.json(&alone("conv1_0"), "finished")["calls"][0]["checked"], json!(["c1"]));
    let report = folder.json(&alone("conv2"), "mismatch");
    assert_eq!(first_wrong(&report), json!(["conv2_0", "c2", 0, "-2.09375", "-1.8359375"]));
    assert_eq!(report["calls"][0]["first_wrong"]["suspects"], json!([]));
    assert_eq!(folder.invalid(&alone("pool_0"))["code"], "nothing-expected");
}

#[test]
fn every_executor_runs_a_unit_that_is_cut_from_a_feedback_loop() {
    let folder = Folder::with_streams();
    folder.write("head.json", r#"{"samples": [1, 1, 1, 1], "back": [10, 20, 30, 40]}"#);
    let mut commands = vec!["run", "run --engine threads", "run --timed"];
    commands.extend(have_verilator().then_some("cosim"));
    commands.extend(have_headers().then_some("cosim --csim"));
    let mut cycles = Vec::new();
    for command in commands {
        let line = format!("{command} echo.mlir --unit head -i head.json --output got.json");
        cycles.extend(folder.json(&line, "finished")["calls"][0]["cycles"].as_u64());
        let wanted = json!({"ahead": [1, 11, 21, 31], "kept": [10, 20, 30, 40]});
        assert_eq!(folder.read_json("got.json"), wanted, "{command}");
    }
    assert!(cycles.iter().all(|count| *count == cycles[0]), "{cycles:?}");
}

#[test]
fn the_unit_decides_how_many_tokens_it_puts_and_gets() {
    let folder = Folder::with_streams();
    let line = "run echo.mlir --unit tail -i given.txt -e wanted.txt";
    folder.write("given.txt", "1 2 3 4");
    folder.write("wanted.txt", "2 4 6");
    assert_eq!(first_wrong(&folder.json(line, "mismatch")), json!(["tail", "back", 3, "8", null]));
    for given in ["1 2 3", ""] {
        folder.write("given.txt", given);
        assert_has(folder.json(line, "deadlock"), "but `tail` gets 4");
    }
}

#[test]
fn a_unit_takes_blocks_and_needs_no_array_that_it_only_writes() {
    let folder = Folder::with_streams();
    folder.write("lane.txt", "1 2 3\n4 5 6\n\n10 20 30\n40 50 60\n");
    for flags in ["", "--timed"] {
        folder.json(
            &format!("run lanes.mlir --unit join -i lane.txt --output b.csv {flags}"),
            "finished",
        );
        assert_eq!(folder.read("b.csv"), "11,22,33\n44,55,66\n");
        folder.json(
            &format!("run lanes.mlir --unit split -i block.json --output lane_1.hex {flags}"),
            "finished",
        );
        assert_eq!(folder.read("lane_1.hex"), "001\nffe\n003\n".repeat(2));
    }
}

#[test]
fn what_a_unit_cannot_do_without_is_named() {
    let folder = Folder::with_streams();
    folder.write("back.json", r#"{"back": [1, 2, 3, 4]}"#);
    folder.copy("tests/corpus/mesh_shared_state/design.mlir", "shared.mlir");
    for (line, part) in [
        ("run echo.mlir --unit tall", "did you mean `tail`?"),
        ("run echo.mlir --unit tail -i call.json", "`tail` gets from `ahead`"),
        ("run echo.mlir --unit head -i back.json", "lacks arg0 (samples)"),
        ("run shared.mlir --unit writer", "name one of `writer_0`"),
        ("run shared.mlir --unit reader_0", "it shares `table` with another unit"),
    ] {
        assert_has(folder.invalid(line), part);
    }
}
