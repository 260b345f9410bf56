// > Deadlock
// > deadlock at 17: `a` and `b` wait for each other
// >   at 17: `a` polls with `try_get` on `s` (holding 0 of 2; 0 put, 0 got) for `b`
// >   at 33: `b` waits in `get` on `t` (holding 0 of 2; 0 put, 0 got) for `a`
// test report
// The count of misses matters downstream, but not to this loop.
module {
func.func @a(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s__"} {
  %1 = arith.constant 0 : i32
  %2 = memref.alloc() {name = "ok"} : memref<i32>
  affine.store %1, %2[] {to = "ok"} : memref<i32>
  %3 = arith.constant 0 : i32
  %4 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %3, %4[] {to = "n"} : memref<i32>
  scf.while : () -> () {
  %5 = affine.load %2[] {from = "ok"} : memref<i32>
  %6 = arith.constant 0 : i32
  %7 = arith.cmpi eq, %5, %6 : i32
  scf.condition(%7)
  } do {
  %d8, %s8 = allo.stream_try_get(%arg1, []) : !allo.stream<i32, 2> -> i32, i1
  %9 = memref.alloc() {name = "v"} : memref<i32>
  affine.store %d8, %9[] {to = "v"} : memref<i32>
  %10 = arith.extui %s8 : i1 to i32
  affine.store %10, %2[] {to = "ok"} : memref<i32>
  %11 = affine.load %4[] {from = "n"} : memref<i32>
  %12 = arith.constant 1 : i32
  %13 = arith.addi %11, %12 : i32
  affine.store %13, %4[] {to = "n"} : memref<i32>
  scf.yield
  }
  %14 = affine.load %4[] {from = "n"} : memref<i32>
  allo.stream_put(%arg2, [], %14) : !allo.stream<i32, 2> contains i32
  return
}
func.func @b(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s__"} {
  %1 = allo.stream_get(%arg2, []) : !allo.stream<i32, 2> -> i32
  %2 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %1, %2[] {to = "n"} : memref<i32>
  %3 = affine.load %2[] {from = "n"} : memref<i32>
  %4 = arith.constant 3 : i32
  %5 = arith.cmpi sgt, %3, %4 : i32
  scf.if %5 {
  %6 = arith.constant 1 : i32
  allo.stream_put(%arg1, [], %6) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func @top(%arg0: memref<4xi32>) attributes {dataflow, itypes = "s"} {
  %1 = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  %2 = allo.stream_construct() {name = "t"} : !allo.stream<i32, 2>
  func.call @a(%arg0, %1, %2) : (memref<4xi32>, !allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  func.call @b(%arg0, %1, %2) : (memref<4xi32>, !allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  return
}
}
