// > Finished
// test report --sanitize
// The reads before each row, and the one before the array, are left unselected.
!grid = memref<2x2xi32, affine_map<(d0, d1) -> (0, d1, d0, 0)>>
func.func @top(%grid: !grid, %out: memref<2x2xi32>) {
  %zero = arith.constant 0 : i32
  %first = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %left = affine.load %grid[%i, %j - 1] : !grid
      %has_left = arith.cmpi sgt, %j, %first : index
      %x = arith.select %has_left, %left, %zero : i32
      affine.store %x, %out[%i, %j] : memref<2x2xi32>
    }
  }
  return
}
