// test run
// Scalars, a view with a run-time offset, and a returned array all cross between units.
// call 1 2 3 4 | 1 | 10 => 30 40 | 70
!row = memref<2xi32, strided<[1], offset: ?>>
func.func @scale(%row: !row, %by: i32) -> memref<2xi32> {
  %out = memref.alloc() {name = "out"} : memref<2xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %row[%i] : !row
    %w = arith.muli %v, %by : i32
    affine.store %w, %out[%i] : memref<2xi32>
  }
  return %out : memref<2xi32>
}
func.func @total(%a: memref<2xi32>) -> i32 {
  %0 = affine.load %a[0] : memref<2xi32>
  %1 = affine.load %a[1] : memref<2xi32>
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}
func.func @ordinary_calls(%a: memref<2x2xi32>, %i: index, %by: i32) -> (memref<2xi32>, i32) attributes {dataflow} {
  %row = memref.subview %a[%i, 0] [1, 2] [1, 1] : memref<2x2xi32> to !row
  %0 = call @scale(%row, %by) : (!row, i32) -> memref<2xi32>
  %1 = call @total(%0) : (memref<2xi32>) -> i32
  return %0, %1 : memref<2xi32>, i32
}
// -----
// The consumer is called first and has a result, and a load stands between it and its producer.
// call 5 => 15
!q = !allo.stream<i32, 1>
func.func @produce(%q: !q, %v: i32) attributes {df.kernel} {
  affine.for %i = 0 to 3 {
    allo.stream_put(%q, [], %v) : !q contains i32
  }
  return
}
func.func @consume(%q: !q) -> i32 attributes {df.kernel} {
  %zero = arith.constant 0 : i32
  %0 = affine.for %i = 0 to 3 iter_args(%sum = %zero) -> (i32) {
    %v = allo.stream_get(%q, []) : !q -> i32
    %next = arith.addi %sum, %v : i32
    affine.yield %next : i32
  }
  return %0 : i32
}
func.func @joined_by_a_stream(%a: memref<i32>) -> i32 {
  %q = allo.stream_construct() {name = "q"} : !q
  %0 = call @consume(%q) : (!q) -> i32
  %v = affine.load %a[] : memref<i32>
  call @produce(%q, %v) : (!q, i32) -> ()
  return %0 : i32
}
// -----
// With no stream between them, the load sees what the first kernel wrote.
// call 3 => 36
func.func @add(%a: memref<i32>, %v: i32) attributes {df.kernel} {
  %old = affine.load %a[] : memref<i32>
  %new = arith.addi %old, %v : i32
  affine.store %new, %a[] : memref<i32>
  return
}
func.func @one_after_another(%a: memref<i32>) -> memref<i32> attributes {dataflow} {
  %three = arith.constant 3 : i32
  call @add(%a, %three) : (memref<i32>, i32) -> ()
  %six = affine.load %a[] : memref<i32>
  affine.for %i = 0 to 5 {
    func.call @add(%a, %six) : (memref<i32>, i32) -> ()
  }
  return %a : memref<i32>
}

// -----

// A kernel with a stream of its own still calls its helpers one after the other.
// call => 3
func.func @receive(%s: !allo.stream<i32, 2>, %out: memref<i32>) {
  %token = allo.stream_get(%s, []) : !allo.stream<i32, 2> -> i32
  memref.store %token, %out[] : memref<i32>
  return
}
func.func @send(%s: !allo.stream<i32, 2>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  allo.stream_put(%s, [], %one) : !allo.stream<i32, 2> contains i32
  allo.stream_put(%s, [], %three) : !allo.stream<i32, 2> contains i32
  return
}
func.func @kernel(%s: !allo.stream<i32, 2>, %out: memref<i32>) attributes {df.kernel} {
  %own = allo.stream_construct() {name = "own"} : !allo.stream<i32, 2>
  %zero = arith.constant 0 : i32
  allo.stream_put(%own, [], %zero) : !allo.stream<i32, 2> contains i32
  func.call @receive(%s, %out) : (!allo.stream<i32, 2>, memref<i32>) -> ()
  %token = allo.stream_get(%own, []) : !allo.stream<i32, 2> -> i32
  memref.store %token, %out[] : memref<i32>
  func.call @receive(%s, %out) : (!allo.stream<i32, 2>, memref<i32>) -> ()
  return
}
func.func @top() -> memref<i32> attributes {dataflow} {
  %out = memref.alloc() : memref<i32>
  %s = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  call @send(%s) : (!allo.stream<i32, 2>) -> ()
  call @kernel(%s, %out) : (!allo.stream<i32, 2>, memref<i32>) -> ()
  return %out : memref<i32>
}
// -----
// A kernel that updates an array waits for the one that fills it, with no stream between them.
// call 7 => 14 14
func.func @fill(%m: memref<2xi32>, %v: i32) attributes {df.kernel} {
  affine.for %i = 0 to 2 {
    affine.store %v, %m[1 - %i] : memref<2xi32>
  }
  return
}
func.func @double(%m: memref<2xi32>) attributes {df.kernel} {
  affine.for %i = 0 to 2 {
    %v = affine.load %m[%i] : memref<2xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %m[%i] : memref<2xi32>
  }
  return
}
func.func @fill_then_update(%v: i32) -> memref<2xi32> attributes {dataflow} {
  %m = memref.alloc() {name = "m"} : memref<2xi32>
  call @fill(%m, %v) : (memref<2xi32>, i32) -> ()
  call @double(%m) : (memref<2xi32>) -> ()
  return %m : memref<2xi32>
}
