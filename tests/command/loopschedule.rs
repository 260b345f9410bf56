//! CIRCT's `loopschedule`, printed and read, and what `emit --target calyx` refuses.

use serde_json::json;

use super::*;

/// Prints `accepted` or `rejected` for each file, as CIRCT's own parser and verifier decide.
const VERIFY: &str = r#"
import sys
from pycde import circt
from pycde.circt import ir, passmanager
with ir.Context() as context, ir.Location.unknown():
    circt.register_dialects(context)
    context.allow_unregistered_dialects = True
    # Running the pass loads the dialect.
    loader = passmanager.PassManager.parse("builtin.module(func.func(convert-affine-to-loopschedule))")
    loader.run(ir.Module.parse("module {}").operation)
    for name in sys.argv[1:]:
        try:
            module = ir.Module.parse(open(name).read())
            module.operation.verify()
            open(name + ".generic", "w").write(module.operation.get_asm(print_generic_op_form=True))
            print("accepted")
        except ir.MLIRError as error:
            print("rejected", name, repr(str(error)))
"#;

/// Squares each odd element in place, and returns the sum of all the squares. Stage 6 is later than
/// any scheduler would choose.
const SQUARES: &str = r#"func.func @top(%a: memref<4xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %total = loopschedule.pipeline II = 1 trip_count = 4 iter_args(%i = %c0, %sum = %zero) : (index, i32) -> i32 {
    %more = arith.cmpi ult, %i, %c4 : index
    loopschedule.register %more : i1
  } do {
    %0:2 = loopschedule.pipeline.stage start = 0 {
      %x = memref.load %a[%i] : memref<4xi32>
      %next = arith.addi %i, %c1 : index
      loopschedule.register %x, %next : i32, index
    } : i32, index
    %1:2 = loopschedule.pipeline.stage start = 1 {
      %square = arith.muli %0#0, %0#0 : i32
      %odd = arith.trunci %0#0 : i32 to i1
      loopschedule.register %square, %odd : i32, i1
    } : i32, i1
    %2 = loopschedule.pipeline.stage start = 4 {
      %new = arith.addi %sum, %1#0 : i32
      loopschedule.register %new : i32
    } : i32
    loopschedule.pipeline.stage start = 6 when %1#1 {
      memref.store %1#0, %a[%i] : memref<4xi32>
      loopschedule.register
    }
    loopschedule.terminator iter_args(%0#1, %2), results(%2) : (index, i32) -> i32
  }
  return %total : i32
}
"#;

