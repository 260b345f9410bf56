//! Inputs, expected values and outputs.

use serde_json::json;

use super::*;

/// Adds the first element of an array of any length to a total that it keeps, and returns that.
const TOTAL: &str = r#"memref.global "private" @total : memref<i32> = dense<100> {static}
func.func @top(%a: memref<?xi32>) -> i32 attributes {itypes = "s", otypes = "s"} {
  %total = memref.get_global @total : memref<i32>
  %0 = affine.load %total[] : memref<i32>
  %1 = affine.load %a[0] : memref<?xi32>
  %2 = arith.addi %0, %1 : i32
  affine.store %2, %total[] : memref<i32>
  return %2 : i32
}
"#;

#[test]
fn numpy_reads_what_is_written_and_writes_what_is_read() {
    if !Command::new("python3")
        .args(["-c", "import numpy"])
        .output()
        .is_ok_and(|it| it.status.success())
    {
        return skip("python3 has no numpy; scripts/test installs it");
    }
    let (folder, script) = (Folder::new(), repository().join("tests/against_numpy.py"));
    Command::new("python3").arg(script).arg(BINARY).current_dir(folder.path("")).assert().success();
}

#[test]
fn a_mismatch_still_writes_its_outputs_and_makes_the_later_calls() {
    let folder = Folder::new();
    folder.write("wrong.json", r#"{"arg1": [100, -15, 3]}"#);
    let report = folder.json(
        "run divide.mlir -i in.json -e wrong.json --output got.json -i in.json -e out.json",
        "mismatch",
    );
    assert_has(
        &found(&report, "mismatch")[0]["message"],
        "2 of 3 elements: arg1[1] is -14, expected -15",
    );
    assert_eq!(report["calls"][1]["verdict"], "finished");
    assert_eq!(folder.read_json("got.json"), json!({"arg0": [1, -7, 50], "arg1": [100, -14, 2]}));
}

#[test]
fn a_call_that_does_not_finish_leaves_the_old_output_alone() {
    let folder = Folder::new();
    folder.write("old.npz", "old");
    folder.json("run divide.mlir --output old.npz", "fault");
    assert_eq!(folder.read("old.npz"), "old");
}

#[test]
fn no_output_replaces_a_file_that_the_command_reads_or_another_output() {
    let folder = Folder::new();
    let before = folder.read("in.json");
    for flags in [
        "-i in.json --output ./in.json",
        "-i in.json -e out.json --output out.json",
        "-i arg0=out.json --output out.json --random 1",
        "-i in.json --output divide.mlir",
        "-i in.json --junit in.json",
        "-i in.json --output a.npz -i in.json --output a.npz",
    ] {
        assert_eq!(folder.invalid(&format!("run divide.mlir {flags}"))["code"], "output-collision");
    }
    assert_eq!((folder.read("in.json"), folder.read("divide.mlir")), (before, DIVIDE.into()));
}

#[test]
fn a_bad_file_of_any_call_is_found_before_the_first_runs() {
    let folder = Folder::new();
    folder.write("typo.json", r#"{"arg7": [1]}"#);
    for (flags, code) in [
        ("-i absent.npz", "unreadable-file"),
        ("-i divide.mlir", "unreadable-arrays"),
        ("-i out.json", "missing-array"),
        ("-i in.json -e out.json -e typo.json", "unknown-array"),
        ("-i in.json --output absent/b.npz", "unwritable-file"),
        ("-e out.json -e out.json", "usage"),
    ] {
        assert_eq!(
            folder.invalid(&format!("run divide.mlir -i in.json --output a.npz {flags}"))["code"],
            code
        );
        assert!(!folder.path("a.npz").exists());
    }
}

#[cfg(unix)]
#[test]
fn an_output_keeps_the_link_and_the_permissions_that_were_there() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    folder.write("real.json", "old");
    std::fs::set_permissions(folder.path("real.json"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.json", folder.path("link.json")).unwrap();
    folder.json("run divide.mlir -i in.json --output link.json", "finished");
    assert_eq!(folder.read_json("real.json")["arg1"], json!([100, -14, 2]));
    assert_eq!(folder.path("real.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn globals_are_kept_between_calls_of_different_shapes() {
    let folder = Folder::new();
    folder.write("total.mlir", TOTAL);
    for (name, json) in
        [("a", "[1]"), ("b", "[20, 0]"), ("101", "101"), ("121", "121"), ("122", "122")]
    {
        folder.write(name, json);
    }
    for engine in ENGINES {
        folder.json(
            &format!("run total.mlir --engine {engine} -i a -e 101 -i b -e 121 -i a -e 122"),
            "finished",
        );
    }
    folder.json("size total.mlir --shrink -i a -e 101 -i b -e 121 -i a -e 122", "finished");
}

#[test]
fn with_no_input_the_arguments_are_zero_and_a_note_says_so() {
    let folder = Folder::new();
    folder.write("total.mlir", TOTAL);
    let report = folder.json("run total.mlir --output got.json", "finished");
    assert_eq!((found(&report, "no-input").len(), found(&report, "open-shape").len()), (1, 1));
    assert_eq!(folder.read_json("got.json"), json!({"arg0": vec![0; 64], "ret0": 100}));
}

#[test]
fn random_fills_only_what_no_file_gives_and_repeats_with_its_seed() {
    let folder = Folder::new();
    folder.write("arg0.json", "[1, -7, 50]");
    folder.json("run divide.mlir -i arg0.json -e out.json --random 1", "finished");
    let drawn = |seed: u32| {
        folder.json(&format!("run divide.mlir --random {seed} --output got.json"), "finished");
        folder.read_json("got.json")
    };
    assert_eq!(drawn(1), drawn(1));
    assert_ne!(drawn(1), drawn(2));
}

#[test]
fn a_tolerance_lets_a_float_differ_by_that_much() {
    let folder = Folder::new();
    folder.write("same.mlir", "func.func @top(%x: f32) -> f32 {\n  return %x : f32\n}");
    folder.write("x", "100.5");
    folder.write("y", "100");
    for (flags, verdict) in [
        ("", "mismatch"),
        ("--atol 0.5", "finished"),
        ("--rtol 1e-2", "finished"),
        ("--rtol 1e-3", "mismatch"),
    ] {
        folder.json(&format!("run same.mlir -i x -e y {flags}"), verdict);
    }
}
