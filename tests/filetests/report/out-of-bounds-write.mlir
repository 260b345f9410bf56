// > Fault
// > out-of-bounds at 7: `top` writes `data[4]`, outside its shape [4]
// test report --allow=out-of-bounds
// Nothing reads the array, and no flag excuses the write.
func.func @top() {
  %one = arith.constant 1 : i32
  %data = memref.alloc() {name = "data"} : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.store %one, %data[%i + 1] : memref<4xi32>
  }
  return
}
