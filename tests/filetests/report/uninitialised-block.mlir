// > Fault
// > uninitialised at 9: `source` reads `table[3]`, which was never written, and the value reaches the output `out`
// >   at 5: `table` is declared here
// test report
// One element of a block was never written.
func.func @source(%link: !allo.stream<memref<4xi32>, 1>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  %table = memref.alloc() {name = "table"} : memref<4xi32>
  affine.for %i = 0 to 3 {
    affine.store %c1, %table[%i] {to = "table"} : memref<4xi32>
  }
  allo.stream_put(%link, [], %table) : !allo.stream<memref<4xi32>, 1> contains memref<4xi32>
  return
}
func.func @user(%out: memref<4xi32>, %link: !allo.stream<memref<4xi32>, 1>) attributes {df.kernel} {
  %block = allo.stream_get(%link, []) : !allo.stream<memref<4xi32>, 1> -> memref<4xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %block[%i] {from = "block"} : memref<4xi32>
    affine.store %x, %out[%i] {to = "out"} : memref<4xi32>
  }
  return
}
func.func @top(%out: memref<4xi32>) attributes {dataflow} {
  %link = allo.stream_construct() {name = "link"} : !allo.stream<memref<4xi32>, 1>
  call @source(%link) : (!allo.stream<memref<4xi32>, 1>) -> ()
  call @user(%out, %link) : (memref<4xi32>, !allo.stream<memref<4xi32>, 1>) -> ()
  return
}
