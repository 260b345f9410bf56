module {
  func.func @top(%arg0: memref<16xi32>, %arg1: memref<16xi32>, %arg2: memref<16xi32>, %arg3: memref<16xi32>, %arg4: memref<4x16xi32>, %arg5: memref<4x16xi32>) attributes {inames = ["a", "b", "p", "q", "s", "t"], itypes = "ssuusu", otypes = ""} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 16 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 2 : index
    %k4 = arith.constant 0 : i32
    %k5 = arith.constant 3 : index
    scf.for %0 = %k0 to %k1 step %k2 {
      %1 = memref.load %arg0[%0] {affine, from = "a"} : memref<16xi32>
      %2 = memref.load %arg1[%0] {affine, from = "b"} : memref<16xi32>
      %3 = arith.divsi %1, %2 : i32
      memref.store %3, %arg4[%k0, %0] {affine, to = "s"} : memref<4x16xi32>
      %4 = memref.load %arg0[%0] {affine, from = "a"} : memref<16xi32>
      %5 = memref.load %arg1[%0] {affine, from = "b"} : memref<16xi32>
      %6 = arith.floordivsi %4, %5 : i32
      memref.store %6, %arg4[%k2, %0] {affine, to = "s"} : memref<4x16xi32>
      %7 = memref.load %arg0[%0] {affine, from = "a"} : memref<16xi32>
      %8 = memref.load %arg1[%0] {affine, from = "b"} : memref<16xi32>
      %9 = arith.remsi %7, %8 : i32
      memref.store %9, %arg4[%k3, %0] {affine, to = "s"} : memref<4x16xi32>
      %10 = memref.load %arg1[%0] {affine, from = "b"} : memref<16xi32>
      %11 = arith.subi %k4, %10 {generated} : i32
      %12 = arith.maxsi %10, %11 {generated} : i32
      memref.store %12, %arg4[%k5, %0] {affine, to = "s"} : memref<4x16xi32>
      %13 = memref.load %arg2[%0] {unsigned, affine, from = "p"} : memref<16xi32>
      %14 = memref.load %arg3[%0] {unsigned, affine, from = "q"} : memref<16xi32>
      %15 = arith.divui %13, %14 {unsigned} : i32
      memref.store %15, %arg5[%k0, %0] {affine, to = "t"} : memref<4x16xi32>
      %16 = memref.load %arg2[%0] {unsigned, affine, from = "p"} : memref<16xi32>
      %17 = memref.load %arg3[%0] {unsigned, affine, from = "q"} : memref<16xi32>
      %18 = arith.remui %16, %17 {unsigned} : i32
      memref.store %18, %arg5[%k2, %0] {affine, to = "t"} : memref<4x16xi32>
      %19 = memref.load %arg2[%0] {unsigned, affine, from = "p"} : memref<16xi32>
      %20 = memref.load %arg3[%0] {unsigned, affine, from = "q"} : memref<16xi32>
      %21 = arith.minui %19, %20 : i32
      memref.store %21, %arg5[%k3, %0] {affine, to = "t"} : memref<4x16xi32>
      %22 = memref.load %arg2[%0] {unsigned, affine, from = "p"} : memref<16xi32>
      %23 = memref.load %arg3[%0] {unsigned, affine, from = "q"} : memref<16xi32>
      %24 = arith.maxui %22, %23 : i32
      memref.store %24, %arg5[%k5, %0] {affine, to = "t"} : memref<4x16xi32>
      scf.yield
    } {affine, loop_name = "i", op_name = "S_i_0"}
    return
  }
}
