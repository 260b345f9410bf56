// > Deadlock
// > deadlock at 23: `a` waits for a token from `s`, but `b`, which writes it, has finished
// >   at 23: `a` polls with `try_get` on `s` (holding 0 of 2; 1 put, 1 got) for `b`, which has finished
// >   at 34: `a` polls with `try_get` on `t` (holding 0 of 2; 1 put, 1 got) for `b`, which has finished
// test report
// The arbiter's turn steers it and never repeats, but it cannot end the loop.
module {
func.func @a(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s__"} {
  %1 = arith.constant 0 : i32
  %2 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %1, %2[] {to = "n"} : memref<i32>
  %3 = arith.constant 0 : i32
  %4 = memref.alloc() {name = "turn"} : memref<i32>
  affine.store %3, %4[] {to = "turn"} : memref<i32>
  scf.while : () -> () {
  %5 = affine.load %2[] {from = "n"} : memref<i32>
  %6 = arith.constant 4 : i32
  %7 = arith.cmpi slt, %5, %6 : i32
  scf.condition(%7)
  } do {
  %8 = affine.load %4[] {from = "turn"} : memref<i32>
  %9 = arith.constant 2 : i32
  %10 = arith.remsi %8, %9 : i32
  %11 = arith.constant 0 : i32
  %12 = arith.cmpi eq, %10, %11 : i32
  scf.if %12 {
  %d13, %s13 = allo.stream_try_get(%arg1, []) : !allo.stream<i32, 2> -> i32, i1
  %14 = memref.alloc() {name = "v"} : memref<i32>
  affine.store %d13, %14[] {to = "v"} : memref<i32>
  %15 = arith.extui %s13 : i1 to i32
  %16 = memref.alloc() {name = "ok"} : memref<i32>
  affine.store %15, %16[] {to = "ok"} : memref<i32>
  %17 = affine.load %2[] {from = "n"} : memref<i32>
  %18 = affine.load %16[] {from = "ok"} : memref<i32>
  %19 = arith.addi %17, %18 : i32
  affine.store %19, %2[] {to = "n"} : memref<i32>
  } else {
  %d20, %s20 = allo.stream_try_get(%arg2, []) : !allo.stream<i32, 2> -> i32, i1
  %21 = memref.alloc() {name = "v"} : memref<i32>
  affine.store %d20, %21[] {to = "v"} : memref<i32>
  %22 = arith.extui %s20 : i1 to i32
  %23 = memref.alloc() {name = "ok"} : memref<i32>
  affine.store %22, %23[] {to = "ok"} : memref<i32>
  %24 = affine.load %2[] {from = "n"} : memref<i32>
  %25 = affine.load %23[] {from = "ok"} : memref<i32>
  %26 = arith.addi %24, %25 : i32
  affine.store %26, %2[] {to = "n"} : memref<i32>
  }
  %27 = affine.load %4[] {from = "turn"} : memref<i32>
  %28 = arith.constant 1 : i32
  %29 = arith.addi %27, %28 : i32
  affine.store %29, %4[] {to = "turn"} : memref<i32>
  scf.yield
  }
  return
}
func.func @b(%arg0: memref<4xi32>, %arg1: !allo.stream<i32, 2>, %arg2: !allo.stream<i32, 2>) attributes {df.kernel, itypes = "s__"} {
  %1 = arith.constant 1 : i32
  allo.stream_put(%arg1, [], %1) : !allo.stream<i32, 2> contains i32
  %2 = arith.constant 1 : i32
  allo.stream_put(%arg2, [], %2) : !allo.stream<i32, 2> contains i32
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
