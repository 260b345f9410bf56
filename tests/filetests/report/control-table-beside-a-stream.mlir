// > Finished
// test report
// The table's writer is called between the two ends of a stream, and both ends wait for it.
!link = !allo.stream<i32, 1>
func.func @source(%link: !link) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  allo.stream_put(%link, [], %one) : !link contains i32
  return
}
func.func @maker(%table: memref<1xi32>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  affine.store %one, %table[0] : memref<1xi32>
  return
}
func.func @scaler(%table: memref<1xi32>, %out: memref<1xi32>, %link: !link) attributes {df.kernel} {
  %factor = affine.load %table[0] : memref<1xi32>
  %x = allo.stream_get(%link, []) : !link -> i32
  %y = arith.muli %x, %factor : i32
  affine.store %y, %out[0] : memref<1xi32>
  return
}
func.func @top(%out: memref<1xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !link
  %table = memref.alloc() {name = "table"} : memref<1xi32>
  func.call @source(%link) : (!link) -> ()
  func.call @maker(%table) : (memref<1xi32>) -> ()
  func.call @scaler(%table, %out, %link) : (memref<1xi32>, memref<1xi32>, !link) -> ()
  return
}
