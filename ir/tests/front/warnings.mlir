func.func @keep_0(%a: memref<2xi8>) attributes {df.kernel, itypes = "u"} {
  %v = memref.alloc() {name = "v", unsigned} : memref<i8>
  %0 = affine.load %v[] {from = "v"} : memref<i8>
  %1 = affine.load %a[1] {from = "a"} : memref<2xi8>
  %2 = arith.cmpi sgt, %0, %1 : i8 // warning signed-compare: in `keep_0`, unsigned `v`
  %3 = arith.cmpi eq, %0, %1 : i8
  %4 = arith.cmpi ugt, %0, %1 : i8
  %5 = arith.extui %0 {unsigned} : i8 to i16
  %6 = arith.extui %1 {unsigned} : i8 to i16
  %7 = arith.cmpi sgt, %5, %6 : i16
  %8 = arith.muli %5, %6 {unsigned} : i16
  %9 = arith.cmpi sgt, %8, %6 : i16 // warning signed-compare: 32768 or more
  return
}
func.func @top(%a: memref<2xi8>) attributes {dataflow} {
  call @keep_0(%a) : (memref<2xi8>) -> ()
  call @keep_0(%a) : (memref<2xi8>) -> ()
  return
}
// -----
func.func @helper(%a: memref<i8>, %s: i8, %small: memref<128xi8>, %large: memref<129xi8>) attributes {itypes = "usss"} {
  %u = affine.load %a[] {from = "key"} : memref<i8>
  %0 = arith.index_cast %u : i8 to index // warning signed-index: in `helper`, called by `top`, unsigned `key`
  %1 = memref.load %large[%0] : memref<129xi8>
  %2 = arith.index_cast %u : i8 to index
  %3 = memref.load %small[%2] : memref<128xi8>
  %4 = arith.index_cast %s : i8 to index
  %5 = arith.index_castui %u : i8 to index
  %one = arith.constant 1 : i32
  %amount = arith.trunci %one {unsigned} : i32 to i8
  %half = arith.shrui %u, %amount {unsigned} : i8
  %6 = arith.index_cast %half : i8 to index
  return
}
func.func @top(%a: memref<i8>, %s: i8, %small: memref<128xi8>, %large: memref<129xi8>) {
  call @helper(%a, %s, %small, %large) : (memref<i8>, i8, memref<128xi8>, memref<129xi8>) -> ()
  return
}
// -----
func.func @integers(%s: i8, %u: i8) attributes {itypes = "su"} {
  %0 = arith.shli %s, %u : i8
  %1 = arith.extui %0 : i8 to i32 // warning unsigned-shift: shifted left and then zero-extended
  %2 = arith.shli %u, %u {unsigned} : i8
  %3 = arith.extui %2 : i8 to i32
  %one = arith.constant 1 : i8
  %4 = arith.shli %one, %u : i8
  %5 = arith.extui %4 : i8 to i32
  %6 = arith.cmpi eq, %s, %s : i8
  %7 = arith.extsi %6 : i1 to i32 // warning true-is-minus-one: true becomes -1
  %8 = arith.extui %6 : i1 to i32
  return
}
// -----
func.func @floats(%x: f32, %n: i32) {
  %half = arith.constant 0.5 : f32
  %tenth = arith.constant 0.1 : f32
  %0 = arith.cmpf one, %x, %half : f32 // warning nan-not-equal: NaN
  %1 = arith.sitofp %n : i32 to f32
  %2 = arith.cmpf one, %1, %half : f32
  %3 = arith.cmpf une, %x, %half : f32
  %4 = arith.extf %half : f32 to f64
  %5 = arith.extf %tenth : f32 to f64 // warning float32-literal: the literal 0.1
  %6 = arith.constant 0.10000000149011612 : f64 // warning float32-literal: the literal 0.1
  %7 = arith.constant 0.1 : f64
  return
}
// -----
!s = !allo.Fixed<8, 3>
!u = !allo.UFixed<8, 3>
func.func @fixed(%s: !s, %u: !u, %n: i8, %m: i8) attributes {itypes = "suus"} {
  %0 = allo.cmp_fixed ult, %s, %s : !s // warning unsigned-fixed-compare: compared as unsigned
  %1 = allo.cmp_fixed ne, %s, %s : !s
  %2 = allo.cmp_fixed ult, %u, %u : !u
  %3 = allo.shr_fixed(%u, %n) :(!u, i8) -> !u // warning signed-fixed-shift: copies its top bit
  %4 = allo.shr_fixed(%s, %n) :(!s, i8) -> !s
  %5 = allo.int_to_fixed(%n) : i8 -> !allo.Fixed<20, 4> // warning signed-to-fixed: 128 or more
  %6 = allo.int_to_fixed(%n) : i8 -> !allo.Fixed<12, 4>
  %7 = allo.int_to_fixed(%n) : i8 -> !allo.UFixed<20, 4>
  %8 = allo.int_to_fixed(%m) : i8 -> !allo.Fixed<20, 4>
  return
}
// -----
!t = memref<1x1x1x1xf32>
func.func @pools(%a: !t, %window: memref<1x1xf32>, %out: !t) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%out : !t)
  linalg.pooling_nchw_max ins(%a, %window : !t, memref<1x1xf32>) outs(%out : !t) // warning max-pool-from-zero: never negative
  %lowest = arith.constant 0xFF800000 : f32
  linalg.fill ins(%lowest : f32) outs(%out : !t)
  linalg.pooling_nchw_max ins(%a, %window : !t, memref<1x1xf32>) outs(%out : !t)
  return
}
