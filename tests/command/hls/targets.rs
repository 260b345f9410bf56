//! What Catapult and TAPA take, and what they refuse.

use super::*;

/// Waits until `link` is not empty, and then gets from it.
const TAKER: &str = r#"func.func @give(%s: !allo.stream<i32, 1>) attributes {df.kernel} {
  %seven = arith.constant 7 : i32
  allo.stream_put(%s, [], %seven) : !allo.stream<i32, 1> contains i32
  return
}
func.func @take(%out: memref<2xi32>, %s: !allo.stream<i32, 1>) attributes {df.kernel} {
  scf.while : () -> () {
    %empty = allo.stream_empty(%s, []) : !allo.stream<i32, 1> -> i1
    scf.condition(%empty)
  } do {
    @MEANWHILE@
    scf.yield
  }
  @THEN@
  %0 = allo.stream_get(%s, []) : !allo.stream<i32, 1> -> i32
  affine.store %0, %out[0] : memref<2xi32>
  return
}
func.func @top(%out: memref<2xi32>) attributes {dataflow, itypes = "s"} {
  %s = allo.stream_construct() {name = "link"} : !allo.stream<i32, 1>
  call @take(%out, %s) : (memref<2xi32>, !allo.stream<i32, 1>) -> ()
  call @give(%s) : (!allo.stream<i32, 1>) -> ()
  return
}
"#;

#[test]
fn catapult_blocks_in_place_of_a_spin_until_success() {
    let folder = case("poll_spin_try");
    folder.json("cosim design.mlir --csim=catapult -i in0.npz --expect out0.npz", "finished");
    folder.json("emit design.mlir --target catapult -o hls", "finished");
    let kernel = folder.read("hls/kernel.cpp");
    assert_has(&kernel, "slot.write(src[i]);");
    assert_has(&kernel, "#pragma hls_fifo_depth 1\n  static ac_channel<int32_t> slot;");
}

#[test]
fn catapult_refuses_a_probe_whose_failure_or_delay_can_be_seen() {
    let (folder, mark) =
        (Folder::new(), "%one = arith.constant 1 : i32 affine.store %one, %out[1] : memref<2xi32>");
    for (meanwhile, then, verdict) in
        [("", "", "finished"), (mark, "", "refused"), ("", mark, "refused")]
    {
        folder.write("taker.mlir", TAKER.replace("@MEANWHILE@", meanwhile).replace("@THEN@", then));
        let report = folder.json("emit taker.mlir --target catapult -o hls", verdict);
        assert!(found(&report, "non-blocking").iter().all(|it| it["line"] == 8));
    }
    let report = case("poll_arbiter_round_robin")
        .json("emit design.mlir --target catapult -o hls", "refused");
    assert_eq!(found(&report, "non-blocking").len(), 3);
}

#[test]
fn tapa_runs_nested_tasks_with_feedback() {
    let folder = case("values_nested_feedback");
    let report =
        folder.json("cosim design.mlir --csim=tapa -i in0.npz --expect out0.npz", "finished");
    assert_eq!(report["csim"]["target"], "tapa");
    folder.json("emit design.mlir --target tapa -o hls", "finished");
    assert_has(folder.read("hls/kernel.cpp"), "tapa::stream<int32_t, 1> offer(\"offer\");");
}

#[test]
fn tapa_refuses_a_probe_at_its_line_and_by_its_name() {
    let report = case("poll_spin_try").json("emit design.mlir --target tapa -o hls", "refused");
    let errors = found(&report, "non-blocking");
    assert_eq!([&errors[0]["line"], &errors[1]["line"]], [16, 35]);
    assert_has(&errors[1]["message"], "`try_put` on `slot` in `giver_0` is non-blocking");
}
