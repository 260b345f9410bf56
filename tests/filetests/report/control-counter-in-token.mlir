// > Finished
// test report
// The count lives in the stream, and nowhere else when a lap ends.
func.func @top() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c100000 = arith.constant 100000 : i32
  %ring = allo.stream_construct() {name = "ring"} : !allo.stream<i32, 2>
  allo.stream_put(%ring, [], %c100000) : !allo.stream<i32, 2> contains i32
  %last = scf.while (%x = %c1) : (i32) -> i32 {
    %go = arith.cmpi ne, %x, %c0 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %n = allo.stream_get(%ring, []) : !allo.stream<i32, 2> -> i32
    %less = arith.subi %n, %c1 : i32
    allo.stream_put(%ring, [], %less) : !allo.stream<i32, 2> contains i32
    %next = arith.minsi %less, %c1 : i32
    scf.yield %next : i32
  }
  %rest = allo.stream_get(%ring, []) : !allo.stream<i32, 2> -> i32
  return
}
