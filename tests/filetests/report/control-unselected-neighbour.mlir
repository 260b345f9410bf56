// > Finished
// test report
// The second kernel reads an element of the first's, and leaves it unselected.
func.func @low(%row: memref<4xi32>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  affine.store %one, %row[1] : memref<4xi32>
  return
}
func.func @high(%row: memref<4xi32>) attributes {df.kernel} {
  %zero = arith.constant 0 : i32
  %first = arith.constant 2 : index
  affine.for %i = 2 to 4 {
    %has_left = arith.cmpi sgt, %i, %first : index
    %left = affine.load %row[%i - 1] : memref<4xi32>
    %x = arith.select %has_left, %left, %zero : i32
    affine.store %x, %row[%i] : memref<4xi32>
  }
  return
}
func.func @top(%row: memref<4xi32>) attributes {dataflow} {
  func.call @low(%row) : (memref<4xi32>) -> ()
  func.call @high(%row) : (memref<4xi32>) -> ()
  return
}
