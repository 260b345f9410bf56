module {
  func.func @top(%arg0: memref<8x9xi32>) -> (memref<6x7xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>) attributes {inames = [""], itypes = "s", otypes = "s"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 6 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 7 : index
    %k4 = arith.constant 0 : i32
    %k5 = arith.constant 8 : index
    %k6 = arith.constant 9 : index
    %k7 = arith.constant 2 : index
    %k8 = arith.constant 2 : i4
    %k9 = arith.constant 0 : i4
    %k10 = arith.constant 3 : index
    %k11 = arith.constant 2 : i32
    %0 = memref.alloc() {name = "out"} : memref<6x7xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
    scf.for %1 = %k0 to %k1 step %k2 {
      scf.for %2 = %k0 to %k3 step %k2 {
        memref.store %k4, %0[%1, %2] {generated, affine, to = "out"} : memref<6x7xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    %3 = memref.alloc() {name = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
    %4 = memref.alloc() {name = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
    scf.for %5 = %k0 to %k5 step %k2 {
      scf.for %6 = %k0 to %k6 step %k2 {
        %7 = memref.load %3[%k2, %6] {affine, from = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        memref.store %7, %3[%k0, %6] {affine, to = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        %8 = memref.load %3[%k7, %6] {affine, from = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        memref.store %8, %3[%k2, %6] {affine, to = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        %9 = memref.load %arg0[%5, %6] {affine, from = "arg0"} : memref<8x9xi32>
        memref.store %9, %3[%k7, %6] {affine, to = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
        %10 = arith.index_cast %5 {generated} : index to i4
        %11 = arith.subi %10, %k8 {generated} : i4
        %12 = arith.extsi %11 {generated} : i4 to i64
        %13 = arith.cmpi sge, %11, %k9 {generated} : i4
        scf.if %13 {
          scf.for %14 = %k0 to %k10 step %k2 {
            %15 = memref.load %4[%14, %k2] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            memref.store %15, %4[%14, %k0] {affine, to = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %16 = memref.load %4[%14, %k7] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            memref.store %16, %4[%14, %k2] {affine, to = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %17 = memref.load %3[%14, %6] {affine, from = "S_y_x_0_reuse_0"} : memref<3x9xi32, affine_map<(d0, d1) -> (d0, 0, 0, d1)>>
            memref.store %17, %4[%14, %k7] {affine, to = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            scf.yield
          } {affine}
          %18 = arith.index_cast %6 {generated} : index to i4
          %19 = arith.subi %18, %k8 {generated} : i4
          %20 = arith.extsi %19 {generated} : i4 to i64
          %21 = arith.cmpi sge, %19, %k9 {generated} : i4
          scf.if %21 {
            %22 = memref.load %4[%k0, %k0] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %23 = memref.load %4[%k7, %k0] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %24 = arith.subi %22, %23 : i32
            %25 = memref.load %4[%k2, %k2] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %26 = arith.muli %k11, %25 : i32
            %27 = arith.addi %24, %26 : i32
            %28 = memref.load %4[%k7, %k7] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %29 = arith.addi %27, %28 : i32
            %30 = memref.load %4[%k0, %k7] {affine, from = "S_y_x_0_reuse_1"} : memref<3x3xi32, affine_map<(d0, d1) -> (d0, d1, 0, 0)>>
            %31 = arith.subi %29, %30 : i32
            %32 = arith.index_cast %12 : i64 to index
            %33 = arith.index_cast %20 : i64 to index
            memref.store %31, %0[%32, %33] {affine, to = "out"} : memref<6x7xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
            scf.yield
          }
          scf.yield
        }
        scf.yield
      } {affine, loop_name = "x", pipeline_ii = 1 : ui32}
      scf.yield
    } {affine, loop_name = "y", op_name = "S_y_x_0"}
    return %0 : memref<6x7xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
  }
}
