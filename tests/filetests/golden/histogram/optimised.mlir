module {
  func.func @counter_0(%arg0: memref<8xi32>, %arg1: memref<8xi32>) attributes {df.kernel, inames = ["idx", "dst"], itypes = "ss"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 8 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 0 : i32
    %k4 = arith.constant 1 : i32
    %0 = memref.alloc() {name = "bins"} : memref<8xi32>
    scf.for %1 = %k0 to %k1 step %k2 {
      memref.store %k3, %0[%1] {generated, affine, to = "bins"} : memref<8xi32>
      scf.yield
    } {generated, affine}
    scf.for %2 = %k0 to %k1 step %k2 {
      %3 = memref.load %arg0[%2] {affine, from = "idx"} : memref<8xi32>
      %4 = arith.extsi %3 : i32 to i64
      %5 = arith.index_cast %4 : i64 to index
      %6 = memref.load %0[%5] {from = "bins"} : memref<8xi32>
      %7 = arith.addi %6, %k4 : i32
      %8 = arith.index_cast %4 : i64 to index
      memref.store %7, %0[%8] {to = "bins"} : memref<8xi32>
      scf.yield
    } {affine, dependence = [{because = "every index is different", dependent = false, type = "inter", variable = "bins"}], loop_name = "i", op_name = "S_i_0", pipeline_ii = 1 : ui32}
    scf.for %9 = %k0 to %k1 step %k2 {
      %10 = memref.load %0[%9] {affine, from = "bins"} : memref<8xi32>
      memref.store %10, %arg1[%9] {affine, to = "dst"} : memref<8xi32>
      scf.yield
    } {affine, loop_name = "j", op_name = "S_j_1"}
    return
  }
  func.func @census(%arg0: memref<8xi32>, %arg1: memref<8xi32>) attributes {dataflow, inames = ["idx", "dst"], itypes = "ss", otypes = ""} {
    func.call @counter_0(%arg0, %arg1) {join} : (memref<8xi32>, memref<8xi32>) -> ()
    return
  }
}
