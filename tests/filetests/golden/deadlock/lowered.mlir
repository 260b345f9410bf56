module {
  func.func @splitter_0(%arg0: memref<12xi32>, %arg1: !allo.stream<i32, 4>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, inames = ["src", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 12 : index
    %k2 = arith.constant 1 : index
    scf.for %0 = %k0 to %k1 step %k2 {
      %1 = memref.load %arg0[%0] {affine, from = "src"} : memref<12xi32>
      allo.stream_put(%arg1, [], %1) : !allo.stream<i32, 4> contains i32
      %2 = memref.load %arg0[%0] {affine, from = "src"} : memref<12xi32>
      allo.stream_put(%arg2, [], %2) : !allo.stream<i32, 2> contains i32
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_0"}
    return
  }
  func.func @finder_0(%arg0: !allo.stream<i32, 2>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, inames = ["", ""], itypes = "__"} {
    %k0 = arith.constant 0 : i32
    %k1 = arith.constant 0 : index
    %k2 = arith.constant 12 : index
    %k3 = arith.constant 1 : index
    %0 = memref.alloc() {name = "best"} : memref<i32>
    memref.store %k0, %0[] {affine, to = "best"} : memref<i32>
    scf.for %1 = %k1 to %k2 step %k3 {
      %2 = allo.stream_get(%arg0, []) : !allo.stream<i32, 2> -> i32
      %3 = memref.alloc() {name = "v"} : memref<i32>
      memref.store %2, %3[] {affine, to = "v"} : memref<i32>
      %4 = memref.load %3[] {affine, from = "v"} : memref<i32>
      %5 = memref.load %0[] {affine, from = "best"} : memref<i32>
      %6 = arith.cmpi sgt, %4, %5 : i32
      scf.if %6 {
        %7 = memref.load %3[] {affine, from = "v"} : memref<i32>
        memref.store %7, %0[] {affine, to = "best"} : memref<i32>
        scf.yield
      }
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_0"}
    %8 = memref.load %0[] {affine, from = "best"} : memref<i32>
    allo.stream_put(%arg1, [], %8) : !allo.stream<i32, 2> contains i32
    return
  }
  func.func @joiner_0(%arg0: memref<12xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 4>) attributes {df.kernel, inames = ["dst", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 12 : index
    %k2 = arith.constant 1 : index
    %0 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
    %1 = memref.alloc() {name = "m"} : memref<i32>
    memref.store %0, %1[] {affine, to = "m"} : memref<i32>
    scf.for %2 = %k0 to %k1 step %k2 {
      %3 = allo.stream_get(%arg2, []) : !allo.stream<i32, 4> -> i32
      %4 = memref.load %1[] {affine, from = "m"} : memref<i32>
      %5 = arith.extsi %3 : i32 to i33
      %6 = arith.extsi %4 : i32 to i33
      %7 = arith.subi %5, %6 : i33
      %8 = arith.trunci %7 : i33 to i32
      memref.store %8, %arg0[%2] {affine, to = "dst"} : memref<12xi32>
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_0"}
    return
  }
  func.func @centre(%arg0: memref<12xi32>, %arg1: memref<12xi32>) attributes {dataflow, inames = ["src", "dst"], itypes = "ss", otypes = ""} {
    %0 = allo.stream_construct() {name = "bypass"} : !allo.stream<i32, 4>
    %1 = allo.stream_construct() {name = "to_peak"} : !allo.stream<i32, 2>
    %2 = allo.stream_construct() {name = "peak"} : !allo.stream<i32, 2>
    func.call @splitter_0(%arg0, %0, %1) : (memref<12xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 2>) -> ()
    func.call @finder_0(%1, %2) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
    func.call @joiner_0(%arg1, %2, %0) {join} : (memref<12xi32>, !allo.stream<i32, 2>, !allo.stream<i32, 4>) -> ()
    return
  }
  // Written by allo-sim, digest 9d3f103e1f809a2e5045493f27b4f756
}
