module {
  func.func @pack_0(%arg0: memref<12xi8>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, inames = ["src", ""], itypes = "uu"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 3 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 4 : index
    %k4 = arith.constant 0 : i32
    %k5 = arith.constant 4 : i5
    %k6 = arith.constant 8 : i6
    %k7 = arith.constant 7 : i6
    %k8 = arith.constant 1 : i7
    %k9 = arith.constant 0 : i7
    %k10 = arith.constant 32 : i7
    %k11 = arith.constant -1 : i32
    scf.for %0 = %k0 to %k1 step %k2 {
      %2 = scf.for %3 = %k0 to %k3 step %k2 iter_args(%1 = %k4) -> (i32) {
        %4 = arith.index_cast %0 {generated} : index to i5
        %5 = arith.muli %4, %k5 {generated} : i5
        %6 = arith.index_cast %3 {generated} : index to i5
        %7 = arith.addi %5, %6 {generated} : i5
        %8 = arith.extsi %7 {generated} : i5 to i64
        %9 = arith.index_cast %8 : i64 to index
        %10 = memref.load %arg0[%9] {unsigned, affine, from = "src"} : memref<12xi8>
        %11 = arith.index_cast %3 : index to i6
        %12 = arith.muli %11, %k6 : i6
        %13 = arith.addi %12, %k7 : i6
        %14 = arith.subi %13, %12 {generated} : i6
        %15 = arith.extsi %14 {generated} : i6 to i7
        %16 = arith.addi %15, %k8 {generated} : i7
        %17 = arith.maxsi %16, %k9 {generated} : i7
        %18 = arith.minui %17, %k10 {generated} : i7
        %19 = arith.extsi %18 {generated} : i7 to i32
        %20 = arith.shli %k11, %19 {generated} : i32
        %21 = arith.xori %20, %k11 {generated} : i32
        %22 = arith.extui %10 {generated} : i8 to i9
        %23 = arith.trunci %21 {generated} : i32 to i9
        %24 = arith.andi %22, %23 {generated} : i9
        %25 = arith.extsi %24 {generated} : i9 to i32
        %26 = arith.extsi %12 {generated} : i6 to i7
        %27 = arith.minui %26, %k10 {generated} : i7
        %28 = arith.extsi %27 {generated} : i7 to i32
        %29 = arith.shli %25, %28 {generated} : i32
        %30 = arith.shli %21, %28 {generated} : i32
        %31 = arith.xori %30, %k11 {generated} : i32
        %32 = arith.andi %1, %31 {generated} : i32
        %33 = arith.ori %32, %29 {generated, unsigned} : i32
        scf.yield %33 : i32
      } {unsigned, affine, loop_name = "k", op_name = "S_k_0"}
      allo.stream_put(%arg1, [], %2) : !allo.stream<i32, 2> contains i32
      scf.yield
    } {affine, loop_name = "n", op_name = "S_n_0"}
    return
  }
  func.func @unpack_0(%arg0: memref<3xi32>, %arg1: memref<12xi8>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, inames = ["whole", "dst", ""], itypes = "uuu"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 3 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 4 : index
    %k4 = arith.constant 8 : i6
    %k5 = arith.constant 7 : i6
    %k6 = arith.constant 32 : i7
    %k7 = arith.constant 1 : i7
    %k8 = arith.constant 0 : i7
    %k9 = arith.constant 8 : i7
    %k10 = arith.constant -1 : i8
    %k11 = arith.constant 4 : i5
    %k12 = arith.constant 3 : i5
    scf.for %0 = %k0 to %k1 step %k2 {
      %1 = allo.stream_get(%arg2, []) {unsigned} : !allo.stream<i32, 2> -> i32
      memref.store %1, %arg0[%0] {affine, to = "whole"} : memref<3xi32>
      scf.for %2 = %k0 to %k3 step %k2 {
        %3 = arith.index_cast %2 : index to i6
        %4 = arith.muli %3, %k4 : i6
        %5 = arith.addi %4, %k5 : i6
        %6 = arith.extsi %4 {generated} : i6 to i7
        %7 = arith.minui %6, %k6 {generated} : i7
        %8 = arith.extsi %7 {generated} : i7 to i32
        %9 = arith.shrui %1, %8 {generated} : i32
        %10 = arith.trunci %9 {generated} : i32 to i8
        %11 = arith.subi %5, %4 {generated} : i6
        %12 = arith.extsi %11 {generated} : i6 to i7
        %13 = arith.addi %12, %k7 {generated} : i7
        %14 = arith.maxsi %13, %k8 {generated} : i7
        %15 = arith.minui %14, %k9 {generated} : i7
        %16 = arith.extsi %15 {generated} : i7 to i8
        %17 = arith.shli %k10, %16 {generated} : i8
        %18 = arith.xori %17, %k10 {generated} : i8
        %19 = arith.andi %10, %18 {generated, unsigned} : i8
        %20 = arith.index_cast %0 {generated} : index to i5
        %21 = arith.muli %20, %k11 {generated} : i5
        %22 = arith.index_cast %2 {generated} : index to i5
        %23 = arith.subi %21, %22 {generated} : i5
        %24 = arith.addi %23, %k12 {generated} : i5
        %25 = arith.extsi %24 {generated} : i5 to i64
        %26 = arith.index_cast %25 : i64 to index
        memref.store %19, %arg1[%26] {affine, to = "dst"} : memref<12xi8>
        scf.yield
      } {affine, loop_name = "k", op_name = "S_k_0"}
      scf.yield
    } {affine, loop_name = "n", op_name = "S_n_0"}
    return
  }
  func.func @packer(%arg0: memref<12xi8>, %arg1: memref<3xi32>, %arg2: memref<12xi8>) attributes {dataflow, inames = ["src", "whole", "dst"], itypes = "uuu", otypes = ""} {
    %0 = allo.stream_construct() {name = "words", unsigned} : !allo.stream<i32, 2>
    func.call @pack_0(%arg0, %0) : (memref<12xi8>, !allo.stream<i32, 2>) -> ()
    func.call @unpack_0(%arg1, %arg2, %0) {join} : (memref<3xi32>, memref<12xi8>, !allo.stream<i32, 2>) -> ()
    return
  }
}
