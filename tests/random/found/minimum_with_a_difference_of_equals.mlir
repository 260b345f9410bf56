// failed: Lint
// kind: General
// call: -93 6 -8 -99 110 5 91 1 114 5 -59 8;
// call: 8 0 -3 64 4 -1 0 107 -76 69 16 63;
func.func @unit48(%out6: memref<3x4x!allo.UFixed<8, 0>>, %stream16: !allo.stream<i32, 1>) attributes {df.kernel} {
  %local7 = memref.alloc() {name = "local7"} : memref<!allo.UFixed<8, 0>>
  %local7_first_whole = arith.constant 4 : i32
  %local7_first = allo.int_to_fixed(%local7_first_whole) : i32 -> !allo.UFixed<8, 0>
  affine.store %local7_first, %local7[] : memref<!allo.UFixed<8, 0>>
  affine.for %i31 = 0 to 8 {
    %33 = allo.stream_get(%stream16, []) : !allo.stream<i32, 1> -> i32
    %34 = allo.int_to_fixed(%33) : i32 -> !allo.UFixed<8, 0>
    affine.store %34, %local7[] : memref<!allo.UFixed<8, 0>>
  } {loop_name = "i31"}
  %35 = affine.load %local7[] : memref<!allo.UFixed<8, 0>>
  %36 = affine.load %local7[] : memref<!allo.UFixed<8, 0>>
  %37 = affine.load %local7[] : memref<!allo.UFixed<8, 0>>
  %38 = "allo.sub_fixed"(%36, %37) : (!allo.UFixed<8, 0>, !allo.UFixed<8, 0>) -> !allo.UFixed<8, 0>
  %39 = "allo.min_fixed"(%35, %38) : (!allo.UFixed<8, 0>, !allo.UFixed<8, 0>) -> !allo.UFixed<8, 0>
  %c40 = arith.constant 1 : i32
  %c41 = arith.constant 3 : i32
  %42 = arith.remui %c40, %c41 : i32
  %43 = arith.index_cast %42 : i32 to index
  %c44 = arith.constant 1 : i32
  %c45 = arith.constant 3 : i32
  %46 = arith.andi %c44, %c45 : i32
  %47 = arith.index_cast %46 : i32 to index
  memref.store %39, %out6[%43, %47] : memref<3x4x!allo.UFixed<8, 0>>
  return
}
func.func @unit49(%stream16: !allo.stream<i32, 1>) attributes {df.kernel} {
  affine.for %i31 = 0 to 8 {
    %c32 = arith.constant 1 : i32
    allo.stream_put(%stream16, [], %c32) : !allo.stream<i32, 1> contains i32
  } {loop_name = "i31"}
  return
}
func.func @seed300360_50(%out6: memref<3x4x!allo.UFixed<8, 0>>) attributes {dataflow} {
  %stream16 = allo.stream_construct() {name = "stream16"} : !allo.stream<i32, 1>
  func.call @unit48(%out6, %stream16) : (memref<3x4x!allo.UFixed<8, 0>>, !allo.stream<i32, 1>) -> ()
  func.call @unit49(%stream16) : (!allo.stream<i32, 1>) -> ()
  return
}
