// > Deadlock
// > deadlock at 4: `reader` waits for a token from `link`, but no unit writes it
// >   at 4: `reader` waits in `get` on `link` (holding 0 of 2; 0 put, 0 got)
// test report
// Nothing writes the stream.
func.func @reader(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%link, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @top() attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @reader(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
