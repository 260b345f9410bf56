//! What the default checks come to in each command, and the flags that relax or tighten them.

use std::collections::BTreeSet;

use allo_sim_ir::Code;

use super::*;

/// Two kernels with one stream and one array between them.
fn pair(depth: usize, producer: &str, consumer: &str) -> Folder {
    let folder = Folder::new();
    let kernel = |name: &str, body: &str| {
        format!(
            "func.func @{name}(%a: memref<3x3xi32>, %out: memref<8xi32>, %s: !s) attributes {{df.kernel}} {{
               %one = arith.constant 1 : i32\n{body}\nreturn\n}}\n"
        )
    };
    let call = |name: &str| {
        format!("func.call @{name}(%a, %out, %s) : (memref<3x3xi32>, memref<8xi32>, !s) -> ()")
    };
    let text = format!(
        "!s = !allo.stream<i32, {depth}>\n{}{}
         func.func @top(%a: memref<3x3xi32>, %out: memref<8xi32>) attributes {{dataflow}} {{
           %s = allo.stream_construct() {{name = \"s\"}} : !s\n{}\n{}\nreturn\n}}",
        kernel("producer", producer),
        kernel("consumer", consumer),
        call("producer"),
        call("consumer"),
    );
    folder.write("pair.mlir", text);
    folder
}

const PUT: &str = "allo.stream_put(%s, [], %one) : !s contains i32\n";
const GET: &str = "%got = allo.stream_get(%s, []) : !s -> i32\n";

/// In hardware the consumer finds the stream empty, and in plain `run` it does not.
fn if_empty(body: &str) -> String {
    format!("%none = allo.stream_empty(%s, []) : !s -> i1\nscf.if %none {{\n{body}\n}}\n{GET}")
}

#[test]
fn a_timed_run_finds_what_is_wrong_only_on_the_way_that_the_hardware_takes() {
    let write = "affine.store %one, %out[0] : memref<8xi32>";
    let racy = pair(2, &format!("{PUT}{write}"), &if_empty(write));
    racy.json("run pair.mlir", "finished");
    assert_eq!(found(&racy.json("run pair.mlir --timed", "fault"), "race").len(), 1);
    assert_eq!(
        found(&racy.json("run pair.mlir --timed --allow race", "finished"), "race").len(),
        1
    );

    let stray = pair(2, PUT, &if_empty("affine.store %one, %a[0, 3] : memref<3x3xi32>"));
    stray.json("run pair.mlir --deny warnings", "finished");
    let report = stray.json("run pair.mlir --timed --deny warnings", "fault");
    assert_eq!(found(&report, "past-dimension").len(), 1);
}

#[test]
fn depths_for_throughput_are_not_given_if_they_open_a_race() {
    let each = |body: String| format!("affine.for %i = 0 to 8 {{\n{body}\n}}");
    let slot = "%a[0, %i mod 3] : memref<3x3xi32>";
    let ring = pair(
        1,
        &each(format!("affine.store %one, {slot}\n{PUT}")),
        &each(format!("{GET}%x = affine.load {slot}\naffine.store %x, %out[%i] : memref<8xi32>")),
    );
    ring.json("run pair.mlir --timed", "finished");
    let report = ring.json("size pair.mlir --throughput -o depths.toml", "fault");
    assert_eq!(["race", "fault-at-full-speed"].map(|code| found(&report, code).len()), [1, 1]);
    assert!(!ring.path("depths.toml").exists());
}

#[test]
fn a_denied_warning_of_a_run_fails_it_unless_its_code_is_allowed() {
    let folder = pair(4, &PUT.repeat(2), GET);
    folder.json("run pair.mlir --deny warnings", "fault");
    folder.json("run pair.mlir --deny warnings --allow leftover-tokens", "finished");
    folder.json("size pair.mlir --deny warnings -o depths.toml", "fault");
    assert!(!folder.path("depths.toml").exists());
    let report = folder.json("run pair.mlir --allow uninitialized", "invalid");
    assert_has(&report["diagnostics"], "uninitialised");
}

#[test]
fn the_manual_lists_every_code_and_no_other_and_each_of_its_warnings_can_be_allowed() {
    let manual = std::fs::read_to_string(repository().join("docs/diagnostics.md")).unwrap();
    let (mut listed, mut warnings, mut column) = (BTreeSet::new(), BTreeSet::new(), 0);
    for row in manual.lines().filter(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        column = cells.iter().position(|cell| ["code", "codes"].contains(cell)).unwrap_or(column);
        for group in cells[column].split(';').map(str::trim) {
            let names = group.split('`').skip(1).step_by(2);
            listed.extend(names.clone());
            if group.starts_with("W:") || group.ends_with("(W)") {
                warnings.extend(names);
            }
        }
    }
    let codes: BTreeSet<&str> = Code::ALL.iter().map(|code| code.name()).collect();
    assert_eq!(Vec::from_iter(listed.symmetric_difference(&codes)), [&""; 0]);
    assert!(warnings.len() > 20, "{warnings:?}");
    warnings.retain(|name| allo_sim_driver::allowable(name).is_err());
    assert_eq!(warnings, BTreeSet::new());
}

#[test]
fn the_cpp_survives_a_division_by_zero_whose_quotient_is_sent_and_dropped() {
    let divide = "%zero = affine.load %a[0, 0] : memref<3x3xi32>
                  %quotient = arith.divsi %one, %zero : i32
                  allo.stream_put(%s, [], %quotient) : !s contains i32";
    pair(2, divide, GET).json("cosim pair.mlir --csim", "finished");
}

#[test]
fn the_summary_of_a_plain_run_names_the_flags_that_test_what_it_does_not() {
    let claimed = Folder::with_histogram();
    assert_has(claimed.text("run histogram.mlir -i repeats.json", 0).0, "claims (`--claims`)");
    let probing = pair(2, PUT, &if_empty(""));
    assert_has(probing.text("run pair.mlir", 0).0, "probes (`--explore N`)");
    for flags in ["--explore 2", "--timed"] {
        assert!(!probing.text(&format!("run pair.mlir {flags}"), 0).0.contains("not tested"));
    }
}

#[test]
fn a_timed_run_prints_what_the_design_does() {
    let folder = pair(2, PUT, &format!("{GET}allo.print(%got) : i32"));
    let [plain, timed] =
        ["", "--timed"].map(|it| folder.json(&format!("run pair.mlir {it}"), "finished"));
    assert_has(&timed["calls"][0]["printed"], "1");
    assert_eq!(timed["calls"][0]["printed"], plain["calls"][0]["printed"]);
}
