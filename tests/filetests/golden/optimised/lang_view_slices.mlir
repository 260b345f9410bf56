module {
  func.func @top(%arg0: memref<6x8xi16>, %arg1: memref<6x8xi16>, %arg2: memref<3x2x4xi16>, %arg3: memref<6xi16>) -> (memref<2x4xi16>) attributes {inames = ["src", "dst", "cube", ""], itypes = "ssss", otypes = "s"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 2 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 3 : index
    %k4 = arith.constant 0 : i16
    %k5 = arith.constant 1 : i16
    %k6 = arith.constant 4 : i4
    %k7 = arith.constant 5 : i4
    %k8 = arith.constant 4 : index
    %k9 = arith.constant 2 : i3
    %k10 = arith.constant 1 : i3
    %k11 = arith.constant 2 : i4
    %k12 = arith.constant 6 : index
    %k13 = arith.constant 1 : i4
    %k14 = arith.constant 7 : index
    %k15 = arith.constant 5 : index
    %k16 = arith.constant 77 : i16
    %k17 = arith.constant 2 : i4
    %k18 = arith.constant 5 : i4
    %0 = memref.alloc() {name = "tile"} : memref<2x3xi16>
    scf.for %1 = %k0 to %k1 step %k2 {
      scf.for %2 = %k0 to %k3 step %k2 {
        memref.store %k4, %0[%1, %2] {generated, affine, to = "tile"} : memref<2x3xi16>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    scf.for %3 = %k0 to %k1 step %k2 {
      scf.for %4 = %k0 to %k3 step %k2 {
        %5 = memref.load %arg0[%3, %4] {affine, from = "src"} : memref<6x8xi16>
        %6 = arith.addi %5, %k5 : i16
        memref.store %6, %0[%3, %4] {affine, to = "tile"} : memref<2x3xi16>
        scf.yield
      } {affine, loop_name = "j"}
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_j_0"}
    scf.for %7 = %k0 to %k1 step %k2 {
      scf.for %8 = %k0 to %k3 step %k2 {
        %9 = memref.load %0[%7, %8] {generated, affine, from = "tile"} : memref<2x3xi16>
        memref.store %9, %arg1[%7, %8] {generated, affine, to = "dst"} : memref<6x8xi16>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    scf.for %10 = %k0 to %k1 step %k2 {
      scf.for %11 = %k0 to %k3 step %k2 {
        %12 = memref.load %0[%10, %11] {generated, affine, from = "tile"} : memref<2x3xi16>
        %13 = arith.index_cast %10 {generated} : index to i4
        %14 = arith.addi %13, %k6 {generated} : i4
        %15 = arith.extsi %14 {generated} : i4 to i64
        %16 = arith.index_cast %11 {generated} : index to i4
        %17 = arith.addi %16, %k7 {generated} : i4
        %18 = arith.extsi %17 {generated} : i4 to i64
        %19 = arith.index_cast %15 : i64 to index
        %20 = arith.index_cast %18 : i64 to index
        memref.store %12, %arg1[%19, %20] {generated, affine, to = "dst"} : memref<6x8xi16>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    scf.for %21 = %k0 to %k1 step %k2 {
      scf.for %22 = %k0 to %k8 step %k2 {
        %23 = arith.index_cast %21 {generated} : index to i3
        %24 = arith.muli %23, %k9 {generated} : i3
        %25 = arith.addi %24, %k10 {generated} : i3
        %26 = arith.extsi %25 {generated} : i3 to i64
        %27 = arith.index_cast %22 {generated} : index to i4
        %28 = arith.muli %27, %k11 {generated} : i4
        %29 = arith.extsi %28 {generated} : i4 to i64
        %30 = arith.index_cast %26 : i64 to index
        %31 = arith.index_cast %29 : i64 to index
        %32 = memref.load %arg0[%30, %31] {generated, affine, from = "src"} : memref<6x8xi16>
        %33 = arith.addi %23, %k9 {generated} : i3
        %34 = arith.extsi %33 {generated} : i3 to i64
        %35 = arith.index_cast %34 : i64 to index
        memref.store %32, %arg1[%35, %22] {generated, affine, to = "dst"} : memref<6x8xi16>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    scf.for %36 = %k0 to %k12 step %k2 {
      %37 = memref.load %arg3[%36] {generated, affine, from = "arg3"} : memref<6xi16>
      memref.store %37, %arg1[%36, %k8] {generated, affine, to = "dst"} : memref<6x8xi16>
      scf.yield
    } {generated, affine}
    scf.for %38 = %k0 to %k8 step %k2 {
      %39 = arith.index_cast %38 {generated} : index to i4
      %40 = arith.addi %39, %k13 {generated} : i4
      %41 = arith.extsi %40 {generated} : i4 to i64
      %42 = arith.index_cast %41 : i64 to index
      %43 = memref.load %arg0[%42, %k14] {generated, affine, from = "src"} : memref<6x8xi16>
      memref.store %43, %arg1[%k15, %38] {generated, affine, to = "dst"} : memref<6x8xi16>
      scf.yield
    } {generated, affine}
    memref.store %k16, %arg2[%k2, %k2, %k1] {affine, to = "cube"} : memref<3x2x4xi16>
    scf.for %44 = %k0 to %k1 step %k2 {
      scf.for %45 = %k0 to %k3 step %k2 {
        %46 = arith.index_cast %45 {generated} : index to i4
        %47 = arith.addi %46, %k17 {generated} : i4
        %48 = arith.extsi %47 {generated} : i4 to i64
        %49 = arith.index_cast %48 : i64 to index
        %50 = memref.load %arg0[%44, %49] {generated, affine, from = "src"} : memref<6x8xi16>
        %51 = arith.addi %46, %k18 {generated} : i4
        %52 = arith.extsi %51 {generated} : i4 to i64
        %53 = arith.index_cast %52 : i64 to index
        memref.store %50, %arg1[%44, %53] {generated, affine, to = "dst"} : memref<6x8xi16>
        scf.yield
      } {generated, affine}
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_1"}
    %54 = memref.alloc() {name = "tmp"} : memref<2x4xi16>
    scf.for %55 = %k0 to %k1 step %k2 {
      scf.for %56 = %k0 to %k8 step %k2 {
        %57 = memref.load %arg2[%k1, %55, %56] {generated, affine, from = "cube"} : memref<3x2x4xi16>
        memref.store %57, %54[%55, %56] {generated, affine, to = "tmp"} : memref<2x4xi16>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    return %54 : memref<2x4xi16>
  }
}
