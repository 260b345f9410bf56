// > Fault
// > loop-step at 10: `top` enters a `for` loop whose step is -2, and makes no iteration: its hardware only counts upwards
// test report
// Python would count down.
func.func @top() {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %variable = memref.alloc() : memref<index>
  %down = arith.constant -2 : index
  affine.store %down, %variable[] : memref<index>
  %by = affine.load %variable[] : memref<index>
  scf.for %i = %four to %zero step %by {
  }
  return
}
