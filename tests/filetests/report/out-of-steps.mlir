// > OutOfSteps
// > out-of-steps at 0: the budget of 100000 steps ran out, and nothing was proved
// >   at 7: `top` was running here
// test report --max-steps=100000
// The counter takes four billion laps to come round.
func.func @top() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %last = scf.while (%x = %c1) : (i32) -> i32 {
    %go = arith.cmpi ne, %x, %c0 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.addi %x, %c2 : i32
    scf.yield %next : i32
  }
  return
}
