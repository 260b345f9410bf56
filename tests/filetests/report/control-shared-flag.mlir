// > Finished
// > race at 29: `setter` writes `data[0]` and `waiter` reads it, with no token to put them in order
// >   at 6: `waiter` reads `data[0]` here
// test report --allow=race
// The waiter repeats its state many times before the setter has counted down.
func.func @waiter(%data: memref<4xi32>, %done: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %last = scf.while (%x = %c0) : (i32) -> i32 {
    %flag = affine.load %data[0] {from = "data"} : memref<4xi32>
    %go = arith.cmpi eq, %flag, %c0 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.addi %x, %c0 : i32
    scf.yield %next : i32
  }
  allo.stream_put(%done, [], %c0) : !allo.stream<i32, 2> contains i32
  return
}
func.func @setter(%data: memref<4xi32>, %done: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c200000 = arith.constant 200000 : i32
  %last = scf.while (%x = %c200000) : (i32) -> i32 {
    %go = arith.cmpi ne, %x, %c0 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.subi %x, %c1 : i32
    scf.yield %next : i32
  }
  affine.store %c1, %data[0] {to = "data"} : memref<4xi32>
  %y = allo.stream_get(%done, []) : !allo.stream<i32, 2> -> i32
  return
}
func.func @top(%data: memref<4xi32>) attributes {dataflow} {
  %done = allo.stream_construct() {name = "done"} : !allo.stream<i32, 2>
  func.call @waiter(%data, %done) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  func.call @setter(%data, %done) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
