// > Deadlock
// > deadlock at 16: `a` and `b` wait for each other
// >   at 16: `a` polls with `try_get` on `s` (holding 0 of 2; 0 put, 0 got) for `b`
// >   at 57: `b` waits in `get` on `t` (holding 0 of 2; 0 put, 0 got) for `a`
// test report
// One element decides the exit, and the other only counts misses.
module {
func.func @a(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s__"} {
  %1 = memref.alloc() {name = "st"} : memref<2xi32>
  %2 = arith.constant 0 : i32
  linalg.fill ins(%2 : i32) outs(%1 : memref<2xi32>)
  scf.while : () -> () {
  %3 = arith.constant 0 : i32
  %4 = arith.index_cast %3 : i32 to index
  %5 = memref.load %1[%4] {from = "st"} : memref<2xi32>
  %6 = arith.constant 4 : i32
  %7 = arith.cmpi slt, %5, %6 : i32
  scf.condition(%7)
  } do {
  %d8, %s8 = allo.stream_try_get(%arg1, []) : !allo.stream<i32, 2> -> i32, i1
  %9 = memref.alloc() {name = "v"} : memref<i32>
  affine.store %d8, %9[] {to = "v"} : memref<i32>
  %10 = arith.extui %s8 : i1 to i32
  %11 = memref.alloc() {name = "ok"} : memref<i32>
  affine.store %10, %11[] {to = "ok"} : memref<i32>
  %12 = affine.load %11[] {from = "ok"} : memref<i32>
  %13 = arith.constant 0 : i32
  %14 = arith.cmpi ne, %12, %13 : i32
  scf.if %14 {
  %15 = arith.constant 0 : i32
  %16 = arith.index_cast %15 : i32 to index
  %17 = memref.load %1[%16] {from = "st"} : memref<2xi32>
  %18 = arith.constant 1 : i32
  %19 = arith.addi %17, %18 : i32
  %20 = arith.constant 0 : i32
  %21 = arith.index_cast %20 : i32 to index
  memref.store %19, %1[%21] {to = "st"} : memref<2xi32>
  } else {
  %22 = arith.constant 1 : i32
  %23 = arith.index_cast %22 : i32 to index
  %24 = memref.load %1[%23] {from = "st"} : memref<2xi32>
  %25 = arith.constant 1 : i32
  %26 = arith.addi %24, %25 : i32
  %27 = arith.constant 1 : i32
  %28 = arith.index_cast %27 : i32 to index
  memref.store %26, %1[%28] {to = "st"} : memref<2xi32>
  }
  scf.yield
  }
  %29 = arith.constant 1 : i32
  %30 = arith.index_cast %29 : i32 to index
  %31 = memref.load %1[%30] {from = "st"} : memref<2xi32>
  %32 = arith.constant 0 : i32
  %33 = arith.index_cast %32 : i32 to index
  memref.store %31, %arg0[%33] {to = "o"} : memref<4xi32>
  %34 = arith.constant 1 : i32
  allo.stream_put(%arg2, [], %34) : !allo.stream<i32, 2> contains i32
  return
}
func.func @b(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s__"} {
  %1 = allo.stream_get(%arg2, []) : !allo.stream<i32, 2> -> i32
  %2 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %1, %2[] {to = "n"} : memref<i32>
  %3 = arith.constant 1 : i32
  allo.stream_put(%arg1, [], %3) : !allo.stream<i32, 2> contains i32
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
