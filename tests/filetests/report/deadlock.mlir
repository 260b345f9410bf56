// > Deadlock
// > deadlock at 11: `left` and `right` wait for each other
// >   at 11: `left` waits in `get` on `reply` (holding 0 of 2; 0 put, 0 got) for `right`
// >   at 17: `right` waits in `get` on `ask` (holding 0 of 2; 0 put, 0 got) for `left`
// >   at 6: stuck behind it: `feeder` waits in `put` on `feed` (holding 2 of 2; 2 put, 0 got) for `left`
// test report
// The cycle comes first, and the feeder that it backs up is folded under it.
func.func @feeder(%feed: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  affine.for %i = 0 to 9 {
    allo.stream_put(%feed, [], %c1) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func @left(%feed: !allo.stream<i32, 2>, %ask: !allo.stream<i32, 2>, %reply: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%reply, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%ask, [], %x) : !allo.stream<i32, 2> contains i32
  %y = allo.stream_get(%feed, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @right(%ask: !allo.stream<i32, 2>, %reply: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%ask, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%reply, [], %x) : !allo.stream<i32, 2> contains i32
  return
}
func.func @top() attributes {dataflow} {
  %feed = allo.stream_construct() {name = "feed"} : !allo.stream<i32, 2>
  %ask = allo.stream_construct() {name = "ask"} : !allo.stream<i32, 2>
  %reply = allo.stream_construct() {name = "reply"} : !allo.stream<i32, 2>
  func.call @feeder(%feed) : (!allo.stream<i32, 2>) -> ()
  func.call @left(%feed, %ask, %reply) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @right(%ask, %reply) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  return
}
