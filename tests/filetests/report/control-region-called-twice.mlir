// > Finished
// test report
// Two units take turns at each end of a stream.
module {
func.func @p(%arg0: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "_"} {
  affine.for %i1 = 0 to 8 {
  %2 = arith.index_cast %i1 : index to i32
  allo.stream_put(%arg0, [], %2) : !allo.stream<i32, 2> contains i32
  } {loop_name = "i"}
  return
}
func.func @c(%arg0: memref<8xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s_"} {
  affine.for %i1 = 0 to 8 {
  %2 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
  memref.store %2, %arg0[%i1] {to = "o"} : memref<8xi32>
  } {loop_name = "i"}
  return
}
func.func @ii(%arg0: !allo.stream<i32, 2>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "__"} {
  affine.for %i1 = 0 to 4 {
  %2 = allo.stream_get(%arg0, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%arg1, [], %2) : !allo.stream<i32, 2> contains i32
  } {loop_name = "i"}
  return
}
func.func @inner(%arg0: !allo.stream<i32, 2>, %arg1: !allo.stream<i32, 2>) attributes {dataflow, itypes = "__"} {
  func.call @ii(%arg0, %arg1) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  return
}
func.func @w(%arg0: !allo.stream<i32, 2>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "__"} {
  func.call @inner(%arg0, %arg1) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @inner(%arg0, %arg1) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  return
}
func.func @top(%arg0: memref<8xi32>) attributes {dataflow, itypes = "s"} {
  %1 = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  %2 = allo.stream_construct() {name = "t"} : !allo.stream<i32, 2>
  func.call @p(%1) : (!allo.stream<i32, 2>) -> ()
  func.call @w(%1, %2) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @c(%arg0, %2) : (memref<8xi32>, !allo.stream<i32, 2>) -> ()
  return
}
}
