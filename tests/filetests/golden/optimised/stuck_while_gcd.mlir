module {
  func.func @grinder_0(%arg0: memref<2x2xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, inames = ["src", ""], itypes = "s_"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 2 : index
    %k2 = arith.constant 1 : index
    scf.for %0 = %k0 to %k1 step %k2 {
      %1 = memref.load %arg0[%0, %k0] {affine, from = "src"} : memref<2x2xi32>
      %2 = memref.load %arg0[%0, %k2] {affine, from = "src"} : memref<2x2xi32>
      %5, %6 = scf.while (%3 = %1, %4 = %2) : (i32, i32) -> (i32, i32) {
        %7 = arith.cmpi ne, %3, %4 : i32
        scf.condition(%7) %3, %4 : i32, i32
      } do { ^body(%8: i32, %9: i32):
        %10 = arith.cmpi sgt, %8, %9 : i32
        %11, %12 = scf.if %10 -> (i32, i32) {
          %13 = arith.subi %8, %9 : i32
          scf.yield %13, %9 : i32, i32
        } else {
          %14 = arith.subi %9, %8 : i32
          scf.yield %8, %14 : i32, i32
        }
        scf.yield %11, %12 : i32, i32
      }
      allo.stream_put(%arg1, [], %5) : !allo.stream<i32, 2> contains i32
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_0"}
    return
  }
  func.func @scribe_0(%arg0: memref<2xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, inames = ["dst", ""], itypes = "s_"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 2 : index
    %k2 = arith.constant 1 : index
    scf.for %0 = %k0 to %k1 step %k2 {
      %1 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
      memref.store %1, %arg0[%0] {affine, to = "dst"} : memref<2xi32>
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_0"}
    return
  }
  func.func @euclid(%arg0: memref<2x2xi32>, %arg1: memref<2xi32>) attributes {dataflow, inames = ["src", "dst"], itypes = "ss", otypes = ""} {
    %0 = allo.stream_construct() {name = "divisor"} : !allo.stream<i32, 2>
    func.call @grinder_0(%arg0, %0) : (memref<2x2xi32>, !allo.stream<i32, 2>) -> ()
    func.call @scribe_0(%arg1, %0) {join} : (memref<2xi32>, !allo.stream<i32, 2>) -> ()
    return
  }
}
