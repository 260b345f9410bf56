// > Fault
// > out-of-bounds at 5: `top` reads `data[-1]`, outside its shape [4]
// >   at 7: `top` branches on the value here
// test report
// The loaded value decides a branch.
func.func @top(%data: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %data[%i - 1] {from = "data"} : memref<4xi32>
    %odd = arith.trunci %x : i32 to i1
    scf.if %odd {
    }
  }
  return
}
