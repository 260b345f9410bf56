// > Deadlock
// > deadlock at 6: `watcher` watches `link`, which no unit will change again
// >   at 6: `watcher` polls with `full` on `link` (holding 1 of 2; 1 put, 0 got)
// test report
// The watcher holds neither end of the stream, which never fills.
func.func @watcher(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %true = arith.constant true
  scf.while : () -> () {
    %full = allo.stream_full(%link, []) : !allo.stream<i32, 2> -> i1
    %again = arith.xori %full, %true : i1
    scf.condition(%again)
  } do {
    scf.yield
  }
  return
}
func.func @giver(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  allo.stream_put(%link, [], %one) : !allo.stream<i32, 2> contains i32
  return
}
func.func @top() attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  call @watcher(%link) : (!allo.stream<i32, 2>) -> ()
  call @giver(%link) : (!allo.stream<i32, 2>) -> ()
  return
}
