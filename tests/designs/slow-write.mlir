// Each iteration writes h[x[i]] at once, and h[y[i]] after a division.
module {
func.func @a(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<8xi32>) attributes {df.kernel, itypes = "sss"} {
  %1 = memref.alloc() {name = "h"} : memref<8xi32>
  %2 = arith.constant 1 : i32
  linalg.fill ins(%2 : i32) outs(%1 : memref<8xi32>)
  affine.for %i3 = 0 to 4 {
  %4 = arith.index_cast %i3 : index to i32
  %5 = arith.constant 10 : i32
  %6 = arith.addi %4, %5 : i32
  %7 = memref.load %arg0[%i3] {from = "x"} : memref<4xi32>
  %8 = arith.index_cast %7 : i32 to index
  memref.store %6, %1[%8] {to = "h"} : memref<8xi32>
  %9 = arith.constant 1000 : i32
  %10 = memref.load %arg0[%i3] {from = "x"} : memref<4xi32>
  %11 = arith.constant 7 : i32
  %12 = arith.ori %10, %11 : i32
  %13 = arith.index_cast %12 : i32 to index
  %14 = memref.load %1[%13] {from = "h"} : memref<8xi32>
  %15 = arith.divsi %9, %14 : i32
  %16 = memref.load %arg1[%i3] {from = "y"} : memref<4xi32>
  %17 = arith.index_cast %16 : i32 to index
  memref.store %15, %1[%17] {to = "h"} : memref<8xi32>
  } {loop_name = "i", dependence = [{variable = "h", dependent = false, because = "x"}]}
  affine.for %i18 = 0 to 8 {
  %19 = memref.load %1[%i18] {from = "h"} : memref<8xi32>
  memref.store %19, %arg2[%i18] {to = "o"} : memref<8xi32>
  } {loop_name = "j"}
  return
}
func.func @top(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<8xi32>) attributes {dataflow, itypes = "sss"} {
  func.call @a(%arg0, %arg1, %arg2) : (memref<4xi32>, memref<4xi32>, memref<8xi32>) -> ()
  return
}
}
