// test diagnostics
func.func @keep_0(%a: memref<2xi8>, %words: memref<2xi32>, %out: memref<i1>) attributes {df.kernel, itypes = "uuu"} {
  %v = memref.alloc() {name = "v", unsigned} : memref<i8>
  %element = affine.load %a[1] {from = "a", unsigned} : memref<2xi8>
  affine.store %element, %v[] {to = "v"} : memref<i8>
  %hidden = affine.load %v[] {from = "v"} : memref<i8>
  %0 = arith.cmpi sgt, %element, %hidden : i8 // warning signed-compare: in `keep_0`, unsigned `v` => `(v & 255)`
  %1 = arith.cmpi sgt, %hidden, %hidden : i8 // warning signed-compare: 128 or more => declare `v` as `uint8[1]`
  %2 = arith.cmpi eq, %hidden, %element : i8 // warning lost-sign: tests it for equality
  %3 = arith.cmpi eq, %hidden, %hidden : i8
  %4 = arith.cmpi slt, %element, %element : i8
  %w = memref.alloc() {name = "w", unsigned} : memref<i32>
  %word = affine.load %words[0] {from = "words", unsigned} : memref<2xi32>
  affine.store %word, %w[] {to = "w"} : memref<i32>
  %wide = affine.load %w[] {from = "w"} : memref<i32>
  %5 = arith.cmpi slt, %wide, %word : i32
  %6 = arith.cmpi eq, %wide, %word : i32
  %7 = arith.cmpi slt, %wide, %wide : i32 // warning signed-compare: 2^31 or more => declare `w` as `uint32[1]`
  %unread = arith.cmpi slt, %wide, %wide : i32
  allo.print(%0, %1, %2, %3, %4, %5, %6, %7) : i1
  return
}
func.func @top(%a: memref<2xi8>, %words: memref<2xi32>, %out: memref<i1>) attributes {dataflow} {
  call @keep_0(%a, %words, %out) : (memref<2xi8>, memref<2xi32>, memref<i1>) -> ()
  call @keep_0(%a, %words, %out) : (memref<2xi8>, memref<2xi32>, memref<i1>) -> ()
  return
}
// -----
func.func @helper(%a: memref<i8>, %small: memref<128xi8>, %large: memref<129xi8>) attributes {itypes = "uss"} {
  %u = affine.load %a[] {from = "key"} : memref<i8>
  %0 = arith.index_cast %u : i8 to index // warning signed-index: in `helper`, called by `top`, unsigned `key`
  %1 = memref.load %large[%0] : memref<129xi8>
  %2 = arith.index_cast %u : i8 to index
  %3 = memref.load %small[%2] : memref<128xi8>
  %one = arith.constant 1 : i34
  %4 = arith.extui %u : i8 to i34
  %5 = arith.addi %4, %one : i34
  %6 = arith.index_cast %5 : i34 to index
  %7 = memref.load %small[%6] : memref<128xi8>
  %8 = arith.extui %u : i8 to i34 // warning lost-sign: widens it
  %9 = arith.subi %8, %one : i34
  %10 = arith.index_cast %9 : i34 to index
  %11 = memref.load %small[%10] : memref<128xi8>
  return
}
func.func @top(%a: memref<i8>, %small: memref<128xi8>, %large: memref<129xi8>) {
  call @helper(%a, %small, %large) : (memref<i8>, memref<128xi8>, memref<129xi8>) -> ()
  return
}
// -----
!wider = !allo.stream<i16, 4>
!same = !allo.stream<i8, 4>
func.func @unmarked(%a: memref<i8>, %m: i8, %s: i8, %c: i1) attributes {itypes = "uusu"} {
  %v = affine.load %a[] {from = "v"} : memref<i8>
  %three = arith.constant 3 : i8
  %0 = arith.uitofp %v : i8 to f32 // warning lost-sign: makes it a float
  %1 = arith.shrui %v, %three {unsigned} : i8 // warning lost-sign: shifts it right
  %2 = arith.divui %m, %v {unsigned} : i8 // warning lost-sign: divides
  %3 = arith.remui %v, %m {unsigned} : i8 // warning lost-sign: divides
  %4 = arith.maxui %v, %v : i8 // warning lost-sign: `min` or `max`
  %5 = arith.divsi %v, %three : i8 // warning signed-division: is divided as signed
  %6 = allo.int_to_fixed(%v) : i8 -> !allo.UFixed<20, 4> // warning lost-sign: makes it fixed point
  %7 = allo.int_to_fixed(%v) : i8 -> !allo.Fixed<20, 4> // warning signed-to-fixed: 128 or more
  %8 = allo.int_to_fixed(%v) : i8 -> !allo.Fixed<12, 4>
  %larger = arith.maxui %m, %m : i8
  %9 = arith.extui %larger : i8 to i32 // warning lost-sign: widens it => store it in `t: uint8[1]`
  %chosen = arith.select %c, %m, %m : i8
  %10 = arith.extui %chosen : i8 to i32 // warning lost-sign: widens it
  %high = arith.constant 4 : index
  %low = arith.constant 0 : index
  %slice = allo.get_slice(%s : i8, %high, %low) -> i5
  %11 = arith.extui %slice : i5 to i32 // warning lost-sign: 16 or more => `(x & 31)`
  %12 = arith.extui %m : i8 to i32
  %13 = arith.divsi %m, %s : i8
  allo.print(%0, %1, %2, %3, %4, %5) : f32, i8, i8, i8, i8, i8
  allo.print(%6, %7, %8) : !allo.UFixed<20, 4>, !allo.Fixed<20, 4>, !allo.Fixed<12, 4>
  allo.print(%9, %10, %11, %12, %13) : i32, i32, i32, i32, i8
  %wider = allo.stream_construct() : !wider
  %same = allo.stream_construct() : !same
  allo.stream_put(%wider, [], %v) : !wider contains i8 // warning lost-sign: a wider stream
  allo.stream_put(%wider, [], %m) : !wider contains i8
  allo.stream_put(%wider, [], %s) : !wider contains i8
  allo.stream_put(%same, [], %v) : !same contains i8
  return
}
// -----
#same = affine_map<(i) -> (i)>
func.func @whole_array(%a: memref<2xi8>, %b: memref<2xi32>) attributes {itypes = "us"} {
  linalg.generic {indexing_maps = [#same, #same]} ins(%a : memref<2xi8>) outs(%b : memref<2xi32>) attrs = {cast_from = "ui8"} {
  ^bb0(%in: i8, %out: i32):
    %0 = arith.extui %in : i8 to i32 // warning lost-sign: widens it => in a loop
    linalg.yield %0 : i32
  }
  return
}
// -----
func.func @no_value_changes(%a: memref<i8>, %m: i8) attributes {itypes = "uu"} {
  %v = affine.load %a[] {from = "v"} : memref<i8>
  %five = arith.constant 5 : i32
  %large = arith.constant 128 : i32
  %mask = arith.constant 255 : i32
  %0 = arith.extui %v : i8 to i32
  %sum = arith.addi %0, %five : i32
  %cut = arith.trunci %sum {unsigned} : i32 to i8
  %1 = arith.extui %v : i8 to i32
  %masked = arith.andi %1, %mask : i32
  %2 = arith.extui %v : i8 to i32
  %op = memref.alloc() {name = "op"} : memref<i32>
  affine.store %2, %op[] : memref<i32>
  %3 = affine.load %op[] : memref<i32>
  %is_five = arith.cmpi eq, %3, %five : i32
  %4 = arith.extui %v : i8 to i32 // warning lost-sign: widens it
  %is_large = arith.cmpi eq, %4, %large : i32
  %one = arith.constant 1 : i8
  %half = arith.shrui %m, %one {unsigned} : i8
  %small = memref.alloc() {name = "small", unsigned} : memref<i8>
  affine.store %half, %small[] : memref<i8>
  %5 = affine.load %small[] : memref<i8>
  %widened = arith.extui %5 : i8 to i32
  %is_below = arith.cmpi slt, %5, %m : i8
  allo.print(%cut, %masked, %is_five, %is_large, %widened, %is_below) : i8, i32, i1, i1, i32, i1
  return
}
// -----
func.func @fill(%a: memref<i8>, %m: i8) attributes {itypes = "uu"} {
  affine.store %m, %a[] : memref<i8>
  return
}
func.func @written_elsewhere(%m: i8) -> i32 attributes {itypes = "u"} {
  %zero = arith.constant 0 : i8
  %v = memref.alloc() {name = "v", unsigned} : memref<i8>
  affine.store %zero, %v[] : memref<i8>
  call @fill(%v, %m) : (memref<i8>, i8) -> ()
  %0 = affine.load %v[] : memref<i8>
  %1 = arith.extui %0 : i8 to i32 // warning lost-sign: `v`
  return %1 : i32
}
// -----
func.func @divisions(%s: i32, %u: i32, %a: memref<8xi32>) attributes {itypes = "sus"} {
  %seven = arith.constant 7 : i32
  %0 = arith.floordivsi %s, %seven : i32 // warning floor-division: toward zero
  %1 = arith.floordivsi %u, %seven : i32
  %2 = arith.divsi %s, %seven : i32
  %3 = arith.divsi %u, %s : i32 // warning signed-division: as unsigned => `Int(33)`
  allo.print(%0, %1, %2, %3) : i32
  affine.for %i = 0 to 8 {
    %4 = affine.load %a[(%i - 1) mod 8] : memref<8xi32> // warning floor-division: applies `%`
    %5 = affine.load %a[(%i + 7) mod 8] : memref<8xi32>
    %6 = affine.load %a[(%i - 1) floordiv 2 + 1] : memref<8xi32> // warning floor-division: applies `//`
    %7 = affine.load %a[(%i - 1) floordiv 2] : memref<8xi32>
    %count = arith.index_cast %i : index to i32
    %8 = arith.floordivsi %count, %seven : i32
    allo.print(%8) : i32
  }
  return
}
// -----
func.func @widths(%x: i32, %n: i32, %odd: i33, %f: f32) attributes {itypes = "sss_"} {
  %mask = arith.constant 31 : i32
  %one = arith.constant 1 : i32
  %0 = arith.shli %x, %n : i32 // warning long-shift: from 0 to 31
  %amount = arith.andi %n, %mask : i32
  %1 = arith.shrsi %x, %amount : i32
  %2 = arith.shli %odd, %odd : i33
  %3 = arith.trunci %x {unsigned} : i32 to i1 // warning one-bit-cast: non-zero
  %bit = arith.andi %x, %one : i32
  %4 = arith.trunci %bit {unsigned} : i32 to i1
  %5 = arith.fptoui %f {unsigned} : f32 to i1 // warning one-bit-cast: non-zero
  allo.print(%0, %1, %2, %3, %4, %5) : i32, i32, i33, i1, i1, i1
  affine.for %i = 0 to 32 step 8 {
    %count = arith.index_cast %i : index to i32
    %seven = arith.constant 7 : i32
    %last = arith.addi %count, %seven : i32
    %6 = arith.shrsi %x, %last : i32
    %7 = arith.muli %i, %i : index
    allo.print(%6, %7) : i32, index
  }
  affine.for %i = 0 to 50000 {
    %8 = arith.muli %i, %i : index // warning index-overflow: 32 bits
    %9 = arith.muli %i, %i : index
    %low = arith.index_cast %9 : index to i32
    allo.print(%8, %low) : index, i32
  }
  return
}
// -----
func.func @constants() attributes {itypes = ""} {
  %three = arith.constant -3 : i32
  %two = arith.constant 2 : i32
  %0 = arith.shli %three, %two : i32
  %1 = arith.extui %0 : i32 to i64 // warning folded-constant: is -12 in Python is widened to 4294967284
  %2 = arith.cmpi slt, %three, %two : i32
  %3 = arith.extsi %2 : i1 to i64 // warning folded-constant: is 1 in Python is widened to -1
  %4 = arith.shli %two, %two : i32
  %5 = arith.extui %4 : i32 to i64
  allo.print(%1, %3, %5) : i64
  return
}
// -----
memref.global "private" @fine : memref<2xf32> = dense<[0.5, 0.33333334]>
memref.global "private" @coarse : memref<2xf32> = dense<[1.0e-7, 0.333333]>
func.func @floats(%x: f32, %y: f64) attributes {itypes = "__"} {
  %half = arith.constant 0.5 : f32
  %tenth = arith.constant 0.1 : f32
  %tiny = arith.constant 1.0e-7 : f32
  %unused = arith.constant 1.0e-7 : f32
  %0 = arith.addf %x, %tenth : f32
  %1 = arith.addf %x, %tiny : f32 // warning rounded-constant: has 0.000000 for the constant 1e-7
  %three = arith.constant 3.0 : f32
  %sixth = arith.divf %half, %three : f32
  %2 = arith.mulf %x, %sixth : f32 // warning rounded-constant: has 0.166667
  %3 = allo.float_to_fixed(%sixth) : f32 -> !allo.Fixed<16, 8>
  %wide_half = arith.extf %half : f32 to f64
  %wide_tenth = arith.extf %tenth : f32 to f64
  %folded = arith.constant 0.10000000149011612 : f64
  %exact = arith.constant 0.1 : f64
  %power = arith.constant 1073741824.0 : f64
  %4 = arith.addf %y, %wide_half : f64
  %5 = arith.addf %y, %wide_tenth : f64 // warning float32-literal: the literal 0.1
  %6 = arith.addf %y, %folded : f64 // warning float32-literal: the literal 0.1
  %7 = arith.addf %y, %exact : f64
  %8 = arith.addf %y, %power : f64
  %fine = memref.get_global @fine : memref<2xf32> // warning rounded-constant: 0.333333 for 0.33333334
  %coarse = memref.get_global @coarse : memref<2xf32>
  allo.print(%0, %1, %2, %3) : f32, f32, f32, !allo.Fixed<16, 8>
  allo.print(%4, %5, %6, %7, %8) : f64
  return
}
// -----
!t = memref<1x1x1x1xf32>
func.func @pools(%a: !t, %window: memref<1x1xf32>, %out: !t) attributes {itypes = "___"} {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%out : !t)
  linalg.pooling_nchw_max ins(%a, %window : !t, memref<1x1xf32>) outs(%out : !t) // warning max-pool-from-zero: never negative
  %lowest = arith.constant 0xFF800000 : f32
  linalg.fill ins(%lowest : f32) outs(%out : !t)
  linalg.pooling_nchw_max ins(%a, %window : !t, memref<1x1xf32>) outs(%out : !t)
  return
}
// -----
func.func @to_int(%a: memref<i32>, %m: i32, %s: i32, %w: i48) attributes {itypes = "uusu"} {
  %v = affine.load %a[] {from = "v"} : memref<i32>
  %four = arith.constant 4 : i32
  %0 = arith.extsi %v : i32 to i33 // warning signed-cast: `v` is widened as signed => `uint32[1]`
  %1 = arith.sitofp %v : i32 to f32 // warning signed-cast: becomes a float
  %2 = arith.shrsi %v, %four : i32 // warning signed-cast: shifted right
  %3 = arith.remsi %v, %four : i32 // warning signed-division: divided as signed
  %4 = arith.maxsi %v, %four : i32 // warning signed-compare: compared as signed
  %5 = math.absi %v : i32 // warning signed-compare: `abs`
  allo.print(%0, %1, %2, %3, %4, %5) : i33, f32, i32, i32, i32, i32
  %6 = arith.extsi %m : i32 to i33
  %7 = arith.shrsi %m, %four : i32
  %8 = arith.remsi %m, %four : i32
  %9 = arith.remsi %s, %m : i32 // warning signed-division: as unsigned in a division
  %10 = arith.cmpi slt, %s, %m : i32 // warning signed-compare: as unsigned in a comparison => `Int(33)`
  %limit = arith.extui %m : i32 to i48
  %11 = arith.cmpi slt, %limit, %w : i48
  allo.print(%6, %7, %8, %9, %10, %11) : i33, i32, i32, i32, i1, i1
  return
}
// -----
memref.global "private" @copied : memref<i8> = dense<0> {static}
memref.global "private" @widened : memref<i8> = dense<-56> {static}
memref.global "private" @signed : memref<i8> = dense<0> {static}
func.func @writer(%m: i8, %n: i32) attributes {itypes = "us"} {
  %copied = memref.get_global @copied : memref<i8>
  %signed = memref.get_global @signed : memref<i8>
  affine.store %m, %copied[] : memref<i8>
  affine.store %m, %signed[] : memref<i8>
  %cut = arith.trunci %n : i32 to i8
  affine.store %cut, %signed[] : memref<i8>
  return
}
func.func @state(%m: i8, %n: i32) attributes {itypes = "us"} {
  call @writer(%m, %n) : (i8, i32) -> ()
  %copied = memref.get_global @copied : memref<i8>
  %widened = memref.get_global @widened : memref<i8>
  %signed = memref.get_global @signed : memref<i8>
  %a = affine.load %copied[] {from = "a"} : memref<i8>
  %b = affine.load %widened[] {from = "b"} : memref<i8>
  %c = affine.load %signed[] {from = "c"} : memref<i8>
  %0 = arith.cmpi sgt, %a, %a : i8 // warning signed-compare: unsigned `a`
  %1 = allo.int_to_fixed(%a) : i8 -> !allo.UFixed<16, 4> // warning lost-sign: makes it fixed point
  %2 = allo.int_to_fixed(%b) : i8 -> !allo.Fixed<16, 4> // warning signed-to-fixed: unsigned `b`
  %3 = arith.uitofp %b : i8 to f32 // warning lost-sign: makes it a float
  %4 = arith.cmpi sgt, %c, %c : i8
  allo.print(%0, %1, %2, %3, %4) : i1, !allo.UFixed<16, 4>, !allo.Fixed<16, 4>, f32, i1
  return
}
// -----
!t = memref<1x1x1x1xi8>
!m = memref<1x1xi8>
func.func @unsigned_arrays(%u: !t, %s: !t, %out: !t, %m: !m, %wide: memref<1x1xi32>) attributes {itypes = "usuus"} {
  linalg.div ins(%s, %u : !t, !t) outs(%out : !t) // warning signed-division: by `linalg.div` => as loops
  linalg.max ins(%u, %u : !t, !t) outs(%out : !t) // warning signed-compare: 128 or more
  linalg.pooling_nchw_max ins(%u, %m : !t, !m) outs(%out : !t) // warning signed-compare: `linalg.pooling_nchw_max`
  linalg.matmul ins(%m, %m : !m, !m) outs(%wide : memref<1x1xi32>) // warning signed-cast: widened as signed
  linalg.pooling_nchw_max ins(%s, %m : !t, !m) outs(%out : !t)
  linalg.add ins(%u, %u : !t, !t) outs(%out : !t)
  linalg.div ins(%s, %s : !t, !t) outs(%out : !t)
  %small = memref.alloc() {unsigned} : !t
  %seven = arith.constant 7 : i8
  linalg.fill ins(%seven : i8) outs(%small : !t)
  linalg.max ins(%small, %small : !t, !t) outs(%out : !t)
  return
}
// -----
func.func @divisors(%u: i8, %s: i8, %n: i32, %sum: i33, %a: memref<2xi8>) attributes {itypes = "ussss"} {
  %full = arith.constant 255 : i32
  %cut = arith.trunci %full : i32 to i8
  %0 = arith.divsi %u, %cut : i8 // warning narrowed-divisor: 255 becomes -1 => `int32`
  %folded = arith.constant -128 : i8
  %1 = arith.divsi %u, %folded : i8 // warning narrowed-divisor: may stand for 128
  %2 = arith.divsi %s, %folded : i8
  %most = arith.constant 127 : i32
  %fits = arith.trunci %most : i32 to i8
  %3 = arith.divsi %u, %fits : i8
  %any = arith.trunci %n : i32 to i8
  %4 = arith.divsi %s, %any : i8 // warning narrowed-divisor: may not fit
  %ordinary = arith.trunci %sum : i33 to i32
  %5 = arith.divsi %n, %ordinary : i32
  allo.print(%0, %1, %2, %3, %4, %5) : i8, i8, i8, i8, i8, i32
  %scalar = memref.alloc() : memref<i8>
  %spread = memref.alloc() : memref<2xi8>
  linalg.fill ins(%cut : i8) outs(%scalar : memref<i8>)
  linalg.broadcast ins(%scalar : memref<i8>) outs(%spread : memref<2xi8>) dimensions = [0]
  linalg.div ins(%a, %spread : memref<2xi8>, memref<2xi8>) outs(%a : memref<2xi8>) // warning narrowed-divisor: 255 becomes -1
  return
}
// -----
func.func @shifts(%x: i32, %byte: i8) attributes {itypes = "su"} {
  %two = arith.constant 2 : i32
  %far = arith.constant 24 : i32
  %top = arith.shli %x, %far : i32
  %0 = arith.extui %top : i32 to i64 // warning shift-overflow: in 32 bits => `int64`
  %1 = arith.extui %top : i32 to i33
  %near = arith.shli %x, %two : i32
  %2 = arith.extui %near : i32 to i64
  %mask = arith.constant 127 : i32
  %small = arith.andi %x, %mask : i32
  %fits = arith.shli %small, %far : i32
  %3 = arith.extui %fits : i32 to i64
  %eight = arith.constant 8 : i8
  %high = arith.shli %byte, %eight {unsigned} : i8
  %4 = arith.extui %high : i8 to i32 // warning shift-overflow: in 8 bits => `int32`
  allo.print(%0, %1, %2, %3, %4) : i64, i33, i64, i64, i32
  return
}
// -----
func.func @wide_floats(%long: i64, %x: i32) attributes {itypes = "ss"} {
  %a = arith.extsi %long : i64 to i128
  %square = arith.muli %a, %a : i128
  %0 = arith.sitofp %square : i128 to f32 // warning wide-to-float: 64 bits
  %1 = arith.sitofp %a : i128 to f32
  %b = arith.extsi %x : i32 to i96
  %product = arith.muli %b, %b : i96
  %cube = arith.muli %product, %b : i96
  %2 = arith.sitofp %cube : i96 to f32
  allo.print(%0, %1, %2) : f32
  return
}
// -----
func.func @not_from_allo(%x: i8, %n: i32, %f: f32) -> (i32, i32, f32) {
  %0 = arith.extui %x : i8 to i32
  %1 = arith.floordivsi %n, %0 : i32
  %tiny = arith.constant 1.0e-7 : f32
  %2 = arith.addf %f, %tiny : f32
  return %0, %1, %2 : i32, i32, f32
}
