//! What a hang of the hardware leads with, and the profile of a call that does not finish.

use super::*;

#[track_caller]
fn assert_profile_adds_up(report: &Value) {
    let call = &report["calls"][0];
    let (cycles, profile) = (call["cycles"].as_u64().unwrap(), &call["profile"]);
    let sum = |row: &Value, keys: &[&str]| {
        keys.iter().map(|&key| row[key].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(profile["units"][0]["busy"], cycles - 1, "the top starts in cycle 0");
    for unit in profile["units"].as_array().unwrap() {
        assert_eq!(sum(unit, &["busy", "starved", "blocked", "idle"]), cycles, "{unit}");
    }
    for stream in profile["streams"].as_array().unwrap() {
        let at_a_limit = sum(stream, &["full", "empty"]);
        assert!(at_a_limit <= cycles, "{stream}");
        assert!(at_a_limit == cycles || stream["depth"] != 1, "{stream}");
    }
}

#[test]
fn a_timed_deadlock_leads_with_its_root_cause() {
    let folder = Folder::new();
    folder.copy("tests/designs/cnn.mlir", "cnn.mlir");
    let report = folder.json("run cnn.mlir --depth skip=4 --timed --profile", "deadlock");
    let (error, untimed) = (found(&report, "rtl-deadlock")[0], found(&report, "deadlock")[0]);
    assert_has(&error["message"], "\"`fork_0`, `resadd_0` and `conv2_0` wait for each other");
    assert_eq!(error["line"], untimed["line"]);
    assert_has(&error["notes"][0]["message"], "\"`fork_0` waits at `put` on `skip`");
    assert_has(&error["notes"], "stuck behind it: `load_0` waits");
    assert_profile_adds_up(&report);
}

#[test]
fn a_profile_adds_up_to_the_cycles_of_its_call_however_that_ends() {
    let folder = Folder::new();
    folder.copy("tests/designs/chatter.mlir", "endless.mlir");
    for (line, verdict) in [
        ("stuck.mlir --depth bypass=12 --depth peak=1", "finished"),
        ("stuck.mlir --depth to_peak=1", "deadlock"),
        ("stuck.mlir --depth bypass=12 --max-cycles 9", "inconclusive"),
        ("endless.mlir", "livelock"),
    ] {
        assert_profile_adds_up(&folder.json(&format!("run {line} --timed --profile"), verdict));
    }
    if have_verilator() {
        let rtl = folder.json("cosim stuck.mlir --profile", "deadlock");
        assert_profile_adds_up(&rtl);
        let timed = folder.json("run stuck.mlir --timed --profile", "deadlock");
        assert_eq!(rtl["calls"][0]["profile"], timed["calls"][0]["profile"]);
    }
}

#[test]
fn a_row_of_the_loop_table_counts_units_and_not_loops() {
    let fill = |row| {
        format!(
            "affine.for %i = 0 to 4 {{\n affine.store %one, %a[{row}, %i] : memref<2x4xi32>\n }}\n"
        )
    };
    let (mut text, mut calls) = (String::new(), String::new());
    for unit in 0..3 {
        text += &format!(
            "func.func @pe_{unit}(%a: memref<2x4xi32>) attributes {{df.kernel}} {{\n\
             %one = arith.constant 1 : i32\n{}{}return\n}}\n",
            fill(0),
            fill(1)
        );
        calls += &format!("call @pe_{unit}(%a{unit}) : (memref<2x4xi32>) -> ()\n");
    }
    let arguments = [0, 1, 2].map(|unit| format!("%a{unit}: memref<2x4xi32>")).join(", ");
    let folder = Folder::new();
    folder.write(
        "pes.mlir",
        format!("{text}func.func @top({arguments}) attributes {{dataflow}} {{\n{calls}return\n}}"),
    );
    let (table, _) = folder.text("run pes.mlir --timed --profile", 0);
    assert_eq!(table.matches("pe_0 and 2 more").count(), 2, "{table}");
}
