//! `run --timed` and `size` on designs that are re-timed.

use super::timed::line;
use super::*;

#[test]
fn a_report_has_all_that_the_circuits_give_but_their_profile() {
    for (case, verdict) in [
        ("mesh_stencil_lines", "finished"),
        ("to_tile_loop", "finished"),
        ("values_leftover_tail", "finished"),
        ("to_tile_loop_carried", "fault"),
    ] {
        let folder = Folder::new();
        for file in ["design.mlir", "in0.npz"] {
            folder.copy(&format!("tests/corpus/{case}/{file}"), file);
        }
        let [retimed, circuits] = ["", "--profile"].map(|flag| {
            let line = format!("run design.mlir -i in0.npz --timed {flag}");
            let mut report = folder.json(&line, verdict);
            report["calls"][0]["profile"] = Value::Null;
            ["calls", "diagnostics", "loops"].map(|key| report.get(key).cloned().unwrap())
        });
        assert_eq!(retimed, circuits, "{case}");
    }
}

#[test]
fn ten_billion_cycles_are_counted_and_sized_without_being_stepped() {
    let folder = line([1, 1000, 1], 2);
    let cycles = |flags: &str| {
        folder.json(&format!("run line.mlir --timed {flags}"), "finished")["calls"][0]["cycles"]
            .as_u64()
    };
    let with_forty_tokens = cycles("--profile").unwrap();
    folder.edit_all("line.mlir", "0 to 40", "0 to 10000040");
    folder.edit("line.mlir", "%a[%i]", "%a[%i mod 40]");
    assert_eq!(cycles(""), Some(with_forty_tokens + 10_000_000 * 1000));
    let sized = folder.json("size line.mlir", "finished");
    assert_eq!(sized["depths"], serde_json::json!({"ahead": 2, "behind": 2}));
}

#[test]
fn sizing_for_throughput_keeps_to_a_budget_of_cycles() {
    line([1, 1, 1], 2).json("size line.mlir --throughput --max-steps 30", "inconclusive");
}
