//! `run --coverage`. Expected counts are worked out from the Python.

use std::collections::BTreeMap;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;

use crate::{DIVIDE, Folder, assert_has, skip};

const VALUES: [[i32; 4]; 3] = [[1, 2, 3, 4], [0, -1, 5, 6], [7, 8, 9, 10]];

/// Fills a stream, and asks after each token whether that is done.
pub(crate) const PROBES: &str = r#"func.func @top() {
  %s = allo.stream_construct() {name = "s"} : !allo.stream<i32, 3>
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 3 {
    %0 = allo.stream_try_put(%s, [], %one) : !allo.stream<i32, 3> contains i32 -> i1
    %1 = allo.stream_full(%s, []) : !allo.stream<i32, 3> -> i1
  }
  return
}
"#;

impl Folder {
    /// It has `lanes.py` and its IR, with a call in which two values are not positive and none is clipped.
    pub(crate) fn with_lanes() -> Self {
        let folder = Self::new();
        for name in ["lanes.py", "lanes.mlir"] {
            folder.copy(&format!("tests/designs/measured/{name}"), name);
        }
        folder.write_lanes("lanes.json", VALUES, [4, 0]);
        folder
    }

    pub(crate) fn write_lanes(&self, name: &str, values: [[i32; 4]; 3], control: [i32; 2]) {
        let merged = [0; 12];
        self.write(name, json!({"arg0": values, "arg1": control, "arg2": merged}).to_string());
    }

    /// The count of each of `lines` in `out.info`.
    fn counts<const N: usize>(&self, lines: [u32; N]) -> [Option<u64>; N] {
        let text = self.read("out.info");
        let records = text.lines().filter_map(|line| line.strip_prefix("DA:")?.split_once(','));
        let counts: BTreeMap<u32, u64> =
            records.map(|(line, count)| (line.parse().unwrap(), count.parse().unwrap())).collect();
        lines.map(|line| counts.get(&line).copied())
    }
}

#[test]
fn the_lines_and_branches_of_the_python_add_up_over_instances_and_calls() {
    let folder = Folder::with_lanes();
    let (summary, _) = folder.text("run lanes.mlir -i lanes.json --coverage out.info", 0);
    assert_eq!(folder.counts([16, 19, 21, 22, 24, 27, 32]), [3, 12, 0, 12, 0, 1, 4].map(Some));
    assert_eq!(folder.counts([13]), [Some(1)], "an array of streams is declared once");
    let text = folder.read("out.info");
    let python = folder.path("lanes.py").canonicalize().unwrap();
    assert_has(&text, &format!("SF:{}\n", python.display()));
    let branches = Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("BRDA:")));
    let wanted = "20,0,0,0 20,0,1,12 22,0,0,10 22,0,1,2 23,0,0,0 23,0,1,12 28,0,0,4 28,0,1,1";
    assert_eq!(branches.join(" "), wanted);
    assert_has(&summary, "and 6 of 8 branches");
    assert_has(&summary, "streams that never filled: `lanes_0`, `lanes_1` and `lanes_2`");
    assert!(!summary.contains("never emptied"), "{summary}");

    folder.write_lanes("large.json", [[100; 4]; 3], [4, 0]);
    folder
        .json("run lanes.mlir -i lanes.json -i large.json --timed --coverage out.info", "finished");
    assert_eq!(folder.counts([19, 21]), [24, 12].map(Some));
    folder.json("run lanes.mlir lanes.mlir -i lanes.json --coverage out.info", "finished");
    assert_eq!(folder.counts([19, 21]), [24, 0].map(Some));
}

#[test]
fn the_copies_of_a_line_add_up_and_the_loops_or_stores_of_one_line_do_not() {
    let folder = Folder::new();
    let copy = r#"    %v = affine.load %a[%i] : memref<4xi32> loc("k.py":3:15)
    %w = arith.addi %v, %v : i32 loc("k.py":3:8)
    %x = arith.addi %w, %v : i32 loc("k.py":3:8)
    affine.store %x, %a[%i] : memref<4xi32> loc("k.py":3:8)
"#;
    let copies = String::from_iter(["%p", "%q", "%r"].map(|prefix| {
        ["v", "w", "x"].iter().fold(copy.to_string(), |text, name| {
            text.replace(&format!("%{name}"), &format!("{prefix}{name}"))
        })
    }));
    let design = format!(
        r#"func.func @top(%a: memref<4xi32>) {{
  affine.for %i = 0 to 4 {{
{copies}    affine.store %pv, %a[0] {{to = "x"}} : memref<4xi32> loc("k.py":4:8)
    affine.store %pv, %a[1] {{to = "y"}} : memref<4xi32> loc("k.py":4:8)
    affine.for %j = 0 to 2 {{
    }} loc("k.py":2:4)
  }} loc("k.py":2:4)
  return
}} loc("k.py":1:0)
"#
    );
    folder.write("copies.mlir", design);
    folder.json("run copies.mlir --coverage out.info", "finished");
    assert_eq!(folder.counts([1, 2, 3, 4]), [1, 4, 12, 4].map(Some));
}

