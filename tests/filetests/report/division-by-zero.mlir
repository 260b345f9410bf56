// > Fault
// > division-by-zero at 12: `top` divides by zero
// >   at 14: `top` branches on the value here
// test report
// The quotient decides only an empty branch, and the fault comes only after many equal-looking laps.
func.func @top() {
  %c1 = arith.constant 1 : i32
  %c70000 = arith.constant 70000 : i32
  %last = scf.while (%x = %c70000) : (i32) -> i32 {
    %go = arith.constant true
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.subi %x, %c1 : i32
    %quotient = arith.divsi %c1, %next : i32
    %odd = arith.trunci %quotient : i32 to i1
    scf.if %odd {
    }
    scf.yield %next : i32
  }
  return
}
