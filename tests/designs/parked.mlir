// Two units poll for so long that both are parked. Whether `p1` then finds `%y` empty shows which was parked first.
func.func @p1(%out: memref<2xi32>, %i: !allo.stream<i32, 2>, %y: !allo.stream<i32, 2>) attributes {df.kernel} {
  scf.while : () -> () {
    %e = allo.stream_empty(%i, []) : !allo.stream<i32, 2> -> i1
    scf.condition(%e)
  } do {
    scf.yield
  }
  %v = allo.stream_get(%i, []) : !allo.stream<i32, 2> -> i32
  %h = memref.alloc() {name = "h"} : memref<i32>
  affine.store %v, %h[] : memref<i32>
  // PADDING
  %r = affine.load %h[] : memref<i32>
  %e2 = allo.stream_empty(%y, []) : !allo.stream<i32, 2> -> i1
  %g = allo.stream_get(%y, []) : !allo.stream<i32, 2> -> i32
  %w = arith.extui %e2 : i1 to i32
  affine.store %w, %out[0] : memref<2xi32>
  scf.if %e2 {
    affine.store %v, %out[1] : memref<2xi32>
  }
  affine.store %r, %out[1] : memref<2xi32>
  return
}
func.func @p2(%i: !allo.stream<i32, 2>, %o: !allo.stream<i32, 2>) attributes {df.kernel} {
  scf.while : () -> () {
    %e = allo.stream_empty(%i, []) : !allo.stream<i32, 2> -> i1
    scf.condition(%e)
  } do {
    scf.yield
  }
  %v = allo.stream_get(%i, []) : !allo.stream<i32, 2> -> i32
  %h = memref.alloc() {name = "h"} : memref<i32>
  affine.store %v, %h[] : memref<i32>
  %r = affine.load %h[] : memref<i32>
  allo.stream_put(%o, [], %r) : !allo.stream<i32, 2> contains i32
  return
}
func.func @source(%x: !allo.stream<i32, 2>, %y: !allo.stream<i32, 2>) attributes {df.kernel} {
  %z = arith.constant 0 : i32
  %k = arith.constant 250000 : i32
  %one = arith.constant 1 : i32
  %n = memref.alloc() {name = "n"} : memref<i32>
  affine.store %z, %n[] : memref<i32>
  scf.while : () -> () {
    %c = affine.load %n[] : memref<i32>
    %e = arith.cmpi slt, %c, %k : i32
    scf.condition(%e)
  } do {
    %c = affine.load %n[] : memref<i32>
    %d = arith.addi %c, %one : i32
    affine.store %d, %n[] : memref<i32>
    scf.yield
  }
  allo.stream_put(%y, [], %z) : !allo.stream<i32, 2> contains i32
  allo.stream_put(%x, [], %z) : !allo.stream<i32, 2> contains i32
  return
}
func.func @top(%out: memref<2xi32>) attributes {dataflow} {
  %a = allo.stream_construct() {name = "a"} : !allo.stream<i32, 2>
  %b = allo.stream_construct() {name = "b"} : !allo.stream<i32, 2>
  %d = allo.stream_construct() {name = "d"} : !allo.stream<i32, 2>
  call @p1(%out, %a, %d) : (memref<2xi32>, !allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  call @p2(%b, %d) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  call @source(%a, %b) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  return
}
