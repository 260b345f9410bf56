// failed: Lint
// kind: General
// call: 5;
func.func @unit(%out: memref<i32>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  affine.store %one, %out[] : memref<i32>
  return
}
func.func @region(%out: memref<i32>) attributes {dataflow} {
  func.call @unit(%out) : (memref<i32>) -> ()
  return
}
func.func @top(%out: memref<i32>) {
  %two = arith.constant 2 : i32
  %never = arith.cmpi ne, %two, %two : i32
  scf.if %never {
    func.call @region(%out) : (memref<i32>) -> ()
  }
  return
}
