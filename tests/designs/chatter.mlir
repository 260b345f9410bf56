// Moves tokens for ever. It probes, so the simulator's proof of that does not spare the hardware.
func.func @talker(%s: !allo.stream<i8, 2>) attributes {df.kernel} {
  %true = arith.constant true
  %one = arith.constant 1 : i8
  %last = scf.while (%before = %one) : (i8) -> i8 {
    scf.condition(%true) %before : i8
  } do {
  ^bb0(%word: i8):
    %sent = allo.stream_try_put(%s, [], %word) : !allo.stream<i8, 2> contains i8 -> i1
    %next = arith.addi %word, %one : i8
    scf.yield %next : i8
  }
  return
}
func.func @listener(%s: !allo.stream<i8, 2>) attributes {df.kernel} {
  %true = arith.constant true
  scf.while : () -> () {
    scf.condition(%true)
  } do {
    %token = allo.stream_get(%s, []) : !allo.stream<i8, 2> -> i8
    scf.yield
  }
  return
}
func.func @chatter() attributes {dataflow} {
  %s = allo.stream_construct() {name = "words"} : !allo.stream<i8, 2>
  call @talker(%s) : (!allo.stream<i8, 2>) -> ()
  call @listener(%s) : (!allo.stream<i8, 2>) -> ()
  return
}
