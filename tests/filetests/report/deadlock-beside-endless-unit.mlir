// > Deadlock
// > deadlock at 5: `a` and `b` wait for each other
// >   at 5: `a` waits in `get` on `s` (holding 0 of 2; 0 put, 0 got) for `b`
// >   at 10: `b` waits in `get` on `t` (holding 0 of 2; 0 put, 0 got) for `a`
// test report --max-steps=1000000
// Two units are stuck for good, whatever becomes of the third.
module {
func.func @a(%arg0: !allo.stream<i32, 2>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "__"} {
  %1 = allo.stream_get(%arg0, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%arg1, [], %1) : !allo.stream<i32, 2> contains i32
  return
}
func.func @b(%arg0: !allo.stream<i32, 2>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "__"} {
  %1 = allo.stream_get(%arg1, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%arg0, [], %1) : !allo.stream<i32, 2> contains i32
  return
}
func.func @c(%arg0: memref<1xi32>, %arg1: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s_"} {
  %1 = arith.constant 0 : i32
  %2 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %1, %2[] {to = "n"} : memref<i32>
  scf.while : () -> () {
  %3 = affine.load %2[] {from = "n"} : memref<i32>
  %4 = arith.constant 0 : i32
  %5 = arith.cmpi sge, %3, %4 : i32
  scf.condition(%5)
  } do {
  %6 = affine.load %2[] {from = "n"} : memref<i32>
  %7 = arith.constant 1 : i32
  %8 = arith.addi %6, %7 : i32
  %9 = arith.constant 1073741823 : i32
  %10 = arith.andi %8, %9 : i32
  affine.store %10, %2[] {to = "n"} : memref<i32>
  scf.yield
  }
  return
}
func.func @top(%arg0: memref<1xi32>) attributes {dataflow, itypes = "s"} {
  %1 = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  %2 = allo.stream_construct() {name = "t"} : !allo.stream<i32, 2>
  %3 = allo.stream_construct() {name = "u"} : !allo.stream<i32, 2>
  func.call @a(%1, %2) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @b(%1, %2) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @c(%arg0, %3) : (memref<1xi32>, !allo.stream<i32, 2>) -> ()
  return
}
}
