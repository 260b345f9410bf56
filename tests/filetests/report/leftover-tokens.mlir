// > Deadlock
// > deadlock at 6: `giver` waits for room in `link`, but `taker`, which reads it, has finished
// >   at 6: `giver` waits in `put` on `link` (holding 2 of 2; 5 put, 3 got) for `taker`, which has finished
// >   at 15: a likely cause: `link` still held 1 token from an earlier entry to its region, and its reader got that first
// > leftover-tokens at 15: 1 token left in `link` when its region ended: `giver` put 2, and `taker` got 1
// test report
// The region is entered three times, and each time starts with an empty stream.
func.func @giver(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  affine.for %i = 0 to 2 {
    allo.stream_put(%link, [], %c1) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func @taker(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%link, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @inner() attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @giver(%link) : (!allo.stream<i32, 2>) -> ()
  func.call @taker(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
func.func @top() {
  affine.for %i = 0 to 3 {
    func.call @inner() : () -> ()
  }
  return
}
