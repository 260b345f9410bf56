module {
  func.func @cutter_0(%arg0: memref<3x2x3xi16>, %arg1: !allo.stream<i96, 3>, %arg2: !allo.stream<i1, 1>) attributes {df.kernel, inames = ["src", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 2 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 3 : index
    %k4 = arith.constant 0 : i16
    %k5 = arith.constant 80 : i96
    %k6 = arith.constant 16 : i96
    %k7 = arith.constant 4 : index
    %k8 = arith.constant 5 : index
    %k9 = arith.constant true
    %0 = memref.alloc() {name = "scratch"} : memref<2x3xi16>
    scf.for %1 = %k0 to %k1 step %k2 {
      loopschedule.pipeline II = 1 trip_count = 3 iter_args(%2 = %k0) : (index) -> () {
        %3 = arith.cmpi slt, %2, %k3 : index
        loopschedule.register %3 : i1
      } do {
        %4:1 = loopschedule.pipeline.stage start = 0 {
          memref.store %k4, %0[%1, %2] {generated, affine, to = "scratch"} : memref<2x3xi16>
          %5 = arith.addi %2, %k2 : index
          loopschedule.register %5 : index
        } : index
        loopschedule.terminator iter_args(%4#0), results() : (index) -> ()
      }
      scf.yield
    } {generated, affine}
    scf.for %6 = %k0 to %k3 step %k2 {
      scf.for %7 = %k0 to %k1 step %k2 {
        loopschedule.pipeline II = 1 trip_count = 3 iter_args(%8 = %k0) : (index) -> () {
          %9 = arith.cmpi slt, %8, %k3 : index
          loopschedule.register %9 : i1
        } do {
          %10:2 = loopschedule.pipeline.stage start = 0 {
            %11 = memref.load %arg0[%6, %7, %8] {affine, from = "src"} : memref<3x2x3xi16>
            %12 = arith.addi %8, %k2 : index
            loopschedule.register %12, %11 : index, i16
          } : index, i16 {loop_name = "c"}
          loopschedule.pipeline.stage start = 1 {
            memref.store %10#1, %0[%7, %8] {affine, to = "scratch"} : memref<2x3xi16>
            loopschedule.register
          }
          loopschedule.terminator iter_args(%10#0), results() : (index) -> ()
        }
        scf.yield
      } {affine, loop_name = "r", op_name = "S_r_c_0"}
      %14 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      %15 = memref.load %14[%k0] {generated, affine, from = "scratch"} : memref<6xi16>
      %16 = arith.extui %15 {generated} : i16 to i96
      %17 = arith.shli %16, %k5 {generated} : i96
      %18 = arith.shrui %17, %k6 {generated} : i96
      %19 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      %20 = memref.load %19[%k2] {generated, affine, from = "scratch"} : memref<6xi16>
      %21 = arith.extui %20 {generated} : i16 to i96
      %22 = arith.shli %21, %k5 {generated} : i96
      %23 = arith.ori %18, %22 {generated} : i96
      %24 = arith.shrui %23, %k6 {generated} : i96
      %25 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      %26 = memref.load %25[%k1] {generated, affine, from = "scratch"} : memref<6xi16>
      %27 = arith.extui %26 {generated} : i16 to i96
      %28 = arith.shli %27, %k5 {generated} : i96
      %29 = arith.ori %24, %28 {generated} : i96
      %30 = arith.shrui %29, %k6 {generated} : i96
      %31 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      %32 = memref.load %31[%k3] {generated, affine, from = "scratch"} : memref<6xi16>
      %33 = arith.extui %32 {generated} : i16 to i96
      %34 = arith.shli %33, %k5 {generated} : i96
      %35 = arith.ori %30, %34 {generated} : i96
      %36 = arith.shrui %35, %k6 {generated} : i96
      %37 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      %38 = memref.load %37[%k7] {generated, affine, from = "scratch"} : memref<6xi16>
      %39 = arith.extui %38 {generated} : i16 to i96
      %40 = arith.shli %39, %k5 {generated} : i96
      %41 = arith.ori %36, %40 {generated} : i96
      %42 = arith.shrui %41, %k6 {generated} : i96
      %43 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      %44 = memref.load %43[%k8] {generated, affine, from = "scratch"} : memref<6xi16>
      %45 = arith.extui %44 {generated} : i16 to i96
      %46 = arith.shli %45, %k5 {generated} : i96
      %47 = arith.ori %42, %46 {generated} : i96
      "allo.stream_put"(%arg1, %47) {indices = array<i64>} : (!allo.stream<i96, 3>, i96) -> ()
      scf.yield
    } {affine, loop_name = "n", op_name = "S_n_0"}
    "allo.stream_put"(%arg2, %k9) {indices = array<i64>} : (!allo.stream<i1, 1>, i1) -> ()
    return
  }
  func.func @turner_0(%arg0: memref<3x3x2xi16>, %arg1: !allo.stream<i1, 1>, %arg2: !allo.stream<i96, 3>) attributes {df.kernel, inames = ["dst", "", ""], itypes = "s__"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 3 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 16 : i96
    %k4 = arith.constant 16 : i80
    %k5 = arith.constant 16 : i64
    %k6 = arith.constant 2 : index
    %k7 = arith.constant 16 : i48
    %k8 = arith.constant 16 : i32
    %k9 = arith.constant 4 : index
    %k10 = arith.constant 5 : index
    %0 = "allo.stream_get"(%arg1) {indices = array<i64>} : (!allo.stream<i1, 1>) -> (i1)
    scf.for %1 = %k0 to %k1 step %k2 {
      %2 = memref.alloc() {generated, name = "got"} : memref<2x3xi16>
      %3 = "allo.stream_get"(%arg2) {indices = array<i64>} : (!allo.stream<i96, 3>) -> (i96)
      %4 = arith.shrui %3, %k3 {generated} : i96
      %5 = arith.trunci %3 {generated} : i96 to i16
      %6 = memref.reinterpret_cast %2 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      memref.store %5, %6[%k0] {generated, affine, to = "got"} : memref<6xi16>
      %7 = arith.trunci %4 {generated} : i96 to i80
      %8 = arith.shrui %7, %k4 {generated} : i80
      %9 = arith.trunci %4 {generated} : i96 to i16
      %10 = memref.reinterpret_cast %2 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      memref.store %9, %10[%k2] {generated, affine, to = "got"} : memref<6xi16>
      %11 = arith.trunci %8 {generated} : i80 to i64
      %12 = arith.shrui %11, %k5 {generated} : i64
      %13 = arith.trunci %8 {generated} : i80 to i16
      %14 = memref.reinterpret_cast %2 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      memref.store %13, %14[%k6] {generated, affine, to = "got"} : memref<6xi16>
      %15 = arith.trunci %12 {generated} : i64 to i48
      %16 = arith.shrui %15, %k7 {generated} : i48
      %17 = arith.trunci %12 {generated} : i64 to i16
      %18 = memref.reinterpret_cast %2 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      memref.store %17, %18[%k1] {generated, affine, to = "got"} : memref<6xi16>
      %19 = arith.trunci %16 {generated} : i48 to i32
      %20 = arith.shrui %19, %k8 {generated} : i32
      %21 = arith.trunci %16 {generated} : i48 to i16
      %22 = memref.reinterpret_cast %2 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      memref.store %21, %22[%k9] {generated, affine, to = "got"} : memref<6xi16>
      %23 = arith.trunci %20 {generated} : i32 to i16
      %24 = memref.reinterpret_cast %2 to offset: [0], sizes: [6], strides: [1] : memref<2x3xi16> to memref<6xi16>
      memref.store %23, %24[%k10] {generated, affine, to = "got"} : memref<6xi16>
      scf.for %25 = %k0 to %k6 step %k2 {
        loopschedule.pipeline II = 1 trip_count = 3 iter_args(%26 = %k0) : (index) -> () {
          %27 = arith.cmpi slt, %26, %k1 : index
          loopschedule.register %27 : i1
        } do {
          %28:2 = loopschedule.pipeline.stage start = 0 {
            %29 = memref.load %2[%25, %26] {affine, from = "got"} : memref<2x3xi16>
            %30 = arith.addi %26, %k2 : index
            loopschedule.register %30, %29 : index, i16
          } : index, i16 {loop_name = "c"}
          loopschedule.pipeline.stage start = 1 {
            memref.store %28#1, %arg0[%1, %26, %25] {affine, to = "dst"} : memref<3x3x2xi16>
            loopschedule.register
          }
          loopschedule.terminator iter_args(%28#0), results() : (index) -> ()
        }
        scf.yield
      } {affine, loop_name = "r", op_name = "S_r_c_0"}
      scf.yield
    } {affine, loop_name = "n", op_name = "S_n_0"}
    return
  }
  func.func @tiles(%arg0: memref<3x2x3xi16>, %arg1: memref<3x3x2xi16>) attributes {dataflow, inames = ["src", "dst"], itypes = "ss", otypes = ""} {
    %0 = "allo.stream_construct"() {name = "tile"} : () -> !allo.stream<i96, 3>
    %1 = "allo.stream_construct"() {name = "sealed"} : () -> !allo.stream<i1, 1>
    func.call @cutter_0(%arg0, %0, %1) : (memref<3x2x3xi16>, !allo.stream<i96, 3>, !allo.stream<i1, 1>) -> ()
    func.call @turner_0(%arg1, %1, %0) {join} : (memref<3x3x2xi16>, !allo.stream<i1, 1>, !allo.stream<i96, 3>) -> ()
    return
  }
  // Written by allo-sim, digest 077a0ec2226412dc2119f37819b99b84
}
