// test run
// Each function here has `itypes`, as Allo's have. The results are what its Python gives.
// call 200 | 100 | 4000000000 | 5 => 0 | 1 | 0 | 1
// call 100 | 200 | 5 | 4000000000 => 1 | 0 | 1 | 0
func.func @compare(%a: i8, %b: i8, %w: i32, %x: i32) -> (i1, i1, i1, i1) attributes {itypes = "uuuu"} {
  %0 = arith.cmpi slt, %a, %b : i8
  %1 = arith.cmpi sge, %a, %b : i8
  %variable = memref.alloc() {unsigned} : memref<i32>
  affine.store %w, %variable[] : memref<i32>
  %unmarked = affine.load %variable[] : memref<i32>
  %2 = arith.cmpi sle, %unmarked, %x : i32
  %3 = arith.cmpi sgt, %unmarked, %x : i32
  return %0, %1, %2, %3 : i1, i1, i1, i1
}
// -----
// `threshold: uint8 = 100`, then `a > threshold`.
// call 200 => 1
// call 100 => 0
func.func @small_variable(%a: i8) -> i1 attributes {itypes = "u"} {
  %hundred = arith.constant 100 : i32
  %byte = arith.trunci %hundred {unsigned} : i32 to i8
  %threshold = memref.alloc() {unsigned} : memref<i8>
  affine.store %byte, %threshold[] : memref<i8>
  %unmarked = affine.load %threshold[] : memref<i8>
  %0 = arith.cmpi sgt, %a, %unmarked : i8
  return %0 : i1
}
// -----
// call 200 | -56 | 6 | 0 10 20 30 40 50 60 => 200 | -56 | 60
func.func @indices(%u: i8, %s: i8, %k: i3, %table: memref<7xi32>) -> (index, index, i32) attributes {itypes = "usus"} {
  %0 = arith.index_cast %u : i8 to index
  %1 = arith.index_cast %s : i8 to index
  %at = arith.index_cast %k : i3 to index
  %2 = memref.load %table[%at] : memref<7xi32>
  return %0, %1, %2 : index, index, i32
}
// -----
// call 200 | 7 | 18446744073709551615 | 2 => 28 | 28 | 0 | 0 | 9223372036854775807 | 1844674407370955161
// call 200 | -7 | 18446744073709551615 | -4 => -28 | -29 | 0 | -1 | -4611686018427387903 | 1844674407370955161
// call 200 | 0 | 1 | 1 => fault
func.func @divide(%u: i8, %s: i8, %long: i64, %by: i64) -> (i8, i8, i8, i8, i64, i64) attributes {itypes = "usus"} {
  %0 = arith.divsi %u, %s : i8
  %1 = arith.floordivsi %u, %s : i8
  %2 = arith.divsi %s, %u : i8
  %3 = arith.floordivsi %s, %u : i8
  %4 = arith.divsi %long, %by : i64
  %ten = arith.constant 10 : i64
  %5 = arith.floordivsi %long, %ten : i64
  return %0, %1, %2, %3, %4, %5 : i8, i8, i8, i8, i64, i64
}
// -----
// The last is `-3 << 1`, which Allo folds as it is printed.
// call -3 | 125 => -6 | 250 | 250
func.func @widen_shift(%s: i8, %u: i8) -> (i32, i32, i32) attributes {itypes = "su"} {
  %one = arith.constant 1 : i8
  %three = arith.constant -3 : i8
  %signed = arith.shli %s, %one : i8
  %unsigned = arith.shli %u, %one {unsigned} : i8
  %folded = arith.shli %three, %one : i8
  %0 = arith.extui %signed : i8 to i32
  %1 = arith.extui %unsigned : i8 to i32
  %2 = arith.extui %folded : i8 to i32
  return %0, %1, %2 : i32, i32, i32
}
// -----
// True is 1, but an `Int(1)` is -1.
// call 1 | 2 | 1 => 1 | 1.0 | 1 | 16 | 1 | -1.0
// call 2 | 1 | 0 => 0 | 0.0 | 0 | 0 | 0 | 0.0
!q = !allo.Fixed<12, 4>
func.func @truth(%a: i32, %b: i32, %bit: memref<1xi1>) -> (i32, f32, index, !q, i1, f32) attributes {itypes = "sss"} {
  %less = arith.cmpi slt, %a, %b : i32
  %more = arith.cmpi sgt, %a, %b : i32
  %0 = arith.extsi %less : i1 to i32
  %1 = arith.sitofp %less : i1 to f32
  %2 = arith.index_cast %less : i1 to index
  %3 = allo.int_to_fixed(%less) : i1 -> !q
  %4 = arith.cmpi sgt, %less, %more : i1
  %signed = affine.load %bit[0] : memref<1xi1>
  %5 = arith.sitofp %signed : i1 to f32
  return %0, %1, %2, %3, %4, %5 : i32, f32, index, !q, i1, f32
}
// -----
// In sixteenths: -0.25 and 1, or -2 and -2.0625; and 15.
// call -4 | 16 | 240 => 1 | 0 | 1 | 60 | -1 | 15
// call -32 | -33 | 240 => 0 | -2 | -2 | 60 | -8 | 15
// call -128 | 127 | 1 => 1 | -8 | 7 | 0 | -32 | 0
!s = !allo.Fixed<8, 4>
!u = !allo.UFixed<8, 4>
func.func @fixed(%a: !s, %b: !s, %u: !u) -> (i1, i32, i32, !u, !s, i32) attributes {itypes = "ssu"} {
  %0 = allo.cmp_fixed ult, %a, %b : !s
  %1 = allo.fixed_to_int(%a) : !s -> i32
  %2 = allo.fixed_to_int(%b) : !s -> i32
  %two = arith.constant 2 : i32
  %3 = allo.shr_fixed(%u, %two) :(!u, i32) -> !u
  %4 = allo.shr_fixed(%a, %two) :(!s, i32) -> !s
  %5 = allo.fixed_to_int(%u) : !u -> i32
  return %0, %1, %2, %3, %4, %5 : i1, i32, i32, !u, !s, i32
}
// -----
// 200 is 3200 sixteenths, and -6 wraps to 65536 - 96. An unsigned variable or maximum stays unsigned.
// call 200 | -6 => 3200 | 65440 | 3200 | 3200
!s = !allo.Fixed<16, 4>
!u = !allo.UFixed<16, 4>
func.func @to_fixed(%u: i8, %s: i8) -> (!s, !u, !u, !u) attributes {itypes = "us"} {
  %0 = allo.int_to_fixed(%u) : i8 -> !s
  %1 = allo.int_to_fixed(%s) : i8 -> !u
  %variable = memref.alloc() {unsigned} : memref<i8>
  affine.store %u, %variable[] : memref<i8>
  %unmarked = affine.load %variable[] : memref<i8>
  %2 = allo.int_to_fixed(%unmarked) : i8 -> !u
  %larger = arith.maxui %u, %u : i8
  %3 = allo.int_to_fixed(%larger) : i8 -> !u
  return %0, %1, %2, %3 : !s, !u, !u, !u
}
// -----
// -1.3 is -10.4 eighths. A half cannot hold 100 * 2^16.
// call -1.3 | 100 => -11 | 6553600
// call 1.3 | -0.5 => 10 | -32768
func.func @round_down(%f: f32, %h: f16) -> (!allo.Fixed<8, 3>, !allo.Fixed<32, 16>) attributes {itypes = "__"} {
  %0 = allo.float_to_fixed(%f) : f32 -> !allo.Fixed<8, 3>
  %1 = allo.float_to_fixed(%h) : f16 -> !allo.Fixed<32, 16>
  return %0, %1 : !allo.Fixed<8, 3>, !allo.Fixed<32, 16>
}
// -----
// A put converts as an assignment does.
// call -1.3 | -4 | 200 => -11 | 0 | 200
!q = !allo.Fixed<8, 3>
!fixed = !allo.stream<!q, 1>
!words = !allo.stream<i32, 2>
func.func @puts(%f: f32, %q: !q, %u: i8) -> (!q, i32, i32) attributes {itypes = "_su"} {
  %fixed = allo.stream_construct() : !fixed
  %words = allo.stream_construct() : !words
  %larger = arith.maxui %u, %u : i8
  allo.stream_put(%fixed, [], %f) : !fixed contains f32
  allo.stream_put(%words, [], %q) : !words contains !q
  allo.stream_put(%words, [], %larger) : !words contains i8
  %0 = allo.stream_get(%fixed, []) : !fixed -> !q
  %1 = allo.stream_get(%words, []) : !words -> i32
  %2 = allo.stream_get(%words, []) : !words -> i32
  return %0, %1, %2 : !q, i32, i32
}
// -----
// call NaN | 1 => 1 | NaN | NaN
// call 1 | NaN => 1 | 1.0 | 1.0
// call -0.0 | 0 => 0 | -0.0 | -0.0
// call 0 | -0.0 => 0 | 0.0 | 0.0
// call 1 | 2 => 1 | 2.0 | 1.0
func.func @floats(%a: f32, %b: f32) -> (i1, f32, f32) attributes {itypes = "__"} {
  %0 = arith.cmpf one, %a, %b : f32
  %1 = arith.maximumf %a, %b : f32
  %2 = arith.minimumf %a, %b : f32
  return %0, %1, %2 : i1, f32, f32
}
// -----
// A function that Allo did not print keeps MLIR's meaning, also when one of Allo's calls it.
// call -3 | NaN => 250 | -1 | 0 | NaN
func.func @plain(%s: i8, %nan: f32) -> (i32, i32, i1, f32) {
  %one = arith.constant 1 : i8
  %shifted = arith.shli %s, %one : i8
  %0 = arith.extui %shifted : i8 to i32
  %less = arith.cmpi slt, %s, %one : i8
  %1 = arith.extsi %less : i1 to i32
  %zero = arith.constant 0.0 : f32
  %2 = arith.cmpf one, %zero, %nan : f32
  %3 = arith.maximumf %zero, %nan : f32
  return %0, %1, %2, %3 : i32, i32, i1, f32
}
func.func @caller(%s: i8, %nan: f32) -> (i32, i32, i1, f32) attributes {itypes = "s_"} {
  %r:4 = call @plain(%s, %nan) : (i8, f32) -> (i32, i32, i1, f32)
  return %r#0, %r#1, %r#2, %r#3 : i32, i32, i1, f32
}
// -----
// `int()` of a `uint32` prints nothing, so signed operations get a marked value.
// call 4000000003 | 5 => 4000000004 | 3 | 250000000 | 4000000003.0 | 4000000003 | 5
// call 17 | 4000000000 => 18 | 7 | 1 | 17.0 | 4000000000 | 17
func.func @to_int(%u: i32, %v: i32) -> (i64, i64, i64, f64, i32, i32) attributes {itypes = "uu", otypes = "sss_uu"} {
  %one = arith.constant 1 : i33
  %four = arith.constant 4 : i32
  %ten = arith.constant 10 : i32
  %wide = arith.extsi %u : i32 to i33
  %sum = arith.addi %wide, %one : i33
  %0 = arith.extsi %sum : i33 to i64
  %digit = arith.remsi %u, %ten : i32
  %1 = arith.extsi %digit : i32 to i64
  %shifted = arith.shrsi %u, %four : i32
  %2 = arith.extsi %shifted : i32 to i64
  %3 = arith.sitofp %u : i32 to f64
  %4 = arith.maxsi %u, %v : i32
  %5 = arith.minsi %u, %v : i32
  return %0, %1, %2, %3, %4, %5 : i64, i64, i64, f64, i32, i32
}
// -----
// call 200 | -56 => 200 | 56
func.func @magnitudes(%u: i8, %s: i8) -> (i8, i8) attributes {itypes = "us", otypes = "us"} {
  %0 = math.absi %u : i8
  %1 = math.absi %s : i8
  return %0, %1 : i8, i8
}
// -----
// `limit: UInt(48) = 100`, then `w > limit` and `limit < w`.
// call 200000000000000 => 1 | 1
// call 100 => 0 | 0
func.func @wide_compare(%w: i48) -> (i1, i1) attributes {itypes = "u"} {
  %hundred = arith.constant 100 : i32
  %wide = arith.extsi %hundred {unsigned} : i32 to i48
  %limit = memref.alloc() {unsigned} : memref<i48>
  affine.store %wide, %limit[] : memref<i48>
  %unmarked = affine.load %limit[] : memref<i48>
  %0 = arith.cmpi sgt, %w, %unmarked : i48
  %1 = arith.cmpi slt, %unmarked, %w : i48
  return %0, %1 : i1, i1
}
// -----
// A `Stateful` bool, `uint8` and `int8`, in sixteenths.
// call 200 | -6 => 16 | 3200 | 65440
memref.global "private" @__stateful_top_on_1 : memref<i1> = dense<true> {static}
memref.global "private" @__stateful_top_level_2 : memref<i8> = dense<0> {static}
memref.global "private" @__stateful_top_offset_3 : memref<i8> = dense<0> {static}
!s = !allo.Fixed<16, 4>
!u = !allo.UFixed<16, 4>
func.func @state(%u: i8, %s: i8) -> (!s, !u, !u) attributes {itypes = "us"} {
  %on = memref.get_global @__stateful_top_on_1 : memref<i1>
  %level = memref.get_global @__stateful_top_level_2 : memref<i8>
  %offset = memref.get_global @__stateful_top_offset_3 : memref<i8>
  affine.store %u, %level[] : memref<i8>
  affine.store %s, %offset[] : memref<i8>
  %a = affine.load %on[] : memref<i1>
  %b = affine.load %level[] : memref<i8>
  %c = affine.load %offset[] : memref<i8>
  %0 = allo.int_to_fixed(%a) : i1 -> !s
  %1 = allo.int_to_fixed(%b) : i8 -> !u
  %2 = allo.int_to_fixed(%c) : i8 -> !u
  return %0, %1, %2 : !s, !u, !u
}
// -----
// call -0.0 1 | 0 NaN => -0.0 1.0 | -0.0 1.0 | 0.0
// call NaN 2 | 3 NaN => NaN 2.0 | NaN 2.0 | 3.0
!t = memref<1x1x1x2xf32>
!one = memref<1x1x1x1xf32>
func.func @float_arrays(%a: !t, %b: !t) -> (!t, !t, !one) attributes {itypes = "__"} {
  %0 = memref.alloc() : !t
  %1 = memref.alloc() : !t
  %2 = memref.alloc() : !one
  %window = memref.alloc() : memref<1x2xf32>
  %zero = arith.constant 0.0 : f32
  linalg.max ins(%a, %b : !t, !t) outs(%0 : !t)
  linalg.min ins(%a, %b : !t, !t) outs(%1 : !t)
  linalg.fill ins(%zero : f32) outs(%2 : !one)
  linalg.pooling_nchw_max ins(%b, %window : !t, memref<1x2xf32>) outs(%2 : !one)
  return %0, %1, %2 : !t, !t, !one
}
