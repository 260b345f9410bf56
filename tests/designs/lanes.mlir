// `split` sends its argument twice on each lane, as a block. `join` adds the two lanes.
func.func @split(%a: memref<3xi12>, %lane_0: !allo.stream<memref<3xi12>, 2>, %lane_1: !allo.stream<memref<3xi12>, 2>) attributes {df.kernel} {
  affine.for %i = 0 to 2 {
    allo.stream_put(%lane_0, [], %a) : !allo.stream<memref<3xi12>, 2> contains memref<3xi12>
    allo.stream_put(%lane_1, [], %a) : !allo.stream<memref<3xi12>, 2> contains memref<3xi12>
  }
  return
}
func.func @join(%b: memref<2x3xi12>, %lane_0: !allo.stream<memref<3xi12>, 2>, %lane_1: !allo.stream<memref<3xi12>, 2>) attributes {df.kernel} {
  affine.for %i = 0 to 2 {
    %left = allo.stream_get(%lane_0, []) : !allo.stream<memref<3xi12>, 2> -> memref<3xi12>
    %right = allo.stream_get(%lane_1, []) : !allo.stream<memref<3xi12>, 2> -> memref<3xi12>
    affine.for %j = 0 to 3 {
      %0 = affine.load %left[%j] : memref<3xi12>
      %1 = affine.load %right[%j] : memref<3xi12>
      %2 = arith.addi %0, %1 : i12
      affine.store %2, %b[%i, %j] : memref<2x3xi12>
    }
  }
  return
}
func.func @top(%a: memref<3xi12>, %b: memref<2x3xi12>) attributes {dataflow, itypes = "ss"} {
  %lane_0 = allo.stream_construct() {name = "lane_0"} : !allo.stream<memref<3xi12>, 2>
  %lane_1 = allo.stream_construct() {name = "lane_1"} : !allo.stream<memref<3xi12>, 2>
  call @split(%a, %lane_0, %lane_1) : (memref<3xi12>, !allo.stream<memref<3xi12>, 2>, !allo.stream<memref<3xi12>, 2>) -> ()
  call @join(%b, %lane_0, %lane_1) : (memref<2x3xi12>, !allo.stream<memref<3xi12>, 2>, !allo.stream<memref<3xi12>, 2>) -> ()
  return
}
