//! `--schedule`: the loops, clock and wrappers of a Vitis solution.

mod reports;
mod stages;

use serde_json::json;

use super::*;
use reports::{built, summary};

const RUN: &str = "run d.mlir --random 1 --timed --schedule out.prj/sol";

/// `c[i, j] += a[i, k] * b[k, j]` for 6 by 5 by 100, and then `c[0, n] = 0`.
const GEMM: &str = r#"func.func @gemm(%a: memref<6x100xf32>, %b: memref<100x5xf32>, %c: memref<6x5xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 5 {
      affine.for %k = 0 to 100 {
        %0 = affine.load %a[%i, %k] : memref<6x100xf32>
        %1 = affine.load %b[%k, %j] : memref<100x5xf32>
        %2 = arith.mulf %0, %1 : f32
        %3 = affine.load %c[%i, %j] : memref<6x5xf32>
        %4 = arith.addf %3, %2 : f32
        affine.store %4, %c[%i, %j] : memref<6x5xf32>
      } {loop_name = "k"}
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "S_i_j_k_0"}
  affine.for %n = 0 to 5 {
    affine.store %zero, %c[0, %n] : memref<6x5xf32>
  } {loop_name = "n", op_name = "S_n_1"}
  return
}"#;

fn gemm(loops: Vec<Value>) -> Folder {
    let folder = Folder::new();
    folder.write("d.mlir", GEMM);
    folder.write_summary(summary("gemm", 3, &[("gemm", loops)]));
    folder
}

fn flat_gemm() -> Vec<Value> {
    vec![built("l_S_i_j_k_0_i_l_j_l_k", 3000, 3, 40), built("l_S_n_1_n", 5, 2, 9)]
}

/// The line, the II and the depth of each pipeline that the author wrote.
fn pipelines(report: &Value) -> Vec<[u64; 3]> {
    let loops = report["loops"].as_array().unwrap().iter().filter(|it| it["generated"] == false);
    loops
        .filter_map(|it| Some([it["line"].as_u64()?, it["ii"].as_u64()?, it["depth"].as_u64()?]))
        .collect()
}

fn cycles(report: &Value) -> u64 {
    report["calls"][0]["cycles"].as_u64().unwrap()
}

/// Entering and leaving the loops of a call adds a few cycles.
#[track_caller]
fn assert_near(cycles: u64, wanted: u64) {
    assert!(cycles.abs_diff(wanted) <= 10, "{cycles} cycles, where the reports give {wanted}");
}

#[test]
fn a_flattened_nest_is_matched_by_any_kind_of_label_or_by_order() {
    for (nest, last) in [
        ("l_S_i_j_k_0_i_l_j_l_k", "l_S_n_1_n"),
        ("l_S_i_j_k_0_i1_l_k12", "l_S_n_1_n3"),
        ("l_j_l_k", "l_n"),
        ("i_j_k", "n"),
        ("loop_i_loop_j_loop_k_1", "loop_n"),
        ("VITIS_LOOP_7_1_VITIS_LOOP_8_2_VITIS_LOOP_9_3", "VITIS_LOOP_20_4"),
        ("ROWS_COLUMNS_PRODUCTS", "CLEAR"),
    ] {
        let folder = gemm(vec![built(nest, 3000, 3, 40), built(last, 5, 2, 9)]);
        let report = folder.json(&format!("{RUN} --deny warnings"), "finished");
        assert_eq!(pipelines(&report), [[5, 3, 40], [15, 2, 9]], "{nest}");
        assert_near(cycles(&report), (2999 * 3 + 40) + (4 * 2 + 9));
    }
}

#[test]
fn the_vendor_chooses_which_loop_is_pipelined_and_which_are_flattened() {
    let last = built("l_S_n_1_n", 5, 1, 1);
    let unrolled = gemm(vec![built("l_S_i_j_k_0_i_l_j", 30, 50, 230), last.clone()]);
    let report = unrolled.json(&format!("{RUN} --deny warnings"), "finished");
    assert_eq!(pipelines(&report), [[4, 50, 230], [15, 1, 1]]);
    assert_near(cycles(&report), (29 * 50 + 230) + 5);

    let mut outer = built("l_S_i_j_k_0_i", 6, 0, 0);
    outer["Loops"] = json!([built("l_j_l_k", 500, 2, 100)]);
    let report = gemm(vec![outer, last]).json(&format!("{RUN} --deny warnings"), "finished");
    assert_eq!(pipelines(&report), [[5, 2, 100], [15, 1, 1]]);
    assert!((0..6 * 6).contains(&(cycles(&report) - 6 * (499 * 2 + 100) - 5)), "{report}");
}

#[test]
fn a_loop_that_is_not_pipelined_takes_the_reported_cycles_for_each_iteration() {
    let with_latency = |latency| {
        let loops = vec![flat_gemm().remove(0), built("l_S_n_1_n", 5, 0, latency)];
        cycles(&gemm(loops).json(RUN, "finished"))
    };
    assert_eq!(with_latency(27) - with_latency(7), 5 * 20);
}

