module {
  func.func @top(%arg0: memref<48xi8>, %arg1: memref<1xi32>, %arg2: memref<2xi32>) attributes {inames = ["data", "poly", "out"], itypes = "uuu", otypes = ""} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 48 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant -1 : i32
    %k4 = arith.constant 1 : i32
    %k5 = arith.constant 0 : i32
    %k6 = arith.constant 8 : index
    %k7 = arith.constant 65521 : i34
    %k8 = arith.constant 16 : i32
    %3, %4, %5 = scf.for %6 = %k0 to %k1 step %k2 iter_args(%0 = %k3, %1 = %k4, %2 = %k5) -> (i32, i32, i32) {
      %7 = memref.load %arg0[%6] {unsigned, affine, from = "data"} : memref<48xi8>
      %8 = arith.extui %7 {unsigned} : i8 to i32
      %9 = arith.xori %0, %8 {unsigned} : i32
      %11 = scf.for %12 = %k0 to %k6 step %k2 iter_args(%10 = %9) -> (i32) {
        %13 = arith.trunci %10 {generated, unsigned} : i32 to i1
        %14 = arith.shrui %10, %k4 {unsigned} : i32
        %15 = memref.load %arg1[%k0] {unsigned, affine, from = "poly"} : memref<1xi32>
        %16 = arith.xori %14, %15 {unsigned} : i32
        %17 = arith.select %13, %16, %14 : i32
        scf.yield %17 : i32
      } {unsigned, affine, loop_name = "b", op_name = "S_b_0"}
      %18 = memref.load %arg0[%6] {unsigned, affine, from = "data"} : memref<48xi8>
      %19 = arith.extui %1 {unsigned} : i32 to i33
      %20 = arith.extui %18 {unsigned} : i8 to i33
      %21 = arith.addi %19, %20 {unsigned} : i33
      %22 = arith.extui %21 : i33 to i34
      %23 = arith.remsi %22, %k7 : i34
      %24 = arith.trunci %23 {unsigned} : i34 to i32
      %25 = arith.extui %2 {unsigned} : i32 to i33
      %26 = arith.extui %24 {unsigned} : i32 to i33
      %27 = arith.addi %25, %26 {unsigned} : i33
      %28 = arith.extui %27 : i33 to i34
      %29 = arith.remsi %28, %k7 : i34
      %30 = arith.trunci %29 {unsigned} : i34 to i32
      scf.yield %11, %24, %30 : i32, i32, i32
    } {unsigned, affine, loop_name = "i", op_name = "S_i_0"}
    %31 = arith.xori %3, %k3 : i32
    memref.store %31, %arg2[%k0] {affine, to = "out"} : memref<2xi32>
    %32 = arith.shli %5, %k8 {unsigned} : i32
    %33 = arith.ori %32, %4 {unsigned} : i32
    memref.store %33, %arg2[%k2] {affine, to = "out"} : memref<2xi32>
    return
  }
}
