module {
  func.func @top(%arg0: memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>, %arg1: memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>, %arg2: memref<7xi32, affine_map<(d0) -> (d0, 0)>>, %arg3: memref<6x8xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>) -> (memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>) attributes {inames = ["a", "b", "c", "d"], itypes = "ssss", otypes = "s"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 48 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 8 : i7
    %k4 = arith.constant 0 : i32
    %k5 = arith.constant 1 : i32
    %k6 = arith.constant 3 : index
    %k7 = arith.constant 2 : index
    %k8 = arith.constant 4 : index
    %k9 = arith.constant 5 : index
    %k10 = arith.constant 6 : index
    %k11 = arith.constant 7 : index
    %k12 = arith.constant 8 : index
    %0 = memref.alloc() {name = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
    loopschedule.pipeline II = 1 trip_count = 48 iter_args(%1 = %k0) : (index) -> () {
      %2 = arith.cmpi slt, %1, %k1 : index
      loopschedule.register %2 : i1
    } do {
      %3:1 = loopschedule.pipeline.stage start = 0 {
        %4 = arith.index_cast %1 {generated} : index to i7
        %5 = arith.divui %4, %k3 {generated} : i7
        %6 = arith.extsi %5 {generated} : i7 to i64
        %7 = arith.remui %4, %k3 {generated} : i7
        %8 = arith.extsi %7 {generated} : i7 to i64
        %9 = arith.index_cast %6 : i64 to index
        %10 = arith.index_cast %8 : i64 to index
        memref.store %k4, %0[%9, %10] {generated, affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %11 = arith.addi %1, %k2 : index
        loopschedule.register %11 : index
      } : index
      loopschedule.terminator iter_args(%3#0), results() : (index) -> ()
    }
    %12 = memref.alloc() {name = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
    loopschedule.pipeline II = 1 trip_count = 48 iter_args(%13 = %k0) : (index) -> () {
      %14 = arith.cmpi slt, %13, %k1 : index
      loopschedule.register %14 : i1
    } do {
      %15:1 = loopschedule.pipeline.stage start = 0 {
        %16 = arith.index_cast %13 {generated} : index to i7
        %17 = arith.divui %16, %k3 {generated} : i7
        %18 = arith.extsi %17 {generated} : i7 to i64
        %19 = arith.remui %16, %k3 {generated} : i7
        %20 = arith.extsi %19 {generated} : i7 to i64
        %21 = arith.index_cast %18 : i64 to index
        %22 = arith.index_cast %20 : i64 to index
        memref.store %k5, %12[%21, %22] {generated, affine, to = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
        %23 = arith.addi %13, %k2 : index
        loopschedule.register %23 : index
      } : index
      loopschedule.terminator iter_args(%15#0), results() : (index) -> ()
    }
    %24 = memref.load %arg2[%k6] {affine, from = "c"} : memref<7xi32, affine_map<(d0) -> (d0, 0)>>
    %25 = memref.load %arg1[%k7, %k0] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %26 = memref.load %arg1[%k7, %k2] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %27 = memref.load %arg1[%k7, %k7] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %28 = memref.load %arg1[%k7, %k6] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %29 = memref.load %arg1[%k7, %k8] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %30 = memref.load %arg1[%k7, %k9] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %31 = memref.load %arg1[%k7, %k10] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    %32 = memref.load %arg1[%k7, %k11] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
    loopschedule.pipeline II = 2 trip_count = 6 iter_args(%33 = %k0) : (index) -> () {
      %34 = arith.cmpi slt, %33, %k10 : index
      loopschedule.register %34 : i1
    } do {
      %35:7 = loopschedule.pipeline.stage start = 0 {
        %36 = memref.load %arg0[%33, %k0] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %37 = memref.load %arg0[%33, %k2] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %38 = memref.load %arg0[%33, %k7] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %39 = memref.load %arg0[%33, %k6] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %40 = memref.load %arg0[%33, %k8] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %41 = memref.load %arg0[%33, %k9] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %42 = arith.addi %33, %k2 : index
        loopschedule.register %42, %36, %37, %38, %39, %40, %41 : index, i32, i32, i32, i32, i32, i32
      } : index, i32, i32, i32, i32, i32, i32 {loop_name = "i", op_name = "S_i_j_0"}
      %43:3 = loopschedule.pipeline.stage start = 1 {
        %44 = memref.load %arg1[%33, %k0] {affine, from = "b"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0 floordiv 3, 0, d0 mod 3, d1)>>
        %45 = memref.load %arg0[%33, %k10] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        %46 = memref.load %arg0[%33, %k11] {affine, from = "a"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1 mod 3, d0, d1 floordiv 3)>>
        loopschedule.register %44, %45, %46 : i32, i32, i32
      } : i32, i32, i32
      %47:8 = loopschedule.pipeline.stage start = 2 {
        %48 = arith.subi %35#1, %43#0 : i32
        %49 = arith.subi %35#2, %43#0 : i32
        %50 = arith.subi %35#3, %43#0 : i32
        %51 = arith.subi %35#4, %43#0 : i32
        %52 = arith.subi %35#5, %43#0 : i32
        %53 = arith.subi %35#6, %43#0 : i32
        %54 = arith.subi %43#1, %43#0 : i32
        %55 = arith.subi %43#2, %43#0 : i32
        loopschedule.register %48, %49, %50, %51, %52, %53, %54, %55 : i32, i32, i32, i32, i32, i32, i32, i32
      } : i32, i32, i32, i32, i32, i32, i32, i32
      loopschedule.pipeline.stage start = 3 {
        %57 = arith.addi %47#0, %25 : i32
        %58 = arith.addi %57, %24 : i32
        memref.store %58, %0[%33, %k0] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %59 = arith.addi %47#1, %26 : i32
        %60 = arith.addi %59, %24 : i32
        memref.store %60, %0[%33, %k2] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %61 = arith.addi %47#2, %27 : i32
        %62 = arith.addi %61, %24 : i32
        memref.store %62, %0[%33, %k7] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %63 = arith.addi %47#3, %28 : i32
        %64 = arith.addi %63, %24 : i32
        memref.store %64, %0[%33, %k6] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %65 = arith.addi %47#4, %29 : i32
        %66 = arith.addi %65, %24 : i32
        memref.store %66, %0[%33, %k8] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %67 = arith.addi %47#5, %30 : i32
        %68 = arith.addi %67, %24 : i32
        memref.store %68, %0[%33, %k9] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %69 = arith.addi %47#6, %31 : i32
        %70 = arith.addi %69, %24 : i32
        memref.store %70, %0[%33, %k10] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %71 = arith.addi %47#7, %32 : i32
        %72 = arith.addi %71, %24 : i32
        memref.store %72, %0[%33, %k11] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%35#0), results() : (index) -> ()
    }
    loopschedule.pipeline II = 1 trip_count = 6 iter_args(%73 = %k0) : (index) -> () {
      %74 = arith.cmpi slt, %73, %k10 : index
      loopschedule.register %74 : i1
    } do {
      %75:2 = loopschedule.pipeline.stage start = 0 {
        %76 = memref.load %arg2[%73] {affine, from = "c"} : memref<7xi32, affine_map<(d0) -> (d0, 0)>>
        %77 = arith.addi %73, %k2 : index
        loopschedule.register %77, %76 : index, i32
      } : index, i32 {loop_name = "i", op_name = "S_i_1"}
      loopschedule.pipeline.stage start = 2 {
        memref.store %75#1, %0[%73, %k11] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%75#0), results() : (index) -> ()
    }
    loopschedule.pipeline II = 1 trip_count = 8 iter_args(%79 = %k0) : (index) -> () {
      %80 = arith.cmpi slt, %79, %k12 : index
      loopschedule.register %80 : i1
    } do {
      %81:2 = loopschedule.pipeline.stage start = 0 {
        %82 = memref.load %arg3[%k9, %79] {affine, from = "d"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        %83 = arith.addi %79, %k2 : index
        loopschedule.register %83, %82 : index, i32
      } : index, i32 {loop_name = "j", op_name = "S_j_2"}
      loopschedule.pipeline.stage start = 1 {
        memref.store %81#1, %0[%k0, %79] {affine, to = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%81#0), results() : (index) -> ()
    }
    loopschedule.pipeline II = 1 trip_count = 48 iter_args(%85 = %k0) : (index) -> () {
      %86 = arith.cmpi slt, %85, %k1 : index
      loopschedule.register %86 : i1
    } do {
      %87:6 = loopschedule.pipeline.stage start = 0 {
        %88 = arith.index_cast %85 {generated} : index to i7
        %89 = arith.divui %88, %k3 {generated} : i7
        %90 = arith.extsi %89 {generated} : i7 to i64
        %91 = arith.remui %88, %k3 {generated} : i7
        %92 = arith.extsi %91 {generated} : i7 to i64
        %93 = arith.index_cast %90 : i64 to index
        %94 = arith.index_cast %92 : i64 to index
        %95 = memref.load %0[%93, %94] {affine, from = "edge"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
        %96 = arith.index_cast %90 : i64 to index
        %97 = arith.index_cast %92 : i64 to index
        %98 = memref.load %arg3[%96, %97] {affine, from = "d"} : memref<6x8xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        %99 = arith.index_cast %90 : i64 to index
        %100 = arith.index_cast %92 : i64 to index
        %101 = memref.load %12[%99, %100] {affine, from = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
        %102 = arith.addi %85, %k2 : index
        loopschedule.register %102, %90, %92, %95, %98, %101 : index, i64, i64, i32, i32, i32
      } : index, i64, i64, i32, i32, i32 {loop_name = "j"}
      %103:1 = loopschedule.pipeline.stage start = 2 {
        %104 = arith.xori %87#3, %87#4 : i32
        %105 = arith.addi %87#5, %104 : i32
        loopschedule.register %105 : i32
      } : i32
      loopschedule.pipeline.stage start = 3 {
        %107 = arith.index_cast %87#1 : i64 to index
        %108 = arith.index_cast %87#2 : i64 to index
        memref.store %103#0, %12[%107, %108] {affine, to = "out"} : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
        loopschedule.register
      }
      loopschedule.terminator iter_args(%87#0), results() : (index) -> ()
    }
    return %12 : memref<6x8xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
  }
  // Written by allo-sim, digest e9999442db8ae1926a02350b6597395d
}
