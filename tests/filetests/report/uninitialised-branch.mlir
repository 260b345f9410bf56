// > Fault
// > uninitialised at 7: `source` reads `table[1]`, which was never written
// >   at 16: `user` branches on the value here
// >   at 5: `table` is declared here
// test report
// The data crosses a stream first.
func.func @source(%link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  %table = memref.alloc() {name = "table"} : memref<4xi32>
  affine.store %c1, %table[0] {to = "table"} : memref<4xi32>
  %x = affine.load %table[1] {from = "table"} : memref<4xi32>
  allo.stream_put(%link, [], %x) : !allo.stream<i32, 2> contains i32
  return
}
func.func @user(%out: memref<4xi32>, %link: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = allo.stream_get(%link, []) : !allo.stream<i32, 2> -> i32
  %zero = arith.cmpi eq, %x, %c0 : i32
  scf.if %zero {
  }
  return
}
func.func @top(%out: memref<4xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @source(%link) : (!allo.stream<i32, 2>) -> ()
  func.call @user(%out, %link) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
