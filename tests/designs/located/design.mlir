#loc = loc(unknown)
#loc2 = loc("smooth.py":28:8)
#loc8 = loc("smooth.py":34:8)
#loc16 = loc("smooth.py":39:12)
#loc21 = loc("smooth.py":14:0)
#loc29 = loc("smooth.py":45:8)
module {
  func.func @load_0(%arg0: memref<8x!allo.Fixed<16, 8>> loc(unknown), %arg1: memref<8xi32> loc(unknown), %arg2: !allo.stream<!allo.Fixed<16, 8>, 2> loc(unknown)) attributes {df.kernel, itypes = "ss_", otypes = "", stypes = "__o"} {
    affine.for %arg3 loc("smooth.py":28:8) = 0 to 8 {
      %0 = affine.load %arg1[%arg3] {from = "index"} : memref<8xi32> loc(#loc3)
      %1 = arith.index_cast %0 : i32 to index loc(#loc4)
      %2 = memref.load %arg0[%1] {from = "src"} : memref<8x!allo.Fixed<16, 8>> loc(#loc4)
      allo.stream_put(%arg2, [], %2) : !allo.stream<!allo.Fixed<16, 8>, 2> contains !allo.Fixed<16, 8> loc(#loc5)
    } {loop_name = "i", op_name = "S_i_0"} loc(#loc2)
    return loc(#loc1)
  } loc(#loc1)
  func.func @fir_0(%arg0: !allo.stream<!allo.Fixed<16, 8>, 2> loc(unknown), %arg1: !allo.stream<!allo.Fixed<16, 8>, 2> loc(unknown)) attributes {df.kernel, itypes = "__", otypes = "", stypes = "io"} {
    %c0_i32 = arith.constant 0 : i32 loc(#loc)
    %0 = allo.int_to_fixed(%c0_i32) : i32 -> !allo.Fixed<16, 8> loc(#loc7)
    %alloc = memref.alloc() {name = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc7)
    linalg.fill ins(%0 : !allo.Fixed<16, 8>) outs(%alloc : memref<3x!allo.Fixed<16, 8>>) loc(#loc7)
    affine.for %arg2 loc("smooth.py":34:8) = 0 to 8 {
      %1 = affine.load %alloc[1] {from = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc9)
      affine.store %1, %alloc[2] {to = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc10)
      %2 = affine.load %alloc[0] {from = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc11)
      affine.store %2, %alloc[1] {to = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc12)
      %3 = allo.stream_get(%arg0, []) : !allo.stream<!allo.Fixed<16, 8>, 2> -> !allo.Fixed<16, 8> loc(#loc13)
      affine.store %3, %alloc[0] {to = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc14)
      %4 = allo.int_to_fixed(%c0_i32) : i32 -> !allo.Fixed<12, 4> loc(#loc15)
      %alloc_0 = memref.alloc() {name = "acc"} : memref<!allo.Fixed<12, 4>> loc(#loc15)
      affine.store %4, %alloc_0[] {to = "acc"} : memref<!allo.Fixed<12, 4>> loc(#loc15)
      affine.for %arg3 loc("smooth.py":39:12) = 0 to 3 {
        %6 = affine.load %alloc[%arg3] {from = "window"} : memref<3x!allo.Fixed<16, 8>> loc(#loc17)
        %7 = affine.load %alloc_0[] {from = "acc"} : memref<!allo.Fixed<12, 4>> loc(#loc18)
        %8 = allo.fixed_to_fixed(%7) : !allo.Fixed<12, 4> -> !allo.Fixed<17, 8> loc(#loc18)
        %9 = allo.fixed_to_fixed(%6) : !allo.Fixed<16, 8> -> !allo.Fixed<17, 8> loc(#loc18)
        %10 = "allo.add_fixed"(%8, %9) : (!allo.Fixed<17, 8>, !allo.Fixed<17, 8>) -> !allo.Fixed<17, 8> loc(#loc18)
        %11 = allo.fixed_to_fixed(%10) : !allo.Fixed<17, 8> -> !allo.Fixed<12, 4> loc(#loc18)
        affine.store %11, %alloc_0[] {to = "acc"} : memref<!allo.Fixed<12, 4>> loc(#loc18)
      } {loop_name = "tap", op_name = "S_tap_0"} loc(#loc16)
      %5 = affine.load %alloc_0[] {from = "acc"} : memref<!allo.Fixed<12, 4>> loc(#loc19)
      allo.stream_put(%arg1, [], %5) : !allo.stream<!allo.Fixed<16, 8>, 2> contains !allo.Fixed<12, 4> loc(#loc20)
    } {loop_name = "i", op_name = "S_i_0"} loc(#loc8)
    return loc(#loc6)
  } loc(#loc6)
  func.func @clip(%arg0: !allo.Fixed<16, 8> loc("smooth.py":14:0)) -> !allo.Fixed<16, 8> attributes {itypes = "s", otypes = "s"} {
    %c100_i32 = arith.constant 100 : i32 loc(#loc)
    %alloc = memref.alloc() {name = "result"} : memref<!allo.Fixed<16, 8>> loc(#loc22)
    affine.store %arg0, %alloc[] {to = "result"} : memref<!allo.Fixed<16, 8>> loc(#loc22)
    %0 = allo.fixed_to_fixed(%arg0) : !allo.Fixed<16, 8> -> !allo.Fixed<40, 8> loc(#loc23)
    %1 = allo.int_to_fixed(%c100_i32) : i32 -> !allo.Fixed<40, 8> loc(#loc23)
    %2 = allo.cmp_fixed ugt, %0, %1 : !allo.Fixed<40, 8> loc(#loc23)
    scf.if %2 {
      %4 = allo.int_to_fixed(%c100_i32) : i32 -> !allo.Fixed<16, 8> loc(#loc25)
      affine.store %4, %alloc[] {to = "result"} : memref<!allo.Fixed<16, 8>> loc(#loc25)
    } loc(#loc24)
    %3 = affine.load %alloc[] {from = "result"} : memref<!allo.Fixed<16, 8>> loc(#loc26)
    return %3 : !allo.Fixed<16, 8> loc(#loc27)
  } loc(#loc21)
  func.func @store_0(%arg0: memref<8x!allo.Fixed<16, 8>> loc(unknown), %arg1: !allo.stream<!allo.Fixed<16, 8>, 2> loc(unknown)) attributes {df.kernel, itypes = "s_", otypes = "", stypes = "_i"} {
    affine.for %arg2 loc("smooth.py":45:8) = 0 to 8 {
      %0 = allo.stream_get(%arg1, []) : !allo.stream<!allo.Fixed<16, 8>, 2> -> !allo.Fixed<16, 8> loc(#loc30)
      %1 = func.call @clip(%0) : (!allo.Fixed<16, 8>) -> !allo.Fixed<16, 8> loc(#loc31)
      affine.store %1, %arg0[%arg2] {to = "dst"} : memref<8x!allo.Fixed<16, 8>> loc(#loc32)
    } {loop_name = "i", op_name = "S_i_0"} loc(#loc29)
    return loc(#loc28)
  } loc(#loc28)
  func.func @top(%arg0: memref<8x!allo.Fixed<16, 8>> loc(unknown), %arg1: memref<8xi32> loc(unknown), %arg2: memref<8x!allo.Fixed<16, 8>> loc(unknown)) attributes {dataflow, itypes = "sss"} {
    %0 = allo.stream_construct() {name = "raw"} : !allo.stream<!allo.Fixed<16, 8>, 2> loc(#loc34)
    %1 = allo.stream_construct() {name = "summed"} : !allo.stream<!allo.Fixed<16, 8>, 2> loc(#loc35)
    call @load_0(%arg0, %arg1, %0) : (memref<8x!allo.Fixed<16, 8>>, memref<8xi32>, !allo.stream<!allo.Fixed<16, 8>, 2>) -> () loc(#loc)
    call @fir_0(%0, %1) : (!allo.stream<!allo.Fixed<16, 8>, 2>, !allo.stream<!allo.Fixed<16, 8>, 2>) -> () loc(#loc)
    call @store_0(%arg2, %1) {last} : (memref<8x!allo.Fixed<16, 8>>, !allo.stream<!allo.Fixed<16, 8>, 2>) -> () loc(#loc)
    return loc(#loc)
  } loc(#loc33)
} loc(#loc)
#loc1 = loc("smooth.py":27:4)
#loc3 = loc("smooth.py":29:24)
#loc4 = loc("smooth.py":29:20)
#loc5 = loc("smooth.py":29:12)
#loc6 = loc("smooth.py":32:4)
#loc7 = loc("smooth.py":33:8)
#loc9 = loc("smooth.py":35:24)
#loc10 = loc("smooth.py":35:12)
#loc11 = loc("smooth.py":36:24)
#loc12 = loc("smooth.py":36:12)
#loc13 = loc("smooth.py":37:24)
#loc14 = loc("smooth.py":37:12)
#loc15 = loc("smooth.py":38:12)
#loc17 = loc("smooth.py":40:23)
#loc18 = loc("smooth.py":40:16)
#loc19 = loc("smooth.py":41:23)
#loc20 = loc("smooth.py":41:12)
#loc22 = loc("smooth.py":15:4)
#loc23 = loc("smooth.py":16:7)
#loc24 = loc("smooth.py":16:4)
#loc25 = loc("smooth.py":17:8)
#loc26 = loc("smooth.py":18:11)
#loc27 = loc("smooth.py":18:4)
#loc28 = loc("smooth.py":44:4)
#loc30 = loc("smooth.py":46:26)
#loc31 = loc("smooth.py":46:21)
#loc32 = loc("smooth.py":46:12)
#loc33 = loc("smooth.py":22:0)
#loc34 = loc("smooth.py":23:4)
#loc35 = loc("smooth.py":24:4)
// source "smooth.py":14 def clip(value: Sample) -> Sample:
// source "smooth.py":15     result: Sample = value
// source "smooth.py":16     if value > 100:
// source "smooth.py":17         result = 100
// source "smooth.py":18     return result
// source "smooth.py":22 def top(samples: Sample[N], order: int32[N], smoothed: Sample[N]):
// source "smooth.py":23     raw: Stream[Sample, 2]
// source "smooth.py":24     summed: Stream[Sample, 2]
// source "smooth.py":27     def load(src: Sample[N], index: int32[N]):
// source "smooth.py":28         for i in range(N):
// source "smooth.py":29             raw.put(src[index[i]])
// source "smooth.py":32     def fir():
// source "smooth.py":33         window: Sample[3] = 0
// source "smooth.py":34         for i in range(N):
// source "smooth.py":35             window[2] = window[1]
// source "smooth.py":36             window[1] = window[0]
// source "smooth.py":37             window[0] = raw.get()
// source "smooth.py":38             acc: Fixed(12, 4) = 0
// source "smooth.py":39             for tap in range(3):
// source "smooth.py":40                 acc += window[tap]
// source "smooth.py":41             summed.put(acc)
// source "smooth.py":44     def store(dst: Sample[N]):
// source "smooth.py":45         for i in range(N):
// source "smooth.py":46             dst[i] = clip(summed.get())
