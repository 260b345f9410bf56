module {
  func.func @top(%arg0: memref<14x!allo.Fixed<12, 5>>, %arg1: memref<14x!allo.Fixed<10, 7>>) -> (memref<7x14x!allo.Fixed<32, 12>>) attributes {inames = ["a", "b"], itypes = "ss", otypes = "s"} {
    %k0 = arith.constant 0 : index
    %k1 = arith.constant 7 : index
    %k2 = arith.constant 1 : index
    %k3 = arith.constant 14 : index
    %k4 = arith.constant 0 : i32
    %k5 = arith.constant 0 : i20
    %k6 = arith.constant 2 : i14
    %k7 = arith.constant 5 : i20
    %k8 = arith.constant 7 : i19
    %k9 = arith.constant 5 : i15
    %k10 = arith.constant 12 : i34
    %k11 = arith.constant 2 : index
    %k12 = arith.constant 3 : i15
    %k13 = arith.constant 1 : i11
    %k14 = arith.constant 8 : i23
    %k15 = arith.constant 4 : i26
    %k16 = arith.constant 3 : index
    %k17 = arith.constant 3 : i12
    %k18 = arith.constant 7 : i16
    %k19 = arith.constant 4 : index
    %k20 = arith.constant 3 : i10
    %k21 = arith.constant 2 : i9
    %k22 = arith.constant 5 : i14
    %k23 = arith.constant 5 : index
    %k24 = arith.constant 6 : i26
    %k25 = arith.constant 6 : index
    %0 = builtin.unrealized_conversion_cast %arg0 : memref<14x!allo.Fixed<12, 5>> to memref<14xi12>
    %1 = builtin.unrealized_conversion_cast %arg1 : memref<14x!allo.Fixed<10, 7>> to memref<14xi10>
    %2 = memref.alloc() {name = "out"} : memref<7x14xi32>
    scf.for %3 = %k0 to %k1 step %k2 {
      scf.for %4 = %k0 to %k3 step %k2 {
        memref.store %k4, %2[%3, %4] {generated, affine, to = "out"} : memref<7x14xi32>
        scf.yield
      } {generated, affine}
      scf.yield
    } {generated, affine}
    %6 = scf.for %7 = %k0 to %k3 step %k2 iter_args(%5 = %k5) -> (i20) {
      %8 = memref.load %0[%7] {affine, from = "a"} : memref<14xi12>
      %9 = memref.load %1[%7] {affine, from = "b"} : memref<14xi10>
      %10 = arith.extsi %8 {generated} : i12 to i14
      %11 = arith.shli %10, %k6 {generated} : i14
      %12 = arith.extsi %11 {generated} : i14 to i15
      %13 = arith.extsi %9 {generated} : i10 to i15
      %14 = arith.addi %12, %13 {generated} : i15
      %15 = arith.extsi %14 {generated} : i15 to i20
      %16 = arith.shli %15, %k7 {generated} : i20
      %17 = arith.extsi %16 {generated} : i20 to i32
      memref.store %17, %2[%k0, %7] {affine, to = "out"} : memref<7x14xi32>
      %18 = memref.load %0[%7] {affine, from = "a"} : memref<14xi12>
      %19 = memref.load %1[%7] {affine, from = "b"} : memref<14xi10>
      %20 = arith.extsi %18 {generated} : i12 to i14
      %21 = arith.shli %20, %k6 {generated} : i14
      %22 = arith.extsi %21 {generated} : i14 to i15
      %23 = arith.extsi %19 {generated} : i10 to i15
      %24 = arith.subi %22, %23 {generated} : i15
      %25 = arith.extsi %24 {generated} : i15 to i20
      %26 = arith.shli %25, %k7 {generated} : i20
      %27 = arith.extsi %26 {generated} : i20 to i32
      memref.store %27, %2[%k2, %7] {affine, to = "out"} : memref<7x14xi32>
      %28 = memref.load %0[%7] {affine, from = "a"} : memref<14xi12>
      %29 = memref.load %1[%7] {affine, from = "b"} : memref<14xi10>
      %30 = arith.extsi %28 {generated} : i12 to i19
      %31 = arith.shli %30, %k8 {generated} : i19
      %32 = arith.extsi %29 {generated} : i10 to i15
      %33 = arith.shli %32, %k9 {generated} : i15
      %34 = arith.extsi %31 {generated} : i19 to i34
      %35 = arith.extsi %33 {generated} : i15 to i34
      %36 = arith.muli %34, %35 {generated} : i34
      %37 = arith.shrsi %36, %k10 {generated} : i34
      %38 = arith.trunci %37 {generated} : i34 to i22
      %39 = arith.extsi %38 {generated} : i22 to i32
      memref.store %39, %2[%k11, %7] {affine, to = "out"} : memref<7x14xi32>
      %40 = memref.load %0[%7] {affine, from = "a"} : memref<14xi12>
      %41 = memref.load %1[%7] {affine, from = "b"} : memref<14xi10>
      %42 = arith.extsi %40 {generated} : i12 to i15
      %43 = arith.shli %42, %k12 {generated} : i15
      %44 = arith.extsi %41 {generated} : i10 to i11
      %45 = arith.shli %44, %k13 {generated} : i11
      %46 = arith.extsi %43 {generated} : i15 to i23
      %47 = arith.shli %46, %k14 {generated} : i23
      %48 = arith.extsi %47 {generated} : i23 to i24
      %49 = arith.extsi %45 {generated} : i11 to i24
      %50 = arith.divsi %48, %49 {generated} : i24
      %51 = arith.trunci %50 {generated} : i24 to i22
      %52 = arith.extsi %51 {generated} : i22 to i26
      %53 = arith.shli %52, %k15 {generated} : i26
      %54 = arith.extsi %53 {generated} : i26 to i32
      memref.store %54, %2[%k16, %7] {affine, to = "out"} : memref<7x14xi32>
      %55 = memref.load %0[%7] {affine, from = "a"} : memref<14xi12>
      %56 = arith.shrsi %55, %k17 {generated} : i12
      %57 = arith.extsi %56 {generated} : i12 to i16
      %58 = arith.shli %57, %k18 {generated} : i16
      %59 = arith.extsi %58 {generated} : i16 to i32
      memref.store %59, %2[%k19, %7] {affine, to = "out"} : memref<7x14xi32>
      %60 = memref.load %1[%7] {affine, from = "b"} : memref<14xi10>
      %61 = arith.shrsi %60, %k20 {generated} : i10
      %62 = arith.trunci %61 {generated} : i10 to i9
      %63 = arith.shli %62, %k21 {generated} : i9
      %64 = arith.extsi %63 {generated} : i9 to i14
      %65 = arith.shli %64, %k22 {generated} : i14
      %66 = arith.extsi %65 {generated} : i14 to i32
      memref.store %66, %2[%k23, %7] {affine, to = "out"} : memref<7x14xi32>
      %67 = memref.load %0[%7] {affine, from = "a"} : memref<14xi12>
      %68 = memref.load %1[%7] {affine, from = "b"} : memref<14xi10>
      %69 = arith.extsi %67 {generated} : i12 to i19
      %70 = arith.shli %69, %k8 {generated} : i19
      %71 = arith.extsi %68 {generated} : i10 to i15
      %72 = arith.shli %71, %k9 {generated} : i15
      %73 = arith.extsi %70 {generated} : i19 to i34
      %74 = arith.extsi %72 {generated} : i15 to i34
      %75 = arith.muli %73, %74 {generated} : i34
      %76 = arith.shrsi %75, %k10 {generated} : i34
      %77 = arith.trunci %76 {generated} : i34 to i22
      %78 = arith.extsi %5 {generated} : i20 to i26
      %79 = arith.shli %78, %k24 {generated} : i26
      %80 = arith.extsi %77 {generated} : i22 to i26
      %81 = arith.addi %79, %80 {generated} : i26
      %82 = arith.shrsi %81, %k24 {generated} : i26
      %83 = arith.trunci %82 {generated} : i26 to i20
      %84 = arith.extsi %83 {generated} : i20 to i26
      %85 = arith.shli %84, %k24 {generated} : i26
      %86 = arith.extsi %85 {generated} : i26 to i32
      memref.store %86, %2[%k25, %7] {affine, to = "out"} : memref<7x14xi32>
      scf.yield %83 : i20
    } {affine, loop_name = "i", op_name = "S_i_0"}
    %87 = builtin.unrealized_conversion_cast %2 : memref<7x14xi32> to memref<7x14x!allo.Fixed<32, 12>>
    return %87 : memref<7x14x!allo.Fixed<32, 12>>
  }
}
