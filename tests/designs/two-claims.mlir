// Two unconnected units break their claims, but only one gives a wrong result.
module {
func.func @healthy(%arg0: memref<8xi32>, %arg1: memref<4xi32>) attributes {df.kernel, itypes = "ss"} {
  %1 = memref.alloc() {name = "h"} : memref<4xi32>
  %2 = arith.constant 0 : i32
  linalg.fill ins(%2 : i32) outs(%1 : memref<4xi32>)
  affine.for %i3 = 0 to 8 {
  %4 = memref.load %arg0[%i3] {from = "x"} : memref<8xi32>
  %5 = arith.constant 3 : i32
  %6 = arith.andi %4, %5 : i32
  %7 = arith.index_cast %6 : i32 to index
  %8 = memref.load %1[%7] {from = "h"} : memref<4xi32>
  %9 = arith.constant 2 : i32
  %10 = arith.ori %8, %9 : i32
  %11 = memref.load %arg0[%i3] {from = "x"} : memref<8xi32>
  %12 = arith.constant 3 : i32
  %13 = arith.andi %11, %12 : i32
  %14 = arith.index_cast %13 : i32 to index
  memref.store %10, %1[%14] {to = "h"} : memref<4xi32>
  } {loop_name = "i", dependence = [{variable = "h", dependent = false, because = "x"}]}
  affine.for %i15 = 0 to 4 {
  %16 = memref.load %1[%i15] {from = "h"} : memref<4xi32>
  memref.store %16, %arg1[%i15] {to = "o"} : memref<4xi32>
  } {loop_name = "j"}
  return
}
func.func @broken(%arg0: memref<8xi32>, %arg1: memref<4xi32>) attributes {df.kernel, itypes = "ss"} {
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
  %11 = memref.load %arg0[%i3] {from = "x"} : memref<8xi32>
  %12 = arith.constant 3 : i32
  %13 = arith.andi %11, %12 : i32
  %14 = arith.index_cast %13 : i32 to index
  memref.store %10, %1[%14] {to = "h"} : memref<4xi32>
  } {loop_name = "i", dependence = [{variable = "h", dependent = false, because = "x"}]}
  affine.for %i15 = 0 to 4 {
  %16 = memref.load %1[%i15] {from = "h"} : memref<4xi32>
  memref.store %16, %arg1[%i15] {to = "o"} : memref<4xi32>
  } {loop_name = "j"}
  return
}
func.func @top(%arg0: memref<8xi32>, %arg1: memref<4xi32>, %arg2: memref<4xi32>) attributes {dataflow, itypes = "sss"} {
  func.call @healthy(%arg0, %arg1) : (memref<8xi32>, memref<4xi32>) -> ()
  func.call @broken(%arg0, %arg2) : (memref<8xi32>, memref<4xi32>) -> ()
  return
}
}
