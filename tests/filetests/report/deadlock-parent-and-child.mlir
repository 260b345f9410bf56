// > Deadlock
// > deadlock at 6: `top` and `c` wait for each other
// >   at 11: `top` waits for the units that it started to finish
// >   at 6: `c` waits in `get` on `s` (holding 0 of 2; 0 put, 0 got) for `top`
// test report
// The parent would put the tokens only after its child has finished.
module {
func.func @c(%arg0: memref<8xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s_"} {
  affine.for %i1 = 0 to 8 {
  %2 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
  memref.store %2, %arg0[%i1] {to = "o"} : memref<8xi32>
  } {loop_name = "i"}
  return
}
func.func @top(%arg0: memref<8xi32>) attributes {dataflow, itypes = "s"} {
  %1 = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  func.call @c(%arg0, %1) : (memref<8xi32>, !allo.stream<i32, 2>) -> ()
  affine.for %i2 = 0 to 8 {
  %3 = arith.index_cast %i2 : index to i32
  allo.stream_put(%1, [], %3) : !allo.stream<i32, 2> contains i32
  } {loop_name = "i"}
  return
}
}
