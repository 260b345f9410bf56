//! `--seed`, `--explore` and `--workers`.

use super::*;

/// `taker` tries once to get the token that `giver` puts, and stores it, or 0 if it was too early.
const RACE: &str = r#"func.func @giver(%s: !allo.stream<i32, 1>) attributes {df.kernel} {
  %seven = arith.constant 7 : i32
  allo.stream_put(%s, [], %seven) : !allo.stream<i32, 1> contains i32
  return
}
func.func @taker(%a: memref<1xi32>, %s: !allo.stream<i32, 1>) attributes {df.kernel} {
  %value, %ok = allo.stream_try_get(%s, []) : !allo.stream<i32, 1> -> i32, i1
  affine.store %value, %a[0] : memref<1xi32>
  return
}
func.func @top(%a: memref<1xi32>) attributes {dataflow} {
  %s = allo.stream_construct() {name = "s"} : !allo.stream<i32, 1>
  call @giver(%s) : (!allo.stream<i32, 1>) -> ()
  call @taker(%a, %s) : (memref<1xi32>, !allo.stream<i32, 1>) -> ()
  return
}
"#;

#[test]
fn explore_finds_an_order_that_differs_and_its_seed_replays_it() {
    let folder = Folder::new();
    folder.write("race.mlir", RACE);
    folder.write("early", "[0]");
    folder.write("late", "[7]");
    for workers in [1, 3] {
        folder.json(&format!("run race.mlir -e late --workers {workers}"), "finished");
    }
    let report = folder.json("run race.mlir --explore 50", "mismatch");
    let said = found(&report, "timing-dependent")[0]["repair"].as_str().unwrap();
    let replay = said.split('`').find(|part| part.starts_with("--seed ")).unwrap();
    for engine in ENGINES {
        folder.json(&format!("run race.mlir -e early {replay} --engine {engine}"), "finished");
    }
}

#[test]
fn an_order_that_deadlocks_gives_explore_its_verdict() {
    let folder = Folder::new();
    // If the try comes first and fails, the second put waits for ever.
    let put = RACE.lines().nth(2).unwrap();
    folder.write("race.mlir", RACE.replace(put, &format!("{put}\n{put}")));
    folder.json("run race.mlir", "finished");
    let report = folder.json("run race.mlir --explore 50", "deadlock");
    assert_eq!(
        (found(&report, "timing-dependent").len(), found(&report, "deadlock").len()),
        (1, 1)
    );
}

#[test]
fn explore_says_so_when_every_order_agrees() {
    let folder = Folder::new();
    folder.copy("tests/corpus/poll_spin_try/design.mlir", "spin.mlir");
    let report = folder.json("run spin.mlir --random 1 --explore 20", "finished");
    assert_has(&found(&report, "explored")[0]["message"], "20");
}
