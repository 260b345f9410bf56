// > Finished
// > past-dimension at 5: `top` reads `grid[0, 3]`, past a dimension of its shape [2, 3]; the flat address is that of `grid[1, 0]`
// test report
// One warning, for the first index that is too large.
func.func @top(%grid: memref<2x3xi32>) {
  affine.for %i = 0 to 5 {
    %x = affine.load %grid[0, %i] {from = "grid"} : memref<2x3xi32>
    %odd = arith.trunci %x : i32 to i1
    scf.if %odd {
    }
  }
  return
}
