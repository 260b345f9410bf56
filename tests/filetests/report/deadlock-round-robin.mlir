// > Deadlock
// > deadlock at 26: `client` waits for a token from `grant`, but no unit writes it
// >   at 26: `client` waits in `get` on `grant` (holding 0 of 2; 0 put, 0 got)
// >   at 14: stuck behind it: `arbiter` polls with `empty` on `a` (holding 0 of 2; 0 put, 0 got) for `client`
// >   at 16: stuck behind it: `arbiter` polls with `try_get` on `b` (holding 0 of 2; 0 put, 0 got) for `client`
// test report
// The pointer steers the poller and keeps changing, but it only goes round.
func.func @arbiter(%a: !allo.stream<i32, 2>, %b: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %last = scf.while (%x = %c0) : (i32) -> i32 {
    %go = arith.cmpi slt, %x, %c3 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %first = arith.cmpi eq, %x, %c0 : i32
    scf.if %first {
      %e = allo.stream_empty(%a, []) : !allo.stream<i32, 2> -> i1
    } else {
      %v, %ok = allo.stream_try_get(%b, []) : !allo.stream<i32, 2> -> i32, i1
    }
    %more = arith.addi %x, %c1 : i32
    %next = arith.remsi %more, %c3 : i32
    scf.yield %next : i32
  }
  %y = allo.stream_get(%a, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @client(%a: !allo.stream<i32, 2>, %b: !allo.stream<i32, 2>, %grant: !allo.stream<i32, 2>) attributes {df.kernel} {
  %x = allo.stream_get(%grant, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%a, [], %x) : !allo.stream<i32, 2> contains i32
  allo.stream_put(%b, [], %x) : !allo.stream<i32, 2> contains i32
  return
}
func.func @top() attributes {dataflow} {
  %a = allo.stream_construct() {name = "a"} : !allo.stream<i32, 2>
  %b = allo.stream_construct() {name = "b"} : !allo.stream<i32, 2>
  %grant = allo.stream_construct() {name = "grant"} : !allo.stream<i32, 2>
  func.call @arbiter(%a, %b) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @client(%a, %b, %grant) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  return
}
