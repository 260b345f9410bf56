// > Finished
// test report
// It is overwritten, masked off, not selected, and replaced slice by slice.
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
  affine.store %x, %out[0] {to = "out"} : memref<4xi32>
  affine.store %c1, %out[0] {to = "out"} : memref<4xi32>
  %masked = arith.andi %x, %c0 : i32
  affine.store %masked, %out[1] {to = "out"} : memref<4xi32>
  %old = affine.load %out[2] {from = "out"} : memref<4xi32>
  %keep = arith.cmpi eq, %old, %c0 : i32
  %chosen = arith.select %keep, %c1, %x : i32
  affine.store %chosen, %out[2] {to = "out"} : memref<4xi32>
  %b0 = arith.constant 0 : index
  %b15 = arith.constant 15 : index
  %b16 = arith.constant 16 : index
  %b31 = arith.constant 31 : index
  %half = arith.constant 7 : i16
  %low = allo.set_slice(%x : i32, %b15, %b0, %half : i16) -> i32
  %whole = allo.set_slice(%low : i32, %b31, %b16, %half : i16) -> i32
  affine.store %whole, %out[3] {to = "out"} : memref<4xi32>
  return
}
func.func @top(%out: memref<4xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 2>
  func.call @source(%link) : (!allo.stream<i32, 2>) -> ()
  func.call @user(%out, %link) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
