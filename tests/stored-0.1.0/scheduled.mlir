module {
  func.func @sender(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 4>, %arg2: !allo.stream<i32, 1>) attributes {df.kernel, inames = ["src", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 4 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 1 : i32
    loopschedule.pipeline II = 1 trip_count = 4 iter_args(%0 = %k0) : (index) -> () {
      %1 = arith.cmpi slt, %0, %k1 : index
      loopschedule.register %1 : i1
    } do {
      %2:2 = loopschedule.pipeline.stage start = 0 {
        %3 = memref.load %arg0[%0] {affine, from = "src"} : memref<4xi32>
        %4 = arith.addi %0, %k2 : index
        loopschedule.register %4, %3 : index, i32
      } : index, i32 {loop_name = "i"}
      loopschedule.pipeline.stage start = 1 {
        "allo.stream_put"(%arg1, %2#1) {indices = array<i64>} : (!allo.stream<i32, 4>, i32) -> ()
        loopschedule.register
      }
      loopschedule.terminator iter_args(%2#0), results() : (index) -> ()
    }
    "allo.stream_put"(%arg2, %k3) {indices = array<i64>} : (!allo.stream<i32, 1>, i32) -> ()
    return
  }
  func.func @receiver(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 4>, %arg2: !allo.stream<i32, 1>) attributes {df.kernel, inames = ["dst", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 4 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 100 : i32
    %0 = "allo.stream_get"(%arg2) {indices = array<i64>} : (!allo.stream<i32, 1>) -> (i32)
    loopschedule.pipeline II = 1 trip_count = 4 iter_args(%1 = %k0) : (index) -> () {
      %2 = arith.cmpi slt, %1, %k1 : index
      loopschedule.register %2 : i1
    } do {
      %3:2 = loopschedule.pipeline.stage start = 0 {
        %4 = "allo.stream_get"(%arg1) {indices = array<i64>} : (!allo.stream<i32, 4>) -> (i32)
        %5 = arith.muli %4, %0 : i32
        %6 = arith.addi %1, %k2 : index
        loopschedule.register %6, %5 : index, i32
      } : index, i32 {loop_name = "j"}
      %7:1 = loopschedule.pipeline.stage start = 1 {
        memref.store %3#1, %arg0[%1] {affine, to = "dst"} : memref<4xi32>
        %8 = arith.cmpi sgt, %3#1, %k3 : i32
        loopschedule.register %8 : i1
      } : i1
      loopschedule.pipeline.stage start = 2 {
        scf.if %7#0 {
          memref.store %k3, %arg0[%1] {affine, to = "dst"} : memref<4xi32>
          scf.yield
        } {generated}
        loopschedule.register
      }
      loopschedule.terminator iter_args(%3#0), results() : (index) -> ()
    }
    return
  }
  func.func @relay(%arg0: memref<4xi32>, %arg1: memref<4xi32>) attributes {dataflow, inames = ["src", "dst"], itypes = "ss", otypes = ""} {
    %0 = "allo.stream_construct"() {name = "link"} : () -> !allo.stream<i32, 4>
    %1 = "allo.stream_construct"() {name = "go"} : () -> !allo.stream<i32, 1>
    func.call @sender(%arg0, %0, %1) : (memref<4xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 1>) -> ()
    func.call @receiver(%arg1, %0, %1) {join} : (memref<4xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 1>) -> ()
    return
  }
}
