module {
  func.func @sender(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 4>, %arg2: !allo.stream<i32, 1>) attributes {df.kernel, inames = ["src", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 4 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 1 : i32
    scf.for %0 = %k0 to %k1 step %k2 {
      %1 = memref.load %arg0[%0] {affine, from = "src"} : memref<4xi32>
      allo.stream_put(%arg1, [], %1) : !allo.stream<i32, 4> contains i32
      scf.yield
    } {affine, loop_name = "i"}
    allo.stream_put(%arg2, [], %k3) : !allo.stream<i32, 1> contains i32
    return
  }
  func.func @receiver(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 4>, %arg2: !allo.stream<i32, 1>) attributes {df.kernel, inames = ["dst", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 4 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 100 : i32
    %0 = allo.stream_get(%arg2, []) : !allo.stream<i32, 1> -> i32
    scf.for %1 = %k0 to %k1 step %k2 {
      %2 = allo.stream_get(%arg1, []) : !allo.stream<i32, 4> -> i32
      %3 = arith.muli %2, %0 : i32
      memref.store %3, %arg0[%1] {affine, to = "dst"} : memref<4xi32>
      %4 = arith.cmpi sgt, %3, %k3 : i32
      scf.if %4 {
        memref.store %k3, %arg0[%1] {affine, to = "dst"} : memref<4xi32>
        scf.yield
      }
      scf.yield
    } {affine, loop_name = "j"}
    return
  }
  func.func @relay(%arg0: memref<4xi32>, %arg1: memref<4xi32>) attributes {dataflow, inames = ["src", "dst"], itypes = "ss", otypes = ""} {
    %0 = allo.stream_construct() {name = "link"} : !allo.stream<i32, 4>
    %1 = allo.stream_construct() {name = "go"} : !allo.stream<i32, 1>
    func.call @sender(%arg0, %0, %1) : (memref<4xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 1>) -> ()
    func.call @receiver(%arg1, %0, %1) {join} : (memref<4xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 1>) -> ()
    return
  }
}
