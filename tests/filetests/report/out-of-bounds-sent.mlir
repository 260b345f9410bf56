// > Fault
// > out-of-bounds at 6: `source` reads `data[3]`, outside its shape [2], and the value reaches the output `out`
// test report
// The first read past the end is dropped, and the second is what reaches the output.
!link = !allo.stream<i32, 2>
func.func @source(%data: memref<2xi32>, %link: !link) attributes {df.kernel} {
  affine.for %i = 0 to 2 {
    %x = affine.load %data[%i + 2] {from = "data"} : memref<2xi32>
    allo.stream_put(%link, [], %x) : !link contains i32
  }
  return
}
func.func @sink(%out: memref<1xi32>, %link: !link) attributes {df.kernel} {
  affine.for %i = 0 to 2 {
    %x = allo.stream_get(%link, []) : !link -> i32
    affine.store %x, %out[0] {to = "out"} : memref<1xi32>
  }
  return
}
func.func @top(%data: memref<2xi32>, %out: memref<1xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !link
  func.call @source(%data, %link) : (memref<2xi32>, !link) -> ()
  func.call @sink(%out, %link) : (memref<1xi32>, !link) -> ()
  return
}