#[test]
fn the_ordinal_in_a_label_of_vitis_tells_loops_of_one_trip_count_apart() {
    let nest = |to: &str| {
        format!(
            "  affine.for %i = 0 to 4 {{\n    affine.for %j = 0 to 4 {{\n      %0 = affine.load %a[%i, %j] : memref<4x4xi32>\n      affine.store %0, %{to}[%i, %j] : memref<4x4xi32>\n    }}\n  }}\n"
        )
    };
    let ports = "%a: memref<4x4xi32>, %b: memref<4x4xi32>, %c: memref<4x4xi32>";
    let folder = Folder::new();
    folder.write(
        "d.mlir",
        format!("func.func @top({ports}) {{\n{}{}  return\n}}", nest("b"), nest("c")),
    );
    for (ordinals, lines) in [([1, 4, 3], [2, 9]), ([2, 3, 1], [3, 8])] {
        let [first, second, outer] = ordinals.map(|ordinal| format!("VITIS_LOOP_1_{ordinal}"));
        let loops = vec![built(&first, 4, 5, 11), built(&second, 4, 6, 12), built(&outer, 4, 0, 0)];
        folder.write_summary(summary("top", 3, &[("top", loops)]));
        let report = folder.json(&format!("{RUN} --deny warnings"), "finished");
        assert_eq!(pipelines(&report), [[lines[0], 5, 11], [lines[1], 6, 12]]);
    }
}

#[test]
fn the_clock_is_the_solutions_whatever_the_directives_say() {
    let folder = Folder::new();
    let square =
        "func.func @top(%x: f64) -> f64 {\n  %0 = arith.divf %x, %x : f64\n  return %0 : f64\n}";
    folder.write("d.mlir", square);
    folder.write_summary(summary("top", 1, &[("top", vec![])]));
    folder.write("slow.toml", "hls.clock_mhz = 100");
    folder.write("fast.toml", "hls.clock_mhz = 300");
    let own =
        |name| {
            cycles(&folder.json(
                &format!("run d.mlir --random 1 --timed --directives {name}.toml"),
                "finished",
            ))
        };
    assert!(own("slow") < own("fast"));
    assert_eq!(
        cycles(&folder.json(&format!("{RUN} --directives fast.toml"), "finished")),
        own("slow")
    );
}

#[test]
fn the_wrappers_are_those_of_the_solution_and_arrays_of_one_bundle_take_turns() {
    let folder = gemm(flat_gemm());
    let bare = cycles(&folder.json(RUN, "finished"));
    let copy =
        |name: &str, words| built(&format!("l_S_{name}_{name}_l_0_l_{name}_l_1"), words, 1, 3);
    let copies = vec![copy("load_buf0", 600), copy("load_buf1", 500), copy("load_buf2", 30)];
    let modules =
        [("gemm", [copies, flat_gemm()].concat()), ("store_res2_1", vec![copy("store_res2", 30)])];
    let mut data = summary("gemm", 3, &modules);
    data["HlsSolution"]["FlowTarget"] = "vitis".into();
    data["ModuleInfo"]["Metrics"]["store_res2_1"]["Latency"] =
        json!({"LatencyBest": "230", "LatencyWorst": "230"});
    for (bundles, loads) in [([0, 1, 2], 600 + 74), ([0, 0, 1], 600 + 500 + 2 * 74)] {
        for (k, bundle) in bundles.iter().enumerate() {
            data["Args"][format!("v{k}")]["hwRefs"] =
                json!([{"interface": format!("m_axi_gmem{bundle}")}]);
        }
        folder.write_summary(&data);
        assert_near(cycles(&folder.json(RUN, "finished")), loads + bare + 230);
    }
}

#[test]
fn the_labels_of_the_emitted_cpp_are_matched() {
    let folder = gemm(vec![]);
    folder.write("axi.toml", "hls = { interface = 'm_axi', clock_mhz = 100 }");
    folder.json("emit d.mlir --target vitis --directives axi.toml -o cpp", "finished");
    let cpp = folder.read("cpp/kernel.cpp");
    let lines = cpp.lines().filter_map(|line| line.trim().split_once(": for ("));
    let labels: Vec<&str> = lines.map(|(label, _)| label).collect();
    let nests = [(0..2, 600), (2..4, 500), (4..6, 30), (6..9, 3000), (9..10, 5), (10..12, 30)];
    let loops = nests.map(|(levels, trips)| built(&labels[levels].join("_"), trips, 1, 3));
    folder.write_summary(summary("gemm", 3, &[("gemm", loops.into())]));
    let report = folder.json(&format!("{RUN} --deny warnings"), "finished");
    assert_near(cycles(&report), (1130 + 3 * 10) + (2999 + 3) + (4 + 3) + (30 + 7));
}

