// > Fault
// > loop-step at 9: `top` enters a `for` loop whose step is 0, so it would never reach its bound
// test report
// The step is loaded, and is zero.
func.func @top(%step: memref<index>) {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %by = memref.load %step[] : memref<index>
  scf.for %i = %four to %zero step %by {
  }
  scf.for %i = %zero to %four step %by {
  }
  return
}