#[test]
fn a_call_that_deadlocks_or_faults_counts_as_far_as_it_came() {
    let folder = Folder::with_lanes();
    let line = "run lanes.mlir -i bad.json --coverage out.info";
    folder.write_lanes("bad.json", VALUES, [5, 0]);
    folder.json(line, "deadlock");
    assert_eq!(folder.counts([29, 30, 31]), [5, 4, 4].map(Some));
    folder.write_lanes("bad.json", VALUES, [4, 11]);
    let report = folder.json(line, "fault");
    assert_eq!(folder.counts([29, 30, 31]), [2, 2, 1].map(Some));
    assert_eq!(report["coverage"]["streams"][0]["emptied"], false);
}

#[test]
fn without_python_the_lines_are_of_the_ir_and_folded_or_uncalled_code_stays() {
    let folder = Folder::new();
    let design = DIVIDE.replace(r#" loc("kernel.py":7:12)"#, "")
        + "func.func @spare(%x: i1) {\n  scf.if %x {\n  }\n  return\n}\n";
    let folded = "  %twice = arith.addi %hundred, %hundred : i32\n  affine.for";
    folder.write("divide.mlir", design.replace("  affine.for", folded));
    folder.json("run divide.mlir --top top -i in.json --coverage out.info", "finished");
    assert_eq!(folder.counts([2, 3, 6, 11, 12]), [None, Some(1), Some(3), Some(0), Some(0)]);
    assert_has(
        folder.read("out.info"),
        "divide.mlir\nBRDA:12,0,0,-\nBRDA:12,0,1,-\nBRF:2\nBRH:0\n",
    );
}

#[test]
fn the_body_of_a_dataflow_loop_counts_each_of_its_overlapping_iterations() {
    let folder = Folder::new();
    folder.copy("tests/corpus/to_tile_loop/design.mlir", "design.mlir");
    folder.json("run design.mlir --random 1 --coverage out.info", "finished");
    assert_eq!(folder.counts([4, 33, 34, 38]), [96, 1, 6, 6].map(Some));
}

#[test]
fn a_probe_that_never_fails_is_named_and_one_that_does_is_not() {
    let folder = Folder::new();
    folder.write("probes.mlir", PROBES);
    let (summary, _) = folder.text("run probes.mlir --coverage out.info", 0);
    assert_has(&summary, "probes that never failed: `s.try_put`\n");
    let report = folder.json("run probes.mlir --coverage out.info", "finished");
    let probes = report["coverage"]["probes"].as_array().unwrap().iter();
    let counts =
        Vec::from_iter(probes.map(|it| json!([it["operation"], it["ready"], it["failed"]])));
    assert_eq!(json!(counts), json!([["try_put", 3, 0], ["full", 2, 1]]));
}

#[test]
fn the_file_may_not_be_an_input_or_promise_another_format() {
    let folder = Folder::with_lanes();
    assert_eq!(folder.invalid("run lanes.mlir --coverage lanes.py")["code"], "output-format");
    assert_eq!(folder.invalid("run lanes.mlir --coverage lanes.mlir")["code"], "output-collision");
}

#[test]
fn genhtml_reads_the_file_and_finds_the_same_totals() {
    if Command::new("genhtml").arg("--version").output().is_err() {
        return skip("lcov is not installed");
    }
    let folder = Folder::with_lanes();
    let (summary, _) = folder.text("run lanes.mlir -i lanes.json --coverage out.info", 0);
    let mut genhtml = Command::new("genhtml");
    genhtml.args(["--branch-coverage", "-o", "html", "out.info"]).current_dir(folder.path("."));
    let done = genhtml.assert().success();
    let printed = String::from_utf8_lossy(&done.get_output().stdout);
    for total in ["14 of 16 lines", "6 of 8 branches"] {
        assert_has(&printed, total);
        assert_has(&summary, total);
    }
}

#[test]
fn the_counters_do_not_change_when_a_unit_that_polls_is_parked() {
    let folder = Folder::new();
    folder.copy("tests/designs/parked.mlir", "design.mlir");
    let double = |k| {
        format!(
            "%a{k} = affine.load %h[] : memref<i32>
             %w{k} = arith.extsi %a{k} : i32 to i33
             %b{k} = arith.addi %w{k}, %w{k} : i33
             %t{k} = arith.trunci %b{k} : i33 to i32
             affine.store %t{k}, %h[] : memref<i32>\n"
        )
    };
    folder.edit("design.mlir", "// PADDING", &(0..30).map(double).collect::<String>());
    folder.json("run design.mlir --random 1 --output out.json --coverage out.info", "finished");
    let text = folder.read("design.mlir");
    let branch = text.lines().position(|line| line.contains("scf.if %e2")).unwrap() as u32 + 1;
    assert_eq!(folder.counts([branch + 1]), [folder.read_json("out.json")["arg0"][0].as_u64()]);
}
