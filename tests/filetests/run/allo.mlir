// test run
// In sixteenths: -1.5 and 0.4375, whose product is -10.5 and whose quotient is -54.86.
// call -24 | 7 => -11 | -54 | -24 | 7 | -2
// call 1 | 0 => fault
!q = !allo.Fixed<8, 4>
func.func @fixed(%a: !q, %b: !q) -> (!q, !q, !q, !q, i32) {
  %0 = "allo.mul_fixed"(%a, %b) : (!q, !q) -> !q
  %1 = "allo.div_fixed"(%a, %b) : (!q, !q) -> !q
  %2 = "allo.min_fixed"(%a, %b) : (!q, !q) -> !q
  %3 = "allo.max_fixed"(%a, %b) : (!q, !q) -> !q
  %4 = allo.fixed_to_int(%a) : !q -> i32
  return %0, %1, %2, %3, %4 : !q, !q, !q, !q, i32
}
// -----
// An amount that does not fit the word still shifts everything out.
// call -8 | 1 => -16 | -4
// call -8 | 257 => 0 | -1
!q = !allo.Fixed<8, 4>
func.func @shifts(%a: !q, %n: i32) -> (!q, !q) {
  %0 = allo.shl_fixed(%a, %n) :(!q, i32) -> !q
  %1 = allo.shr_fixed(%a, %n) :(!q, i32) -> !q
  return %0, %1 : !q, !q
}
// -----
// call => -3 40
memref.global "private" @table : memref<2xi64> = dense<[-3, 40]>
func.func @fixed_global() -> memref<2x!allo.Fixed<8, 4>> {
  %0 = allo.get_global_fixed @table : memref<2x!allo.Fixed<8, 4>>
  return %0 : memref<2x!allo.Fixed<8, 4>>
}
// -----
// 2748 is 0xABC.
// call 2748 | 7 | 4 => 11 | 2652 | 1 | 2732 | 981
// call 2748 | 11 | 0 => 188 | 37 | 0 | 2748 | 981
// call 2748 | 2 | 3 => 0 | 2748 | 1 | 2740 | 981
// call 2748 | 4100 | 4096 => 0 | 2748 | 0 | 2748 | 981
func.func @bits(%a: i12, %high: index, %low: index) -> (i8, i12, i1, i12, i12) attributes {otypes = "uuuuu"} {
  %0 = allo.get_slice(%a : i12, %high, %low) -> i8
  %v = arith.constant 37 : i8
  %1 = allo.set_slice(%a : i12, %high, %low, %v : i8) -> i12
  %2 = allo.get_bit(%a : i12, %low) -> i1
  %false = arith.constant false
  %3 = allo.set_bit(%a : i12, %low, %false : i1) -> i12
  %4 = allo.bit_reverse(%a : i12)
  return %0, %1, %2, %3, %4 : i8, i12, i1, i12, i12
}
// -----
// Field 0 is lowest, and 1.0 is 0x3C00 as a half, so the struct is 0x3C00F3.
// call 3 | -1 | 1 => 3932403 | -1 | 1.0
!inner = !allo.struct<i4, i4>
func.func @structs(%a: i4, %b: i4, %c: f16) -> (!allo.struct<!inner, f16>, i4, f16) {
  %inner = allo.struct_construct(%a, %b) : i4, i4 -> <i4, i4>
  %outer = allo.struct_construct(%inner, %c) : !inner, f16 -> <!inner, f16>
  %again = allo.struct_get %outer[0] : <!inner, f16> -> !inner
  %0 = allo.struct_get %again[1] : <i4, i4> -> i4
  %1 = allo.struct_get %outer[1] : <!inner, f16> -> f16
  return %outer, %0, %1 : !allo.struct<!inner, f16>, i4, f16
}
// -----
// call -3 | 200 => x=-3, 100% y=200 -3
func.func @print(%x: i8, %y: i8) attributes {itypes = "su"} {
  allo.print(%x, %y) {format = "x=%d, 100%% y=%lu\0A"} : i8, i8
  allo.print(%x) : i8
  return
}
// -----
// A put converts by the sign of its value. A failed attempt gives zeros, also for a block.
// call -1 | -1 | 1 | 7 8 => -1 | 255 | 1 | 7 8 | 0 0 | 0
!words = !allo.stream<i32, 3>
!pairs = !allo.stream<memref<2xi32>, 1>
func.func @puts(%s: i8, %u: i8, %bit: i1, %pair: memref<2xi8>) -> (i32, i32, i32, memref<2xi32>, memref<2xi32>, i1) attributes {itypes = "su_s"} {
  %q = allo.stream_construct() {name = "q"} : !words
  allo.stream_put(%q, [], %s) {unsigned} : !words contains i8
  allo.stream_put(%q, [], %u) : !words contains i8
  allo.stream_put(%q, [], %bit) : !words contains i1
  %0 = allo.stream_get(%q, []) : !words -> i32
  %1 = allo.stream_get(%q, []) : !words -> i32
  %2 = allo.stream_get(%q, []) : !words -> i32
  %b = allo.stream_construct() {name = "b"} : !pairs
  allo.stream_put(%b, [], %pair) : !pairs contains memref<2xi8>
  %3 = allo.stream_get(%b, []) : !pairs -> memref<2xi32>
  %4, %ok = allo.stream_try_get(%b, [0]) : !pairs -> memref<2xi32>, i1
  return %0, %1, %2, %3, %4, %ok : i32, i32, i32, memref<2xi32>, memref<2xi32>, i1
}
