module {
  func.func @difference(%arg0: memref<256xi32>, %arg1: memref<256xi32, "stream:2">) attributes {itypes = "ss", otypes = ""} {
    %c0_i32 = arith.constant 0 : i32
    %alloc = memref.alloc() {name = "previous"} : memref<i32>
    affine.store %c0_i32, %alloc[] {to = "previous"} : memref<i32>
    affine.for %arg2 = 0 to 256 {
      %0 = affine.load %arg0[%arg2] {from = "samples"} : memref<256xi32>
      %alloc_0 = memref.alloc() {name = "sample"} : memref<i32>
      affine.store %0, %alloc_0[] {to = "sample"} : memref<i32>
      %1 = affine.load %alloc_0[] {from = "sample"} : memref<i32>
      %2 = affine.load %alloc[] {from = "previous"} : memref<i32>
      %3 = arith.extsi %1 : i32 to i33
      %4 = arith.extsi %2 : i32 to i33
      %5 = arith.subi %3, %4 : i33
      %6 = arith.trunci %5 : i33 to i32
      affine.store %6, %arg1[%arg2] {to = "slope"} : memref<256xi32, "stream:2">
      %7 = affine.load %alloc_0[] {from = "sample"} : memref<i32>
      affine.store %7, %alloc[] {to = "previous"} : memref<i32>
    } {loop_name = "i", op_name = "S_i_0"}
    return
  }
  func.func @square(%arg0: memref<256xi32, "stream:2">, %arg1: memref<256xi32, "stream:2">) attributes {itypes = "ss", otypes = ""} {
    affine.for %arg2 = 0 to 256 {
      %0 = affine.load %arg0[%arg2] {from = "slope"} : memref<256xi32, "stream:2">
      %1 = arith.extsi %0 : i32 to i64
      %2 = arith.muli %1, %1 : i64
      %3 = arith.trunci %2 : i64 to i32
      affine.store %3, %arg1[%arg2] {to = "energy"} : memref<256xi32, "stream:2">
    } {loop_name = "j", op_name = "S_j_0"}
    return
  }
  func.func @accumulate(%arg0: memref<256xi32, "stream:2">, %arg1: memref<256xi32>) attributes {itypes = "ss", otypes = ""} {
    %c0_i32 = arith.constant 0 : i32
    %alloc = memref.alloc() {name = "total"} : memref<i32>
    affine.store %c0_i32, %alloc[] {to = "total"} : memref<i32>
    affine.for %arg2 = 0 to 256 {
      %0 = affine.load %arg0[%arg2] {from = "energy"} : memref<256xi32, "stream:2">
      %1 = affine.load %alloc[] {from = "total"} : memref<i32>
      %2 = arith.extsi %1 : i32 to i33
      %3 = arith.extsi %0 : i32 to i33
      %4 = arith.addi %2, %3 : i33
      %5 = arith.trunci %4 : i33 to i32
      affine.store %5, %alloc[] {to = "total"} : memref<i32>
      %6 = affine.load %alloc[] {from = "total"} : memref<i32>
      affine.store %6, %arg1[%arg2] {to = "running"} : memref<256xi32>
    } {loop_name = "k", op_name = "S_k_0"}
    return
  }
  func.func @remainder(%arg0: memref<256xi32>, %arg1: memref<256xi32>) attributes {itypes = "ss", otypes = ""} {
    %0 = affine.load %arg0[255] {from = "running"} : memref<256xi32>
    %alloc = memref.alloc() {name = "whole"} : memref<i32>
    affine.store %0, %alloc[] {to = "whole"} : memref<i32>
    affine.for %arg2 = 0 to 256 {
      %1 = affine.load %alloc[] {from = "whole"} : memref<i32>
      %2 = affine.load %arg0[%arg2] {from = "running"} : memref<256xi32>
      %3 = arith.extsi %1 : i32 to i33
      %4 = arith.extsi %2 : i32 to i33
      %5 = arith.subi %3, %4 : i33
      %6 = arith.trunci %5 : i33 to i32
      affine.store %6, %arg1[%arg2] {to = "left"} : memref<256xi32>
    } {loop_name = "m", op_name = "S_m_0"}
    return
  }
  func.func @top(%arg0: memref<256xi32>, %arg1: memref<256xi32>) attributes {dataflow, itypes = "ss", otypes = ""} {
    %alloc = memref.alloc() {name = "slope"} : memref<256xi32, "stream:2">
    %alloc_0 = memref.alloc() {name = "energy"} : memref<256xi32, "stream:2">
    %alloc_1 = memref.alloc() {name = "running"} : memref<256xi32>
    call @difference(%arg0, %alloc) : (memref<256xi32>, memref<256xi32, "stream:2">) -> ()
    call @square(%alloc, %alloc_0) : (memref<256xi32, "stream:2">, memref<256xi32, "stream:2">) -> ()
    call @accumulate(%alloc_0, %alloc_1) : (memref<256xi32, "stream:2">, memref<256xi32>) -> ()
    call @remainder(%alloc_1, %arg1) : (memref<256xi32>, memref<256xi32>) -> ()
    return
  }
}

