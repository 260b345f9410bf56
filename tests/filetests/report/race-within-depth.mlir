// > Fault
// > race at 12: `reader` reads `data[2]` and `writer` writes it, with no token to put them in order
// >   at 8: `writer` writes `data[2]` here
// test report
// The second put needs no get.
func.func @writer(%data: memref<4xi32>, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  affine.for %i = 0 to 2 {
    allo.stream_put(%link, [], %c1) : !allo.stream<i32, 2> contains i32
  }
  affine.store %c1, %data[2] {to = "data"} : memref<4xi32>
  return
}
func.func @reader(%data: memref<4xi32>, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %y = affine.load %data[2] {from = "data"} : memref<4xi32>
  %y_odd = arith.trunci %y : i32 to i1
  scf.if %y_odd {
  }
  affine.for %i = 0 to 2 {
    %x = allo.stream_get(%link, []) : !allo.stream<i32, 2> -> i32
  }
  return
}
func.func @top(%data: memref<4xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @writer(%data, %link) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  func.call @reader(%data, %link) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
