// > Finished
// test report
// No stream joins the two, so the reader starts when the writer has ended.
func.func @writer(%buffer: memref<1xi32>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  affine.store %one, %buffer[0] : memref<1xi32>
  return
}
func.func @reader(%buffer: memref<1xi32>, %out: memref<1xi32>) attributes {df.kernel} {
  %x = affine.load %buffer[0] : memref<1xi32>
  affine.store %x, %out[0] : memref<1xi32>
  return
}
func.func @top(%out: memref<1xi32>) attributes {dataflow} {
  %buffer = memref.alloc() {name = "buffer"} : memref<1xi32>
  func.call @writer(%buffer) : (memref<1xi32>) -> ()
  func.call @reader(%buffer, %out) : (memref<1xi32>, memref<1xi32>) -> ()
  return
}
