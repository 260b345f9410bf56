// > Deadlock
// > deadlock at 4: `early` waits for a token from `link`, but `late`, which writes it, does not start until this region has ended
// >   at 4: `early` waits in `get` on `link` (holding 0 of 2; 0 put, 0 got) for `late`
// test report
// A unit inside a nested region waits for one that the region has not yet reached.
func.func @early(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%link, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @late(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  allo.stream_put(%link, [], %c1) : !allo.stream<i32, 2> contains i32
  return
}
func.func @first(%link: !allo.stream<i32, 2>) attributes {dataflow} {
  func.call @early(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
func.func @second(%link: !allo.stream<i32, 2>) attributes {dataflow} {
  func.call @late(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
func.func @both(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  func.call @first(%link) : (!allo.stream<i32, 2>) -> ()
  func.call @second(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
func.func @top() attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @both(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
