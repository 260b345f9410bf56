// failed: Retimed
// kind: General
// call:
// call:
func.func @unit141(%local4: memref<i32>, %stream118: !allo.stream<i32, 3>, %stream124: !allo.stream<i32, 4>) attributes {df.kernel} {
  %133 = affine.load %local4[] : memref<i32>
  %c134 = arith.constant 7 : i32
  %135 = arith.andi %133, %c134 : i32
  %c136 = arith.constant 6 : i32
  %137 = arith.cmpi slt, %135, %c136 : i32
  scf.if %137 {
  } else {
    %c138 = arith.constant 1 : i32
    allo.stream_put(%stream118, [], %c138) : !allo.stream<i32, 3> contains i32
    %140 = allo.stream_get(%stream124, []) : !allo.stream<i32, 4> -> i32
  }
  return
}
func.func @unit142(%local4: memref<i32>, %stream118: !allo.stream<i32, 3>, %stream124: !allo.stream<i32, 4>) attributes {df.kernel} {
  %133 = affine.load %local4[] : memref<i32>
  %c134 = arith.constant 7 : i32
  %135 = arith.andi %133, %c134 : i32
  %c136 = arith.constant 6 : i32
  %137 = arith.cmpi slt, %135, %c136 : i32
  scf.if %137 {
  } else {
    %139 = allo.stream_get(%stream118, []) : !allo.stream<i32, 3> -> i32
    allo.stream_put(%stream124, [], %139) : !allo.stream<i32, 4> contains i32
  }
  return
}
func.func @region143(%local4: memref<i32>) attributes {dataflow} {
  %stream118 = allo.stream_construct() {name = "stream118"} : !allo.stream<i32, 3>
  %stream124 = allo.stream_construct() {name = "stream124"} : !allo.stream<i32, 4>
  func.call @unit141(%local4, %stream118, %stream124) : (memref<i32>, !allo.stream<i32, 3>, !allo.stream<i32, 4>) -> ()
  func.call @unit142(%local4, %stream118, %stream124) : (memref<i32>, !allo.stream<i32, 3>, !allo.stream<i32, 4>) -> ()
  return
}
func.func @unit144() attributes {df.kernel} {
  affine.for %i102 = 1 to 1 {
  } {loop_name = "i102"}
  return
}
func.func @unit145() attributes {df.kernel} {
  affine.for %i102 = 1 to 1 {
  } {loop_name = "i102"}
  return
}
func.func @unit146() attributes {df.kernel} {
  affine.for %i102 = 1 to 1 {
  } {loop_name = "i102"}
  return
}
func.func @unit147() attributes {df.kernel} {
  %local4 = memref.alloc() {name = "local4"} : memref<i32>
  %local4_first = arith.constant 0 : i32
  affine.store %local4_first, %local4[] : memref<i32>
  affine.for %i102 = 1 to 1 {
    func.call @region143(%local4) : (memref<i32>) -> ()
  } {loop_name = "i102"}
  return
}
func.func @seed137_148() attributes {dataflow} {
  func.call @unit144() : () -> ()
  func.call @unit145() : () -> ()
  func.call @unit146() : () -> ()
  func.call @unit147() : () -> ()
  return
}
