// > Fault
// > out-of-bounds at 5: `top` reads `data[-1]`, outside its shape [4]
// run:
// The loaded value is never used.
func.func @top(%data: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %data[%i - 1] {from = "data"} : memref<4xi32>
  }
  return
}
