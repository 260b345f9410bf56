func.func @bits(%arg0: memref<4xi8>, %arg1: memref<2xi32>, %arg2: memref<2xi32>, %arg3: f32, %arg4: memref<5xi8>, %arg5: memref<7xi32>) attributes {itypes = "usu_su", otypes = ""} {
  %0 = affine.load %arg1[0] {from = "c"} : memref<2xi32>
  %c255_i32 = arith.constant 255 : i32
  %c255_i32_0 = arith.constant 255 : i32
  %1 = arith.andi %0, %c255_i32_0 : i32
  %2 = arith.trunci %1 : i32 to i8
  affine.store %2, %arg4[0] {to = "out"} : memref<5xi8>
  %3 = affine.load %arg2[0] {from = "w", unsigned} : memref<2xi32>
  %c8_i32 = arith.constant 8 : i32
  %c8_i32_1 = arith.constant 8 : i32
  %c1_i32 = arith.constant 1 : i32
  %4 = arith.subi %c8_i32_1, %c1_i32 : i32
  %c0_i32 = arith.constant 0 : i32
  %c0_i32_2 = arith.constant 0 : i32
  %5 = arith.index_cast %c0_i32_2 : i32 to index
  %6 = arith.index_cast %4 : i32 to index
  %7 = allo.get_slice(%3 : i32, %6, %5) -> i8
  affine.store %7, %arg4[1] {to = "out"} : memref<5xi8>
  %8 = affine.load %arg2[0] {from = "w", unsigned} : memref<2xi32>
  %c16_i32 = arith.constant 16 : i32
  %c16_i32_3 = arith.constant 16 : i32
  %c1_i32_4 = arith.constant 1 : i32
  %9 = arith.subi %c16_i32_3, %c1_i32_4 : i32
  %c8_i32_5 = arith.constant 8 : i32
  %c8_i32_6 = arith.constant 8 : i32
  %10 = arith.index_cast %c8_i32_6 : i32 to index
  %11 = arith.index_cast %9 : i32 to index
  %12 = allo.get_slice(%8 : i32, %11, %10) -> i8
  %alloc = memref.alloc() {name = "byte", unsigned} : memref<i8>
  affine.store %12, %alloc[] {to = "byte"} : memref<i8>
  %13 = affine.load %alloc[] {from = "byte"} : memref<i8>
  affine.store %13, %arg4[2] {to = "out"} : memref<5xi8>
  %14 = affine.load %arg1[1] {from = "c"} : memref<2xi32>
  %c127_i32 = arith.constant 127 : i32
  %c127_i32_7 = arith.constant 127 : i32
  %15 = arith.minsi %14, %c127_i32_7 : i32
  %c128_i32 = arith.constant 128 : i32
  %c128_i32_8 = arith.constant 128 : i32
  %c0_i32_9 = arith.constant 0 : i32
  %16 = arith.subi %c0_i32_9, %c128_i32_8 : i32
  %17 = arith.maxsi %15, %16 : i32
  %18 = arith.trunci %17 : i32 to i8
  affine.store %18, %arg4[3] {to = "out"} : memref<5xi8>
  %19 = affine.load %arg1[0] {from = "c"} : memref<2xi32>
  %c24_i32 = arith.constant 24 : i32
  %c24_i32_10 = arith.constant 24 : i32
  %20 = arith.shli %19, %c24_i32_10 : i32
  %c24_i32_11 = arith.constant 24 : i32
  %c24_i32_12 = arith.constant 24 : i32
  %21 = arith.shrsi %20, %c24_i32_12 : i32
  %22 = arith.trunci %21 : i32 to i8
  affine.store %22, %arg4[4] {to = "out"} : memref<5xi8>
  %c0_i32_13 = arith.constant 0 : i32
  %c0_i32_14 = arith.constant 0 : i32
  %c0_i32_15 = arith.constant 0 : i32
  %c0_i32_16 = arith.constant 0 : i32
  %alloc_17 = memref.alloc() {name = "word", unsigned} : memref<i32>
  affine.store %c0_i32_16, %alloc_17[] {to = "word"} : memref<i32>
  %c0_i32_18 = arith.constant 0 : i32
  %c0_i32_19 = arith.constant 0 : i32
  %alloc_20 = memref.alloc() {name = "packed"} : memref<i32>
  affine.store %c0_i32_19, %alloc_20[] {to = "packed"} : memref<i32>
  affine.for %arg6 = 0 to 4 {
    %44 = affine.load %arg4[%arg6] {from = "out"} : memref<5xi8>
    %45 = affine.load %alloc_17[] {from = "word"} : memref<i32>
    %46 = arith.index_cast %arg6 : index to i64
    %c8_i32_33 = arith.constant 8 : i32
    %c8_i32_34 = arith.constant 8 : i32
    %47 = arith.extsi %c8_i32_34 : i32 to i64
    %48 = arith.muli %46, %47 : i64
    %49 = arith.index_cast %arg6 : index to i64
    %c8_i32_35 = arith.constant 8 : i32
    %c8_i32_36 = arith.constant 8 : i32
    %50 = arith.extsi %c8_i32_36 : i32 to i64
    %51 = arith.muli %49, %50 : i64
    %52 = arith.extsi %51 : i64 to i65
    %c8_i32_37 = arith.constant 8 : i32
    %c8_i32_38 = arith.constant 8 : i32
    %53 = arith.extsi %c8_i32_38 : i32 to i65
    %54 = arith.addi %52, %53 : i65
    %c1_i32_39 = arith.constant 1 : i32
    %c1_i32_40 = arith.constant 1 : i32
    %55 = arith.extsi %c1_i32_40 : i32 to i65
    %56 = arith.subi %54, %55 : i65
    %57 = arith.index_cast %48 : i64 to index
    %58 = arith.index_cast %56 : i65 to index
    %59 = allo.set_slice(%45 : i32, %58, %57, %44 : i8) -> i32
    affine.store %59, %alloc_17[] {to = "word"} : memref<i32>
    %60 = affine.load %alloc_20[] {from = "packed"} : memref<i32>
    %c8_i32_41 = arith.constant 8 : i32
    %c8_i32_42 = arith.constant 8 : i32
    %61 = arith.shli %60, %c8_i32_42 : i32
    affine.store %61, %alloc_20[] {to = "packed"} : memref<i32>
    %62 = affine.load %arg0[%arg6] {from = "a", unsigned} : memref<4xi8>
    %63 = affine.load %alloc_20[] {from = "packed"} : memref<i32>
    %64 = arith.extui %62 : i8 to i32
    %65 = arith.ori %63, %64 : i32
    affine.store %65, %alloc_20[] {to = "packed"} : memref<i32>
  } {loop_name = "i", op_name = "S_i_0"}
  %c65535_i32 = arith.constant 65535 : i32
  %c65535_i32_21 = arith.constant 65535 : i32
  %23 = arith.trunci %c65535_i32_21 {unsigned} : i32 to i16
  %alloc_22 = memref.alloc() {name = "crc", unsigned} : memref<i16>
  affine.store %23, %alloc_22[] {to = "crc"} : memref<i16>
  affine.for %arg6 = 0 to 16 {
    %44 = affine.load %alloc_22[] {from = "crc"} : memref<i16>
    %45 = arith.extui %44 : i16 to i32
    %c32768_i32 = arith.constant 32768 : i32
    %c32768_i32_33 = arith.constant 32768 : i32
    %46 = arith.andi %45, %c32768_i32_33 : i32
    %c0_i32_34 = arith.constant 0 : i32
    %c0_i32_35 = arith.constant 0 : i32
    %47 = arith.cmpi ne, %46, %c0_i32_35 : i32
    scf.if %47 {
      %48 = affine.load %alloc_22[] {from = "crc"} : memref<i16>
      %c1_i32_36 = arith.constant 1 : i32
      %c1_i32_37 = arith.constant 1 : i32
      %49 = arith.trunci %c1_i32_37 {unsigned} : i32 to i16
      %50 = arith.shli %48, %49 {unsigned} : i16
      %51 = arith.extui %50 : i16 to i32
      %c4129_i32 = arith.constant 4129 : i32
      %c4129_i32_38 = arith.constant 4129 : i32
      %52 = arith.xori %51, %c4129_i32_38 : i32
      %53 = arith.trunci %52 {unsigned} : i32 to i16
      affine.store %53, %alloc_22[] {to = "crc"} : memref<i16>
    } else {
      %48 = affine.load %alloc_22[] {from = "crc"} : memref<i16>
      %c1_i32_36 = arith.constant 1 : i32
      %c1_i32_37 = arith.constant 1 : i32
      %49 = arith.trunci %c1_i32_37 {unsigned} : i32 to i16
      %50 = arith.shli %48, %49 {unsigned} : i16
      affine.store %50, %alloc_22[] {to = "crc"} : memref<i16>
    }
  } {loop_name = "_", op_name = "S___1"}
  %c1_i32_23 = arith.constant 1 : i32
  %c1_i32_24 = arith.constant 1 : i32
  %c0_i32_25 = arith.constant 0 : i32
  %24 = arith.subi %c0_i32_25, %c1_i32_24 : i32
  %25 = arith.trunci %24 {unsigned} : i32 to i8
  %alloc_26 = memref.alloc() {name = "ones", unsigned} : memref<i8>
  affine.store %25, %alloc_26[] {to = "ones"} : memref<i8>
  %26 = affine.load %alloc_17[] {from = "word"} : memref<i32>
  affine.store %26, %arg5[0] {to = "words"} : memref<7xi32>
  %27 = affine.load %alloc_20[] {from = "packed"} : memref<i32>
  affine.store %27, %arg5[1] {to = "words"} : memref<7xi32>
  %28 = affine.load %alloc_22[] {from = "crc"} : memref<i16>
  %29 = arith.extui %28 {unsigned} : i16 to i32
  affine.store %29, %arg5[2] {to = "words"} : memref<7xi32>
  %30 = arith.bitcast %arg3 {unsigned} : f32 to i32
  affine.store %30, %arg5[3] {to = "words"} : memref<7xi32>
  %31 = affine.load %arg2[0] {from = "w", unsigned} : memref<2xi32>
  %32 = arith.extui %31 : i32 to i64
  %c31_i32 = arith.constant 31 : i32
  %c31_i32_27 = arith.constant 31 : i32
  %33 = arith.extsi %c31_i32_27 : i32 to i64
  %34 = arith.muli %32, %33 : i64
  %35 = affine.load %arg2[1] {from = "w", unsigned} : memref<2xi32>
  %36 = arith.extsi %34 : i64 to i65
  %37 = arith.extui %35 : i32 to i65
  %38 = arith.addi %36, %37 : i65
  %c-1_i32 = arith.constant -1 : i32
  %c-1_i32_28 = arith.constant -1 : i32
  %39 = arith.extsi %c-1_i32_28 : i32 to i65
  %40 = arith.andi %38, %39 : i65
  %41 = arith.trunci %40 {unsigned} : i65 to i32
  affine.store %41, %arg5[4] {to = "words"} : memref<7xi32>
  %42 = affine.load %alloc_26[] {from = "ones"} : memref<i8>
  %43 = arith.extui %42 {unsigned} : i8 to i32
  affine.store %43, %arg5[5] {to = "words"} : memref<7xi32>
  %c-559038737_i32 = arith.constant -559038737 : i32
  %c-559038737_i32_29 = arith.constant -559038737 : i32
  %c-559038737_i32_30 = arith.constant -559038737 : i32
  %c-559038737_i32_31 = arith.constant -559038737 : i32
  %c-559038737_i32_32 = arith.constant -559038737 : i32
  affine.store %c-559038737_i32_32, %arg5[6] {to = "words"} : memref<7xi32>
  return
}
func.func @narrow(%arg0: i32, %arg1: memref<1xi8>) attributes {itypes = "ss", otypes = ""} {
  %0 = arith.trunci %arg0 : i32 to i8
  affine.store %0, %arg1[0] {to = "out"} : memref<1xi8>
  return
}
func.func @unsigned(%arg0: i32, %arg1: memref<1xi8>) attributes {itypes = "su", otypes = ""} {
  %0 = arith.trunci %arg0 {unsigned} : i32 to i8
  affine.store %0, %arg1[0] {to = "out"} : memref<1xi8>
  return
}
func.func @resign(%arg0: memref<1xi8>, %arg1: memref<1xi8>) attributes {itypes = "us", otypes = ""} {
  %0 = affine.load %arg0[0] {from = "x", unsigned} : memref<1xi8>
  affine.store %0, %arg1[0] {to = "out"} : memref<1xi8>
  return
}
func.func @shifted(%arg0: i8, %arg1: memref<1xi8>) attributes {itypes = "ss", otypes = ""} {
  %c4_i32 = arith.constant 4 : i32
  %c4_i32_0 = arith.constant 4 : i32
  %0 = arith.trunci %c4_i32_0 : i32 to i8
  %1 = arith.shli %arg0, %0 : i8
  affine.store %1, %arg1[0] {to = "out"} : memref<1xi8>
  return
}
func.func @negate(%arg0: i32, %arg1: memref<1xi32>) attributes {itypes = "ss", otypes = ""} {
  %c0_i32 = arith.constant 0 : i32
  %0 = arith.subi %c0_i32, %arg0 : i32
  affine.store %0, %arg1[0] {to = "out"} : memref<1xi32>
  return
}
func.func @difference(%arg0: memref<2xi8>, %arg1: memref<1xi32>) attributes {itypes = "us", otypes = ""} {
  %0 = affine.load %arg0[0] {from = "x", unsigned} : memref<2xi8>
  %1 = affine.load %arg0[1] {from = "x", unsigned} : memref<2xi8>
  %2 = arith.extui %0 {unsigned} : i8 to i9
  %3 = arith.extui %1 {unsigned} : i8 to i9
  %4 = arith.subi %2, %3 {unsigned} : i9
  %5 = arith.extui %4 : i9 to i32
  affine.store %5, %arg1[0] {to = "out"} : memref<1xi32>
  return
}
func.func @returned(%arg0: i32) -> i16 attributes {itypes = "s", otypes = "s"} {
  %0 = arith.extsi %arg0 : i32 to i64
  %c2_i32 = arith.constant 2 : i32
  %c2_i32_0 = arith.constant 2 : i32
  %1 = arith.extsi %c2_i32_0 : i32 to i64
  %2 = arith.muli %0, %1 : i64
  %3 = arith.trunci %2 : i64 to i16
  return %3 : i16
}
func.func @coarse(%arg0: memref<1x!allo.Fixed<16, 8>>, %arg1: memref<1x!allo.Fixed<8, 3>>) attributes {itypes = "ss", otypes = ""} {
  %0 = affine.load %arg0[0] {from = "x"} : memref<1x!allo.Fixed<16, 8>>
  %1 = allo.fixed_to_fixed(%0) : !allo.Fixed<16, 8> -> !allo.Fixed<8, 3>
  affine.store %1, %arg1[0] {to = "out"} : memref<1x!allo.Fixed<8, 3>>
  return
}
func.func @scaled(%arg0: memref<1x!allo.UFixed<8, 3>>, %arg1: memref<1x!allo.UFixed<8, 3>>) attributes {itypes = "uu", otypes = ""} {
  %0 = affine.load %arg0[0] {from = "x"} : memref<1x!allo.UFixed<8, 3>>
  %c2_i32 = arith.constant 2 : i32
  %c2_i32_0 = arith.constant 2 : i32
  %1 = allo.shl_fixed(%0, %c2_i32_0) :(!allo.UFixed<8, 3>, i32) -> !allo.UFixed<8, 3>
  affine.store %1, %arg1[0] {to = "out"} : memref<1x!allo.UFixed<8, 3>>
  return
}
func.func @whole(%arg0: f32, %arg1: memref<1xi8>) attributes {itypes = "_s", otypes = ""} {
  %0 = arith.fptosi %arg0 : f32 to i8
  affine.store %0, %arg1[0] {to = "out"} : memref<1xi8>
  return
}
func.func @quantised(%arg0: f32, %arg1: memref<1x!allo.Fixed<8, 3>>) attributes {itypes = "_s", otypes = ""} {
  %0 = allo.float_to_fixed(%arg0) : f32 -> !allo.Fixed<8, 3>
  affine.store %0, %arg1[0] {to = "out"} : memref<1x!allo.Fixed<8, 3>>
  return
}
func.func @half(%arg0: f32, %arg1: memref<1xf16>) attributes {itypes = "__", otypes = ""} {
  %0 = arith.truncf %arg0 : f32 to f16
  affine.store %0, %arg1[0] {to = "out"} : memref<1xf16>
  return
}
func.func @square(%arg0: memref<1xf16>, %arg1: memref<1xf16>) attributes {itypes = "__", otypes = ""} {
  %0 = affine.load %arg0[0] {from = "x"} : memref<1xf16>
  %1 = affine.load %arg0[0] {from = "x"} : memref<1xf16>
  %2 = arith.mulf %0, %1 : f16
  affine.store %2, %arg1[0] {to = "out"} : memref<1xf16>
  return
}
func.func @product(%arg0: memref<1x2xi8>, %arg1: memref<2x1xi8>) -> memref<1x1xi8> attributes {itypes = "ss", otypes = "s"} {
  %alloc = memref.alloc() : memref<1x1xi8>
  %c0_i8 = arith.constant 0 : i8
  linalg.fill {op_name = "matmul_init_zero_0"} ins(%c0_i8 : i8) outs(%alloc : memref<1x1xi8>)
  linalg.matmul {op_name = "matmul_1"} ins(%arg0, %arg1 : memref<1x2xi8>, memref<2x1xi8>) outs(%alloc : memref<1x1xi8>)
  return %alloc : memref<1x1xi8>
}
func.func @unused(%arg0: i32, %arg1: memref<1xi8>) attributes {itypes = "su", otypes = ""} {
  %alloc = memref.alloc() {name = "table"} : memref<2xi32>
  affine.store %arg0, %alloc[0] {to = "table"} : memref<2xi32>
  affine.for %arg2 = 0 to 2 {
    %0 = affine.load %alloc[%arg2] {from = "table"} : memref<2xi32>
    %1 = arith.extsi %0 : i32 to i33
    %c1_i32 = arith.constant 1 : i32
    %c1_i32_0 = arith.constant 1 : i32
    %2 = arith.extsi %c1_i32_0 : i32 to i33
    %3 = arith.subi %1, %2 : i33
    %4 = arith.trunci %3 {unsigned} : i33 to i8
    %alloc_1 = memref.alloc() {name = "less", unsigned} : memref<i8>
    affine.store %4, %alloc_1[] {to = "less"} : memref<i8>
    %5 = arith.index_cast %arg2 : index to i33
    %c0_i32 = arith.constant 0 : i32
    %c0_i32_2 = arith.constant 0 : i32
    %6 = arith.extsi %c0_i32_2 : i32 to i33
    %7 = arith.cmpi eq, %5, %6 : i33
    %8 = affine.load %alloc_1[] {from = "less"} : memref<i8>
    %9 = affine.load %arg1[0] {from = "out", unsigned} : memref<1xi8>
    %10 = arith.select %7, %8, %9 : i8
    affine.store %10, %arg1[0] {to = "out"} : memref<1xi8>
  } {loop_name = "i", op_name = "S_i_0"}
  return
}
func.func @aside(%arg0: i32, %arg1: memref<1xi32>, %arg2: memref<1xi32>) attributes {itypes = "sss", otypes = ""} {
  %0 = arith.trunci %arg0 : i32 to i8
  %alloc = memref.alloc() {name = "low"} : memref<i8>
  affine.store %0, %alloc[] {to = "low"} : memref<i8>
  %1 = arith.extsi %arg0 : i32 to i33
  %c1_i32 = arith.constant 1 : i32
  %c1_i32_0 = arith.constant 1 : i32
  %2 = arith.extsi %c1_i32_0 : i32 to i33
  %3 = arith.addi %1, %2 : i33
  %4 = arith.trunci %3 : i33 to i32
  affine.store %4, %arg1[0] {to = "following"} : memref<1xi32>
  %5 = affine.load %alloc[] {from = "low"} : memref<i8>
  %6 = arith.extsi %5 : i8 to i32
  %c0_i32 = arith.constant 0 : i32
  %c0_i32_1 = arith.constant 0 : i32
  %7 = arith.cmpi sgt, %6, %c0_i32_1 : i32
  scf.if %7 {
    %c1_i32_2 = arith.constant 1 : i32
    %c1_i32_3 = arith.constant 1 : i32
    %c1_i32_4 = arith.constant 1 : i32
    affine.store %c1_i32_4, %arg2[0] {to = "sign"} : memref<1xi32>
  }
  return
}
