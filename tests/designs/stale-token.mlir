// The producer sends each running count, and the consumer keeps only the first.
module {
func.func @a(%arg0: memref<8xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s_"} {
  %1 = memref.alloc() {name = "h"} : memref<4xi32>
  %2 = arith.constant 0 : i32
  linalg.fill ins(%2 : i32) outs(%1 : memref<4xi32>)
  affine.for %i3 = 0 to 8 {
  %4 = memref.load %arg0[%i3] {from = "x"} : memref<8xi32>
  %5 = arith.constant 3 : i32
  %6 = arith.andi %4, %5 : i32
  %7 = arith.index_cast %6 : i32 to index
  %8 = memref.load %1[%7] {from = "h"} : memref<4xi32>
  %9 = arith.constant 1 : i32
  %10 = arith.addi %8, %9 : i32
  %11 = memref.alloc() {name = "v"} : memref<i32>
  affine.store %10, %11[] {to = "v"} : memref<i32>
  %12 = affine.load %11[] {from = "v"} : memref<i32>
  %13 = memref.load %arg0[%i3] {from = "x"} : memref<8xi32>
  %14 = arith.constant 3 : i32
  %15 = arith.andi %13, %14 : i32
  %16 = arith.index_cast %15 : i32 to index
  memref.store %12, %1[%16] {to = "h"} : memref<4xi32>
  %17 = affine.load %11[] {from = "v"} : memref<i32>
  allo.stream_put(%arg1, [], %17) : !allo.stream<i32, 2> contains i32
  } {loop_name = "i", dependence = [{variable = "h", dependent = false, because = "x"}]}
  return
}
func.func @b(%arg0: memref<1xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s_"} {
  %1 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
  %2 = arith.constant 0 : i32
  %3 = arith.index_cast %2 : i32 to index
  memref.store %1, %arg0[%3] {to = "o"} : memref<1xi32>
  affine.for %i4 = 0 to 7 {
  %5 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
  } {loop_name = "i"}
  return
}
func.func @top(%arg0: memref<8xi32>, %arg1: memref<1xi32>) attributes {dataflow, itypes = "ss"} {
  %1 = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  func.call @a(%arg0, %1) : (memref<8xi32>, !allo.stream<i32, 2>) -> ()
  func.call @b(%arg1, %1) : (memref<1xi32>, !allo.stream<i32, 2>) -> ()
  return
}
}
