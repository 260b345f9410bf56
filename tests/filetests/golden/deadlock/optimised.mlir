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
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 12 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 0 : i32
    %1 = scf.for %2 = %k0 to %k1 step %k2 iter_args(%0 = %k3) -> (i32) {
      %3 = allo.stream_get(%arg0, []) : !allo.stream<i32, 2> -> i32
      %4 = arith.cmpi sgt, %3, %0 : i32
      %5 = scf.if %4 -> (i32) {
        scf.yield %3 : i32
      } else {
        scf.yield %0 : i32
      }
      scf.yield %5 : i32
    } {affine, loop_name = "i", op_name = "S_i_0"}
    allo.stream_put(%arg1, [], %1) : !allo.stream<i32, 2> contains i32
    return
  }
  func.func @joiner_0(%arg0: memref<12xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 4>) attributes {df.kernel, inames = ["dst", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 12 : index
    %k2 = arith.constant 1 : index
    %0 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
    scf.for %1 = %k0 to %k1 step %k2 {
      %2 = allo.stream_get(%arg2, []) : !allo.stream<i32, 4> -> i32
      %3 = arith.subi %2, %0 : i32
      memref.store %3, %arg0[%1] {affine, to = "dst"} : memref<12xi32>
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
}