#[test]
fn a_loop_that_cannot_be_matched_is_named_on_either_side() {
    let report = gemm(flat_gemm()[..1].into()).json(RUN, "finished");
    let [warning] = found(&report, "unmatched-loop")[..] else { panic!("{report}") };
    assert_has(&warning["message"], "loop `n` of `gemm`");
    assert_eq!(warning["line"], 15);

    let report = gemm([flat_gemm(), vec![built("SPARE", 77, 1, 2)]].concat()).json(RUN, "finished");
    let [warning] = found(&report, "unmatched-loop")[..] else { panic!("{report}") };
    assert_has(&warning["message"], "loop `SPARE` of 77 iterations");
}

#[test]
fn an_ii_that_the_hardware_cannot_reach_is_reported() {
    let folder = Folder::new();
    let chase = r#"func.func @top(%next: memref<8xindex>) -> index {
  %start = arith.constant 0 : index
  %end = affine.for %i = 0 to 9 iter_args(%at = %start) -> index {
    %0 = memref.load %next[%at] : memref<8xindex>
    %1 = memref.load %next[%0] : memref<8xindex>
    affine.yield %1 : index
  } {loop_name = "hops"}
  return %end : index
}"#;
    folder.write("d.mlir", chase);
    folder.write_summary(summary("top", 1, &[("top", vec![built("hops", 9, 1, 4)])]));
    let report = folder.json("run d.mlir --timed --schedule out.prj", "finished");
    assert_has(
        &found(&report, "unrealised-schedule")[0]["message"],
        "has II 2 here, and 1 in Vitis",
    );
}

#[test]
fn a_solution_of_another_design_is_invalid() {
    let [nest, last] = [0, 1].map(|k| flat_gemm().remove(k));
    let wrapper = built("l_S_load_buf0_load_buf0_l_0", 64, 1, 3);
    for (top, arguments, loops, reason) in [
        (
            "gemm",
            3,
            vec![built("l_S_i_j_k_0_i_l_j_l_k", 512, 1, 7), last.clone()],
            "of 512 iterations",
        ),
        (
            "gemm",
            3,
            vec![built("l_S_i_j_k_0_k_l_j_l_i", 3000, 1, 7), last.clone()],
            "their nesting",
        ),
        ("gemm", 3, vec![built("TAPS", 19, 1, 2), built("SUM", 20, 1, 4)], "`TAPS` and `SUM`"),
        ("gemm", 3, vec![wrapper, nest.clone(), last.clone()], "copies 64 words"),
        (
            "syrk",
            5,
            vec![nest.clone(), last],
            "its top is `syrk`, not `gemm`, and it has 5 arguments",
        ),
        ("syrk", 3, vec![nest], "other loops"),
        ("syrk", 3, vec![built("A", 3000, 1, 7), built("B", 5, 1, 1)], "or labels"),
    ] {
        let folder = gemm(vec![]);
        folder.write_summary(summary(top, arguments, &[(top, loops)]));
        let error = folder.invalid(RUN);
        assert_eq!(error["code"], "wrong-solution");
        assert_has(&error["message"], reason);
    }
}

#[test]
fn a_solution_that_was_copied_is_read_from_the_file_of_its_own_name() {
    let folder = gemm(flat_gemm());
    let alone = folder.json(RUN, "finished");
    folder.write("out.prj/sol/original_data.json", "{}");
    assert_eq!(folder.json(RUN, "finished")["calls"], alone["calls"]);
}

#[test]
fn a_damaged_or_missing_solution_gets_an_error_that_says_what_is_wrong() {
    let folder = gemm(flat_gemm());
    let refuses = |line: &str, reason: &str| {
        let error = folder.invalid(line);
        assert_eq!(error["code"], "bad-solution");
        assert_has(&error["message"], reason);
    };
    let whole = folder.read("out.prj/sol/sol_data.json");
    for (text, reason) in [
        (whole[..whole.len() / 2].into(), "line 1"),
        ("[]".into(), "sol_data.json"),
        (whole.replace("ClockInfo", "Clock"), "missing field `ClockInfo`"),
        (whole.replace(r#""10""#, r#""0""#), "the clock period `0`"),
        (
            whole.replace(r#"II":"3""#, r#"II":"-3""#),
            "the `PipelineII` of loop `l_S_i_j_k_0_i_l_j_l_k` is `-3`",
        ),
        (whole.replace(r#"II":"3""#, r#"II":"0""#), "`PipelineII`"),
        (whole.replace(r#""40""#, r#""""#), "`PipelineDepth`"),
        (whole.replace(r#""3000""#, r#""many""#), "`TripCount`"),
    ] {
        folder.write_summary(text);
        refuses(RUN, reason);
    }
    folder.write_summary(whole.replace(r#""40""#, r#""4000000000""#));
    assert_eq!(folder.invalid(RUN)["code"], "limit");

    std::fs::create_dir(folder.path("out.prj/other")).unwrap();
    refuses("size d.mlir --schedule out.prj/other", "has no `<solution>_data.json`");
    refuses("size d.mlir --schedule d.mlir", "is not a folder");
    folder.write("out.prj/other/other_data.json", whole);
    refuses("size d.mlir --schedule out.prj", "several solutions");
    assert_eq!(folder.invalid("run d.mlir --schedule out.prj/sol")["code"], "usage");
}
