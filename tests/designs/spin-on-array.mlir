// One unit spins on an array until the other has made as many probes as its argument says.
module {
func.func @a(%arg0: memref<4xi32>) attributes {df.kernel, itypes = "s"} {
  %1 = arith.constant 0 : i32
  %2 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %1, %2[] {to = "n"} : memref<i32>
  scf.while : () -> () {
  %3 = arith.constant 2 : i32
  %4 = arith.index_cast %3 : i32 to index
  %5 = memref.load %arg0[%4] {from = "o"} : memref<4xi32>
  %6 = arith.constant 1 : i32
  %7 = arith.cmpi ne, %5, %6 : i32
  scf.condition(%7)
  } do {
  %8 = affine.load %2[] {from = "n"} : memref<i32>
  %9 = arith.constant 1 : i32
  %10 = arith.addi %8, %9 : i32
  affine.store %10, %2[] {to = "n"} : memref<i32>
  scf.yield
  }
  return
}
func.func @b(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 1>, %arg2: i32) attributes {df.kernel, itypes = "s_s"} {
  %2 = arith.constant 0 : index
  %3 = arith.index_cast %arg2 : i32 to index
  %4 = arith.constant 1 : index
  scf.for %i1 = %2 to %3 step %4 {
  %d5, %s5 = allo.stream_try_get(%arg1, []) : !allo.stream<i32, 1> -> i32, i1
  %6 = memref.alloc() {name = "v"} : memref<i32>
  affine.store %d5, %6[] {to = "v"} : memref<i32>
  %7 = arith.extui %s5 : i1 to i32
  %8 = memref.alloc() {name = "ok"} : memref<i32>
  affine.store %7, %8[] {to = "ok"} : memref<i32>
  } {loop_name = "i"}
  %9 = arith.constant 1 : i32
  %10 = arith.constant 2 : i32
  %11 = arith.index_cast %10 : i32 to index
  memref.store %9, %arg0[%11] {to = "o"} : memref<4xi32>
  return
}
func.func @c(%arg0: !allo.stream<i32, 1>) attributes {df.kernel, itypes = "_"} {
  %1 = arith.constant 1 : i32
  allo.stream_put(%arg0, [], %1) : !allo.stream<i32, 1> contains i32
  return
}
func.func @top(%arg0: memref<4xi32>, %arg1: i32) attributes {dataflow, itypes = "ss"} {
  %1 = allo.stream_construct() {name = "t"} : !allo.stream<i32, 1>
  func.call @c(%1) : (!allo.stream<i32, 1>) -> ()
  func.call @a(%arg0) : (memref<4xi32>) -> ()
  func.call @b(%arg0, %1, %arg1) : (memref<4xi32>, !allo.stream<i32, 1>, i32) -> ()
  return
}
}
