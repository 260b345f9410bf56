// > Livelock
// > livelock at 7: a `while` loop of `spinner` has come back to the same state, in all that decides its exit, so it never ends
// >   at 7: `spinner` repeats itself here
// >   at 20: stuck behind it: `waiter` waits in `get` on `done` (holding 0 of 2; 0 put, 0 got) for `spinner`
// test report
// The state comes back only after 1009 laps.
func.func @spinner(%done: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c1009 = arith.constant 1009 : i32
  %last = scf.while (%x = %c1) : (i32) -> i32 {
    %go = arith.cmpi ne, %x, %c0 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %rest = arith.remsi %x, %c1009 : i32
    %next = arith.addi %rest, %c1 : i32
    scf.yield %next : i32
  }
  allo.stream_put(%done, [], %c1) : !allo.stream<i32, 2> contains i32
  return
}
func.func @waiter(%done: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%done, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @top() attributes {dataflow} {
  %done = allo.stream_construct() {name = "done"} : !allo.stream<i32, 2>
  func.call @spinner(%done) : (!allo.stream<i32, 2>) -> ()
  func.call @waiter(%done) : (!allo.stream<i32, 2>) -> ()
  return
}
