// > Finished
// test report
// Seeing the token proves that the write is past.
func.func @writer(%data: memref<4xi32>, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  affine.store %c1, %data[2] {to = "data"} : memref<4xi32>
  allo.stream_put(%link, [], %c1) : !allo.stream<i32, 2> contains i32
  return
}
func.func @reader(%data: memref<4xi32>, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %last = scf.while (%x = %c0) : (i32) -> i32 {
    %go = allo.stream_empty(%link, []) : !allo.stream<i32, 2> -> i1
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.addi %x, %c0 : i32
    scf.yield %next : i32
  }
  %y = affine.load %data[2] {from = "data"} : memref<4xi32>
  %y_odd = arith.trunci %y : i32 to i1
  scf.if %y_odd {
  }
  %z = allo.stream_get(%link, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @top(%data: memref<4xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @writer(%data, %link) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  func.call @reader(%data, %link) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