fn squares() -> Folder {
    let folder = Folder::new();
    folder.write("squares.mlir", SQUARES);
    folder.write("in.json", r#"{"arg0": [3, 4, -5, 6]}"#);
    folder.write("out.json", r#"{"arg0": [9, 4, 25, 6], "ret0": 86}"#);
    folder
}

/// CIRCT's verdict on each file, unless it is not installed. Each that it accepts is also written in
/// generic form, as `NAME.generic`.
fn circt(folder: &Folder, names: &[String]) -> Option<Vec<String>> {
    let done = Command::new("python3")
        .current_dir(folder.path(""))
        .args(["-c", VERIFY])
        .args(names)
        .output();
    let Some(done) =
        done.ok().filter(|it| !String::from_utf8_lossy(&it.stderr).contains("No module named"))
    else {
        skip("pycde is not installed");
        return None;
    };
    let said = String::from_utf8(done.assert().success().get_output().stdout.clone()).unwrap();
    Some(said.lines().map(String::from).collect())
}

/// The II and the depth of each loop in the Verilog.
fn timing(folder: &Folder, design: &str) -> Value {
    let report = folder.json(&format!("emit {design} --target verilog -o rtl"), "finished");
    std::fs::remove_dir_all(folder.path("rtl")).unwrap();
    report["loops"].as_array().unwrap().iter().map(|it| json!([it["ii"], it["depth"]])).collect()
}

#[test]
fn circt_accepts_every_example_and_case_and_each_reads_back_to_its_results_and_its_schedule() {
    let mut designs = vec![
        ("examples/systolic", "in.npz", "out.npz", ""),
        ("examples/deadlock", "in.json", "out.json", "--depth bypass=12"),
        ("examples/histogram", "in.json", "out.json", ""),
        ("examples/stall", "in.json", "out.json", "--directives stall.toml"),
        (
            "examples/tilecore",
            "calls/stress_random_00.in.npz",
            "calls/stress_random_00.out.npz",
            "",
        ),
    ];
    let cases = [
        "lang_int_odd_ports",
        "lang_struct",
        "lang_view_slices",
        "poll_arbiter_round_robin",
        "values_block_reuse",
        "values_fixed_mac",
        "values_float16",
        "values_nested_feedback",
        "values_stateful_array",
    ]
    .map(|name| format!("tests/corpus/{name}"));
    designs.extend(cases.iter().map(|case| (&**case, "in0.npz", "out0.npz", "")));
    let (folder, mut printed) = (Folder::new(), Vec::new());
    folder.copy("examples/stall/stall.toml", "stall.toml");
    for (source, input, output, flags) in designs {
        println!("{source}");
        for (file, name) in [("design.mlir", "design.mlir"), (input, "in"), (output, "out")] {
            folder.copy(&format!("{source}/{file}"), name);
        }
        let name = source.replace('/', "-");
        folder
            .json(&format!("emit design.mlir {flags} --target loopschedule -o {name}"), "finished");
        assert_has(folder.read(&name), "loopschedule.pipeline II");
        folder.json(&format!("run {name} -i in -e out"), "finished");
        assert_eq!(timing(&folder, &name), timing(&folder, &format!("design.mlir {flags}")));
        printed.push(name);
    }
    assert_has(folder.read("examples-stall"), "pipeline_style = \"stall\"");
    assert_has(folder.read("examples-histogram"), "dependence = ");
    let Some(verdicts) = circt(&folder, &printed) else { return };
    assert_eq!(verdicts, vec!["accepted"; printed.len()]);
}

#[test]
fn pinned_stages_give_the_published_counts_after_they_are_printed_and_read_back() {
    let folder = Folder::new();
    for name in ["design.mlir", "in0.npz", "pins.toml"] {
        folder.copy(&format!("tests/designs/late-redirect/{name}"), name);
    }
    folder.json(
        "emit design.mlir --directives pins.toml --target loopschedule -o staged",
        "finished",
    );
    folder.json("run staged --timed -i in0.npz --output got.json", "finished");
    let got = folder.read_json("got.json");
    assert_eq!((&got["arg1"], &got["arg2"]), (&json!([955]), &json!([51])));
}

#[test]
fn a_given_pipeline_runs_in_both_engines_and_reaches_verilog_with_its_stages() {
    let folder = squares();
    // With `ne`, it is not known to count, so a store may meet the next load.
    folder.write("tested.mlir", SQUARES.replace("cmpi ult", "cmpi ne").replace("II = 1", "II = 7"));
    folder.text("emit squares.mlir --target mlir -o plain.mlir", 0);
    folder.text("emit squares.mlir --target loopschedule -o again.mlir", 0);
    let mut designs =
        vec![("squares.mlir", 1), ("tested.mlir", 7), ("plain.mlir", 1), ("again.mlir", 1)];
    designs.extend(circt(&folder, &["squares.mlir".into()]).map(|_| ("squares.mlir.generic", 1)));
    for (design, ii) in designs {
        for engine in ENGINES {
            folder.json(
                &format!("run {design} --engine {engine} -i in.json -e out.json"),
                "finished",
            );
        }
        assert_eq!(timing(&folder, design), json!([[ii, 7]]), "{design}");
    }
    if have_verilator() {
        let report = folder.json("cosim squares.mlir -i in.json -e out.json", "finished");
        // A cycle before the loop and one after, and ten for four iterations of seven stages.
        assert!((12..=13).contains(&report["calls"][0]["cycles"].as_u64().unwrap()), "{report}");
    }
}

#[test]
fn a_pipeline_that_never_starts_gives_what_it_would_have_carried() {
    let folder = squares();
    folder.write("out.json", r#"{"arg0": [3, 4, -5, 6], "ret0": 7}"#);
    for test in ["ult, %i, %c0", "ugt, %i, %c4"] {
        let text =
            SQUARES.replace("ult, %i, %c4", test).replace("constant 0 : i32", "constant 7 : i32");
        folder.write("never.mlir", text.replace("II = 1", "II = 7"));
        folder.json("run never.mlir -i in.json -e out.json", "finished");
    }
}

#[test]
fn a_schedule_that_circt_accepts_but_no_hardware_can_keep_is_refused() {
    let (folder, mut names) = (squares(), Vec::new());
    let load = "%x = memref.load %a[%i] : memref<4xi32>";
    for (old, new, reason, repair) in [
        ("%1#0, %a[%i]", "%2, %a[%0#1]".into(), "read after a write of `arg0`", "II = 3"),
        ("addi %sum, %1#0", "divui %sum, %1#0".into(), "a recurrence", "II = 35"),
        (
            load,
            format!("{}\n%x = arith.subi %zero, %y : i32", load.replace("%x", "%y")),
            "must follow load",
            "stage 1",
        ),
    ] {
        let name = format!("{}.mlir", names.len());
        folder.write(&name, SQUARES.replace(old, &new));
        for command in ["check", "run"] {
            let report = folder.json(&format!("{command} {name}"), "refused");
            assert_has(&found(&report, "illegal-schedule")[0]["message"], reason);
            assert_has(&found(&report, "illegal-schedule")[0]["repair"], repair);
        }
        names.push(name);
    }
    let Some(verdicts) = circt(&folder, &names) else { return };
    assert_eq!(verdicts, ["accepted"; 3]);
}

#[test]
fn each_rule_of_circts_verifier_is_kept_and_circt_agrees() {
    let (folder, mut names) = (squares(), Vec::new());
    let stages =
        &SQUARES[SQUARES.find("%0:2 =").unwrap()..SQUARES.find("loopschedule.terminator").unwrap()];
    let no_stage =
        SQUARES.replace(stages, "").replace("(%0#1, %2), results(%2)", "(%i, %sum), results(%sum)");
    let stray = "loopschedule.pipeline.stage start = 0 {\nloopschedule.register\n}\nreturn";
    for (old, new, said) in [
        (
            "%more = arith",
            "%y = memref.load %a[%i] : memref<4xi32>\n%more = arith",
            "combinational",
        ),
        ("register %more : i1", "register %i : index", "a single `i1`"),
        ("register %more : i1", "register %more, %more : i1, i1", "a single `i1`"),
        ("%0:2 =", "%y = arith.addi %i, %i : index\n%0:2 =", "in none of its stages"),
        (SQUARES, &no_stage, "has no stage"),
        ("start = 0", "start = -1", "negative"),
        ("start = 4", "start = 1", "after the one before, which is 1"),
        ("when %1#1", "when %1#0", "not one `i1`"),
        ("register %new : i32", "register %i : index", "the results of its stage"),
        (
            "(%0#1, %2), results(%2) : (index, i32)",
            "(%2), results(%2) : (i32)",
            "the `iter_args` of its",
        ),
        (
            "results(%2) : (index, i32) -> i32",
            "results(%0#1) : (index, i32) -> index",
            "the results of its pipeline",
        ),
        ("iter_args(%0#1, %2)", "iter_args(%i, %2)", "not the result of a stage"),
        ("results(%2)", "results(%zero)", "not the result of a stage"),
        ("return", stray, "has no place in `func.func`"),
    ] {
        let name = format!("{}.mlir", names.len());
        folder.write(&name, SQUARES.replace(old, new));
        let error = folder.invalid(&format!("check {name}"));
        assert_has(&error["message"], said);
        assert!(error["code"] == "bad-pipeline" && error["line"].is_u64(), "{error}");
        names.push(name);
    }
    let Some(verdicts) = circt(&folder, &names) else { return };
    assert!(
        verdicts.len() == names.len() && verdicts.iter().all(|it| it.starts_with("rejected")),
        "{verdicts:#?}"
    );
}

#[test]
fn names_of_any_kind_stay_text() {
    let folder = Folder::new();
    let name = r#""} \22\0A// %0 \5C""#;
    let design = DIVIDE
        .replace("@top", &format!("@{name}"))
        .replace("  }\n", &format!("  }} {{loop_name = {name}}}\n"));
    folder.write("odd.mlir", design.replace("%a[%i]", &format!("%a[%i] {{from = {name}}}")));
    folder.json("emit odd.mlir --target loopschedule -o staged", "finished");
    folder.json("run staged -i in.json -e out.json", "finished");
    let report = folder.json("emit staged --target verilog -o rtl", "finished");
    assert_eq!(report["loops"][0]["loop"], "} \"\n// %0 \\");
    let Some(verdicts) = circt(&folder, &["staged".into()]) else { return };
    assert_eq!(verdicts, ["accepted"]);
}

#[test]
fn calyx_refuses_streams_and_floats_by_name() {
    let folder = Folder::new();
    let through_floats = "%f = arith.sitofp %0 : i32 to f32\n%1 = arith.fptosi %f : f32 to i32 //";
    folder.write("cast.mlir", DIVIDE.replace("%1 = arith.divsi", through_floats));
    folder.copy("tests/corpus/lang_linalg_softmax/design.mlir", "softmax.mlir");
    for (design, said) in [
        ("stuck", "no streams, and `bypass` is one"),
        ("cast", "`top` computes in f32"),
        ("softmax", "holds float32"),
    ] {
        let report =
            folder.json(&format!("emit {design}.mlir --target calyx -o out.futil"), "refused");
        assert_has(&found(&report, "unsupported")[0]["message"], said);
        assert!(!folder.path("out.futil").exists());
    }
    assert_has(folder.text("emit divide.mlir --target calyx", 0).0, "@external arg1 =");
}
