module {
  func.func @top(%arg0: memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>, %arg1: memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>, %arg2: memref<7xi32, affine_map<(d0) -> (d0, 0)>>, %arg3: memref<6x8xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>) -> (memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>) attributes {inames = ["a", "b", "c", "d"], itypes = "ssss", otypes = "s"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 6 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 8 : index
    %k4 = arith.constant 0 : i32
    %k5 = arith.constant 1 : i32
    %k6 = arith.constant 2 : index
    %k7 = arith.constant 3 : index
    %k8 = arith.constant 7 : index
    %k9 = arith.constant 5 : index
    %0 = memref.alloc() {name = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
    scf.for %1 = %k0 to %k1 step %k2 {
      loopschedule.pipeline II = 1 trip_count = 8 iter_args(%2 = %k0) : (index) -> () {
        %3 = arith.cmpi slt, %2, %k3 : index
        loopschedule.register %3 : i1
      } do {
        %4:1 = loopschedule.pipeline.stage start = 0 {
          memref.store %k4, %0[%1, %2] {generated, affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
          %5 = arith.addi %2, %k2 : index
          loopschedule.register %5 : index
        } : index
        loopschedule.terminator iter_args(%4#0), results() : (index) -> ()
      }
      scf.yield
    } {generated, affine}
    %6 = memref.alloc() {name = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
    scf.for %7 = %k0 to %k1 step %k2 {
      loopschedule.pipeline II = 1 trip_count = 8 iter_args(%8 = %k0) : (index) -> () {
        %9 = arith.cmpi slt, %8, %k3 : index
        loopschedule.register %9 : i1
      } do {
        %10:1 = loopschedule.pipeline.stage start = 0 {
          memref.store %k5, %6[%7, %8] {generated, affine, to = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
          %11 = arith.addi %8, %k2 : index
          loopschedule.register %11 : index
        } : index
        loopschedule.terminator iter_args(%10#0), results() : (index) -> ()
      }
      scf.yield
    } {generated, affine}
    scf.for %12 = %k0 to %k1 step %k2 {
      loopschedule.pipeline II = 1 trip_count = 8 iter_args(%13 = %k0) : (index) -> () {
        %14 = arith.cmpi slt, %13, %k3 : index
        loopschedule.register %14 : i1
      } do {
        %15:5 = loopschedule.pipeline.stage start = 0 {
          %16 = memref.load %arg0[%12, %13] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
          %17 = memref.load %arg1[%12, %k0] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
          %18 = memref.load %arg1[%k6, %13] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
          %19 = memref.load %arg2[%k7] {affine, from = "c"} : memref<7xi32, affine_map<(d0) -> (d0, 0)>>
          %20 = arith.addi %13, %k2 : index
          loopschedule.register %20, %16, %17, %18, %19 : index, i32, i32, i32, i32
        } : index, i32, i32, i32, i32 {loop_name = "j"}
        loopschedule.pipeline.stage start = 1 {
          %22 = arith.subi %15#1, %15#2 : i32
          %23 = arith.addi %22, %15#3 : i32
          %24 = arith.addi %23, %15#4 : i32
          memref.store %24, %0[%12, %13] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
          loopschedule.register
        }
        loopschedule.terminator iter_args(%15#0), results() : (index) -> ()
      }
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_j_0"}
    loopschedule.pipeline II = 1 trip_count = 6 iter_args(%25 = %k0) : (index) -> () {
      %26 = arith.cmpi slt, %25, %k1 : index
      loopschedule.register %26 : i1
    } do {
      %27:2 = loopschedule.pipeline.stage start = 0 {
        %28 = memref.load %arg2[%25] {affine, from = "c"} : memref<7xi32, affine_map<(d0) -> (d0, 0)>>
        %29 = arith.addi %25, %k2 : index
        loopschedule.register %29, %28 : index, i32
      } : index, i32 {loop_name = "i", op_name = "S_i_1"}
      loopschedule.pipeline.stage start = 1 {
        memref.store %27#1, %0[%25, %k8] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%27#0), results() : (index) -> ()
    }
    loopschedule.pipeline II = 1 trip_count = 8 iter_args(%31 = %k0) : (index) -> () {
      %32 = arith.cmpi slt, %31, %k3 : index
      loopschedule.register %32 : i1
    } do {
      %33:2 = loopschedule.pipeline.stage start = 0 {
        %34 = memref.load %arg3[%k9, %31] {affine, from = "d"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        %35 = arith.addi %31, %k2 : index
        loopschedule.register %35, %34 : index, i32
      } : index, i32 {loop_name = "j", op_name = "S_j_2"}
      loopschedule.pipeline.stage start = 1 {
        memref.store %33#1, %0[%k0, %31] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%33#0), results() : (index) -> ()
    }
    scf.for %37 = %k0 to %k1 step %k2 {
      loopschedule.pipeline II = 1 trip_count = 8 iter_args(%38 = %k0) : (index) -> () {
        %39 = arith.cmpi slt, %38, %k3 : index
        loopschedule.register %39 : i1
      } do {
        %40:4 = loopschedule.pipeline.stage start = 0 {
          %41 = memref.load %0[%37, %38] {affine, from = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
          %42 = memref.load %arg3[%37, %38] {affine, from = "d"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
          %43 = memref.load %6[%37, %38] {affine, from = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
          %44 = arith.addi %38, %k2 : index
          loopschedule.register %44, %41, %42, %43 : index, i32, i32, i32
        } : index, i32, i32, i32 {loop_name = "j"}
        loopschedule.pipeline.stage start = 1 {
          %46 = arith.xori %40#1, %40#2 : i32
          %47 = arith.addi %40#3, %46 : i32
          memref.store %47, %6[%37, %38] {affine, to = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
          loopschedule.register
        }
        loopschedule.terminator iter_args(%40#0), results() : (index) -> ()
      }
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_j_3"}
    return %6 : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
  }
  // Written by allo-sim, digest fa1671f2e67206f45c7d5ca68192dd55
}
