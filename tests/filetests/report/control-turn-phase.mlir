// > Finished
// > race at 51: `waiter` reads `t[0]` and `clock` writes it, with no token to put them in order
// >   at 42: `clock` writes `t[0]` here
// test report --allow=race --engine=fast
// The state recurs, but not the point at which each unit gives way.
module {
func.func @clock(%arg0: memref<1xi32>, %arg1: memref<1xi32>) attributes {df.kernel, itypes = "ss"} {
  %1 = arith.constant 0 : i32
  %2 = memref.alloc() {name = "n"} : memref<i32>
  affine.store %1, %2[] {to = "n"} : memref<i32>
  scf.while : () -> () {
  %3 = affine.load %2[] {from = "n"} : memref<i32>
  %4 = arith.constant 100 : i32
  %5 = arith.cmpi slt, %3, %4 : i32
  scf.condition(%5)
  } do {
  %6 = affine.load %2[] {from = "n"} : memref<i32>
  %7 = arith.constant 1 : i32
  %8 = arith.addi %6, %7 : i32
  affine.store %8, %2[] {to = "n"} : memref<i32>
  scf.yield
  }
  affine.for %i9 = 0 to 17000 {
  %10 = arith.constant 0 : i32
  %11 = memref.alloc() {name = "x"} : memref<i32>
  affine.store %10, %11[] {to = "x"} : memref<i32>
  } {loop_name = "q"}
  scf.while : () -> () {
  %12 = arith.constant 0 : i32
  %13 = arith.index_cast %12 : i32 to index
  %14 = memref.load %arg1[%13] {from = "stop"} : memref<1xi32>
  %15 = arith.constant 0 : i32
  %16 = arith.cmpi eq, %14, %15 : i32
  scf.condition(%16)
  } do {
  %17 = arith.constant 0 : i32
  %18 = arith.index_cast %17 : i32 to index
  %19 = memref.load %arg0[%18] {from = "t"} : memref<1xi32>
  %20 = arith.constant 1 : i32
  %21 = arith.addi %19, %20 : i32
  %22 = arith.constant 255 : i32
  %23 = arith.remsi %21, %22 : i32
  %24 = arith.constant 0 : i32
  %25 = arith.index_cast %24 : i32 to index
  memref.store %23, %arg0[%25] {to = "t"} : memref<1xi32>
  scf.yield
  }
  return
}
func.func @waiter(%arg0: memref<1xi32>, %arg1: memref<1xi32>) attributes {df.kernel, itypes = "ss"} {
  scf.while : () -> () {
  %1 = arith.constant 0 : i32
  %2 = arith.index_cast %1 : i32 to index
  %3 = memref.load %arg0[%2] {from = "t"} : memref<1xi32>
  %4 = arith.constant 150 : i32
  %5 = arith.cmpi ne, %3, %4 : i32
  scf.condition(%5)
  } do {
  %6 = arith.constant 0 : i32
  %7 = memref.alloc() {name = "x"} : memref<i32>
  affine.store %6, %7[] {to = "x"} : memref<i32>
  scf.yield
  }
  %8 = arith.constant 1 : i32
  %9 = arith.constant 0 : i32
  %10 = arith.index_cast %9 : i32 to index
  memref.store %8, %arg1[%10] {to = "stop"} : memref<1xi32>
  return
}
func.func @top(%arg0: memref<1xi32>, %arg1: memref<1xi32>) attributes {dataflow, itypes = "ss"} {
  func.call @clock(%arg0, %arg1) : (memref<1xi32>, memref<1xi32>) -> ()
  func.call @waiter(%arg0, %arg1) : (memref<1xi32>, memref<1xi32>) -> ()
  return
}
}
