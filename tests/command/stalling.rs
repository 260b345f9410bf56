//! Deadlocks that only hardware has: their repairs, and depths that avoid them.

use allo_sim_driver::{Input, Job, Session};
use allo_sim_ir::{Data, Type};
use allo_sim_testbench::Tensor;
use serde_json::json;

use super::*;

/// It has `bursts.mlir`, whose stream `early` needs depth 5 untimed and 6 in a pipeline that stalls.
fn bursts() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/designs/two-bursts.mlir", "bursts.mlir");
    folder.copy("examples/stall/design.mlir", "square.mlir");
    folder.write("drain.toml", "[pipelines]\nstyle = 'drain'");
    folder
}

fn cycles(report: &Value) -> u64 {
    report["calls"][0]["cycles"].as_u64().unwrap()
}

#[test]
fn a_deadlock_of_the_style_alone_has_both_repairs_and_each_works() {
    let folder = bursts();
    let line = "run bursts.mlir --depth early=5";
    folder.json(line, "finished");
    let report = folder.json(&format!("{line} --timed"), "deadlock");
    let repair = found(&report, "stall-deadlock")[0]["repair"].as_str().unwrap();
    assert_has(repair, r#"`s.pipeline("adder_0:i", style="flp")`"#);
    assert_has(repair, "--depth early=6");
    assert_has(&found(&report, "depth-cure")[0]["notes"], "cycles");

    folder.json("run bursts.mlir --depth early=6 --timed", "finished");
    folder.write("adder.toml", "[[step]]\nop = 'style'\nloop = 'adder_0:i'\nstyle = 'flp'");
    folder.json(&format!("{line} --timed --directives adder.toml"), "finished");
}

#[test]
fn the_line_of_allo_keeps_the_ii_and_tells_loops_of_one_name_apart() {
    let folder = bursts();
    let idle = "  } {loop_name = \"i\", op_name = \"S_i_0\", pipeline_ii = 2 : ui32}
  affine.for %i = 0 to 6 {
  } {loop_name = \"i\", op_name = \"S_i_1\"}
  return
}
func.func @top";
    let last = "  } {loop_name = \"i\", op_name = \"S_i_0\"}\n  return\n}\nfunc.func @top";
    folder.write("twice.mlir", folder.read("bursts.mlir").replace(last, idle));
    let report = folder.json("run twice.mlir --depth early=5 --timed", "deadlock");
    assert_has(
        found(&report, "stall-deadlock")[0]["repair"].as_str().unwrap(),
        r#"s.pipeline(s.get_loops("adder_0")["S_i_0"]["i"], initiation_interval=2, style="flp")"#,
    );
}

#[test]
fn where_many_loops_are_frozen_the_repair_has_them_all_drain() {
    let folder = bursts();
    folder.copy("tests/corpus/mesh_systolic_fir_half/design.mlir", "chain.mlir");
    let report = folder.json("run chain.mlir --timed", "deadlock");
    let repair = found(&report, "stall-deadlock")[0]["repair"].as_str().unwrap();
    assert_has(repair, r#"`style = "drain"` under [pipelines]"#);
    folder.json("run chain.mlir --timed --directives drain.toml", "finished");
    let depths = found(&report, "depth-cure")[0]["repair"].as_str().unwrap();
    folder.json(&format!("run chain.mlir --timed {depths}"), "finished");
}

#[test]
fn size_and_the_cure_of_a_plain_run_give_the_depth_that_the_style_needs() {
    let folder = bursts();
    for (flags, depth) in [("", 6), ("--directives drain.toml", 5)] {
        let sized = folder.json(&format!("size bursts.mlir {flags}"), "finished");
        assert_eq!(sized["depths"], json!({"early": depth, "late": 2}));
        let stuck = folder.json(&format!("run bursts.mlir {flags}"), "deadlock");
        assert_eq!(found(&stuck, "depth-cure")[0]["repair"], format!("--depth early={depth}"));
    }
}

#[test]
fn depths_come_with_their_cycles_and_those_of_deeper_fifos() {
    let folder = bursts();
    let timed =
        |depths| cycles(&folder.json(&format!("run bursts.mlir --timed {depths}"), "finished"));
    let (least, deep) =
        (timed("--depth early=6 --depth late=1"), timed("--depth early=9 --depth late=9"));
    assert!(deep < least, "depth 1 halves the throughput");
    let sized = folder.json("size bursts.mlir --shrink", "finished");
    assert_eq!(sized["cycle_cost"], json!({"cycles": least, "deeper_cycles": deep}));
    let cost = format!("takes {least} cycles, {} more than the {deep} of", least - deep);
    assert_has(folder.text("size bursts.mlir --shrink", 0).0, &cost);
    let stuck = folder.json("run bursts.mlir --depth late=1", "deadlock");
    assert_has(&found(&stuck, "depth-cure")[0]["notes"], &cost);
}

#[test]
fn a_skip_connection_is_sized_to_the_least_depth_that_finishes_in_hardware() {
    let folder = Folder::new();
    for name in ["design.mlir", "in0.npz"] {
        folder.copy(&format!("tests/corpus/vitis_size_stall/{name}"), name);
    }
    let sized = folder.json("size design.mlir -i in0.npz --depth skip=4", "finished");
    let depths = sized["depths"].as_object().unwrap();
    let flags: String =
        depths.iter().map(|(name, depth)| format!(" --depth {name}={depth}")).collect();
    folder.json(&format!("run design.mlir -i in0.npz --timed{flags}"), "finished");
    let skip = depths["skip"].as_u64().unwrap();
    let less = flags.replace(&format!("skip={skip}"), &format!("skip={}", skip - 1));
    folder.json(&format!("run design.mlir -i in0.npz{less}"), "finished");
    folder.json(&format!("run design.mlir -i in0.npz --timed{less}"), "deadlock");
}

#[test]
fn size_gives_no_depths_where_only_draining_helps() {
    let folder = bursts();
    let report = folder.json("size square.mlir -o d.toml", "deadlock");
    assert_eq!(
        (&report["diagnostics"][0]["code"], &report["depths"]),
        (&json!("stall-deadlock"), &Value::Null)
    );
    assert!(!folder.path("d.toml").exists());
    folder.json("size square.mlir --directives drain.toml", "finished");
}

#[test]
fn a_design_with_no_hardware_is_sized_untimed_and_told_so() {
    let folder = bursts();
    let slow =
        folder.read("bursts.mlir").replace("\"S_j_1\"", "\"S_j_1\", pipeline_ii = 100000 : ui32");
    folder.write("slow.mlir", slow);
    let sized = folder.json("size slow.mlir", "finished");
    assert_eq!((&sized["depths"]["early"], &sized["cycle_cost"]), (&json!(5), &Value::Null));
    assert_has(&found(&sized, "sized-untimed")[0]["message"], "cycles in this schedule");
    let stuck = folder.json("run slow.mlir", "deadlock");
    assert_has(&found(&stuck, "depth-cure")[0]["notes"], "only run untimed");
}

#[test]
fn the_cure_that_a_session_offers_finishes_in_hardware_too() {
    let design = Input::File(repository().join("tests/designs/two-bursts.mlir"));
    let job = Job { design, ..Job::default() };
    let mut session =
        Session::open(job, Default::default(), Default::default(), Default::default()).0.unwrap();
    let zeros = || Tensor { shape: vec![6], data: Data::zeros(Type::Int(32), 6) };
    let report = session.call(vec![zeros(), zeros()]).err().unwrap().to_json();
    assert_eq!(found(&report, "depth-cure")[0]["repair"], "--depth early=6");
}
