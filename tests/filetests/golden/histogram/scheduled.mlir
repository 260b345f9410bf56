module {
  func.func @counter_0(%arg0: memref<8xi32>, %arg1: memref<8xi32>) attributes {df.kernel, inames = ["idx", "dst"], itypes = "ss"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 8 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 0 : i32
    %k4 = arith.constant 1 : i32
    %0 = memref.alloc() {name = "bins"} : memref<8xi32>
    loopschedule.pipeline II = 1 trip_count = 8 iter_args(%1 = %k0) : (index) -> () {
      %2 = arith.cmpi slt, %1, %k1 : index
      loopschedule.register %2 : i1
    } do {
      %3:1 = loopschedule.pipeline.stage start = 0 {
        memref.store %k3, %0[%1] {generated, affine, to = "bins"} : memref<8xi32>
        %4 = arith.addi %1, %k2 : index
        loopschedule.register %4 : index
      } : index
      loopschedule.terminator iter_args(%3#0), results() : (index) -> ()
    }
    loopschedule.pipeline II = 1 trip_count = 8 iter_args(%5 = %k0) : (index) -> () {
      %6 = arith.cmpi slt, %5, %k1 : index
      loopschedule.register %6 : i1
    } do {
      %7:2 = loopschedule.pipeline.stage start = 0 {
        %8 = memref.load %arg0[%5] {affine, from = "idx"} : memref<8xi32>
        %9 = arith.addi %5, %k2 : index
        loopschedule.register %9, %8 : index, i32
      } : index, i32 {dependence = [{because = "every index is different", dependent = false, type = "inter", variable = "bins"}], loop_name = "i", op_name = "S_i_0"}
      %10:2 = loopschedule.pipeline.stage start = 1 {
        %11 = arith.extsi %7#1 : i32 to i64
        %12 = arith.index_cast %11 : i64 to index
        %13 = memref.load %0[%12] {from = "bins"} : memref<8xi32>
        loopschedule.register %11, %13 : i64, i32
      } : i64, i32
      loopschedule.pipeline.stage start = 2 {
        %15 = arith.addi %10#1, %k4 : i32
        %16 = arith.index_cast %10#0 : i64 to index
        memref.store %15, %0[%16] {to = "bins"} : memref<8xi32>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%7#0), results() : (index) -> ()
    }
    loopschedule.pipeline II = 1 trip_count = 8 iter_args(%17 = %k0) : (index) -> () {
      %18 = arith.cmpi slt, %17, %k1 : index
      loopschedule.register %18 : i1
    } do {
      %19:2 = loopschedule.pipeline.stage start = 0 {
        %20 = memref.load %0[%17] {affine, from = "bins"} : memref<8xi32>
        %21 = arith.addi %17, %k2 : index
        loopschedule.register %21, %20 : index, i32
      } : index, i32 {loop_name = "j", op_name = "S_j_1"}
      loopschedule.pipeline.stage start = 1 {
        memref.store %19#1, %arg1[%17] {affine, to = "dst"} : memref<8xi32>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%19#0), results() : (index) -> ()
    }
    return
  }
  func.func @census(%arg0: memref<8xi32>, %arg1: memref<8xi32>) attributes {dataflow, inames = ["idx", "dst"], itypes = "ss", otypes = ""} {
    func.call @counter_0(%arg0, %arg1) {join} : (memref<8xi32>, memref<8xi32>) -> ()
    return
  }
  // Written by allo-sim, digest 72f21ffbf967903150697106cd0bc7be
}
