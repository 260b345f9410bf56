// test run
// call 0 1 2 3 4 5 6 7 8 9 10 11 | 1 => 5 7 | 0 1 2 3 4 5 6 -1 8 9 10 11
// call 0 1 2 3 4 5 6 7 8 9 10 11 | 3 => fault
func.func @view_of_a_view(%a: memref<3x4xi32>, %row: index) -> (memref<2xi32>, memref<3x4xi32>) {
  %line = memref.subview %a[%row, 0] [1, 4] [1, 1] : memref<3x4xi32> to memref<4xi32, strided<[1], offset: ?>>
  %odd = memref.subview %line[1] [2] [2] : memref<4xi32, strided<[1], offset: ?>> to memref<2xi32, strided<[2], offset: ?>>
  %out = memref.alloc() : memref<2xi32>
  memref.copy %odd, %out : memref<2xi32, strided<[2], offset: ?>> to memref<2xi32>
  %mark = arith.constant -1 : i32
  affine.store %mark, %odd[1] : memref<2xi32, strided<[2], offset: ?>>
  return %out, %a : memref<2xi32>, memref<3x4xi32>
}
// -----
// call 0 1 2 3 4 5 6 7 8 9 10 11 => 0 4 8 1 5 9 2 6 10 3 7 11 | 4 5 6 7 8 9 10 11 | 9 | 2 5 3 6
func.func @reshapes(%a: memref<3x4xi32>) -> (memref<4x3xi32, strided<[1, 4]>>, memref<8xi32, strided<[1], offset: 4>>, i32, memref<2x2xi32, strided<[1, 3], offset: 2>>) {
  %0 = memref.transpose %a (i, j) -> (j, i) : memref<3x4xi32> to memref<4x3xi32, strided<[1, 4]>>
  %rows = memref.subview %a[1, 0] [2, 4] [1, 1] : memref<3x4xi32> to memref<2x4xi32, strided<[4, 1], offset: 4>>
  %1 = memref.collapse_shape %rows [[0, 1]] : memref<2x4xi32, strided<[4, 1], offset: 4>> into memref<8xi32, strided<[1], offset: 4>>
  %cube = memref.expand_shape %a [[0], [1, 2]] output_shape [3, 2, 2] : memref<3x4xi32> into memref<3x2x2xi32>
  %2 = affine.load %cube[2, 0, 1] : memref<3x2x2xi32>
  %3 = memref.reinterpret_cast %a to offset: [2], sizes: [2, 2], strides: [1, 3] : memref<3x4xi32> to memref<2x2xi32, strided<[1, 3], offset: 2>>
  return %0, %1, %2, %3 : memref<4x3xi32, strided<[1, 4]>>, memref<8xi32, strided<[1], offset: 4>>, i32, memref<2x2xi32, strided<[1, 3], offset: 2>>
}
// -----
// call 1 2 3 | 2 | 7 => 1 2 3 | 7 7 | 3
// call 5 | 4 | 9 => 5 | 9 9 9 9 | 1
func.func @dynamic(%a: memref<?xi32>, %n: i32, %fill: i32) -> (memref<?xi32>, memref<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %length = memref.dim %a, %c0 : memref<?xi32>
  %same = memref.alloc(%length) : memref<?xi32>
  memref.copy %a, %same : memref<?xi32> to memref<?xi32>
  %size = arith.index_cast %n : i32 to index
  %other = memref.alloc(%size) {alignment = 64 : i64} : memref<?xi32>
  linalg.fill ins(%fill : i32) outs(%other : memref<?xi32>)
  return %same, %other, %length : memref<?xi32>, memref<?xi32>, index
}
// -----
// call => 1 0 1 | -2 258 | 1.5 1.5 | 0 0 | 1.0 -2.0 | -1 2047 | 7
memref.global "private" constant @flags : memref<3xi1> = dense<[true, false, true]>
memref.global "private" @hex : memref<2xi16> = dense<"0xFEFF0201">
memref.global @splat : memref<2xbf16> = dense<1.5> {alignment = 8 : i64}
memref.global "private" @blank : memref<2xi32> = uninitialized
memref.global "private" @"two words" : memref<2xf32> = dense<"0x0000803F000000C0">
memref.global "private" @odd : memref<2xi12> = dense<"0xFF0FFF07">
memref.global "private" @cell : memref<index> = dense<7>
func.func @globals() -> (memref<3xi1>, memref<2xi16>, memref<2xbf16>, memref<2xi32>, memref<2xf32>, memref<2xi12>, memref<index>) {
  %0 = memref.get_global @flags : memref<3xi1>
  %1 = memref.get_global @hex : memref<2xi16>
  %2 = memref.get_global @splat : memref<2xbf16>
  %3 = memref.get_global @blank : memref<2xi32>
  %4 = memref.get_global @"two words" : memref<2xf32>
  %5 = memref.get_global @odd : memref<2xi12>
  %6 = memref.get_global @cell : memref<index>
  return %0, %1, %2, %3, %4, %5, %6 : memref<3xi1>, memref<2xi16>, memref<2xbf16>, memref<2xi32>, memref<2xf32>, memref<2xi12>, memref<index>
}
// -----
// An array may be allocated and freed in a loop.
// call 10 20 => 22 | 10 23
func.func @fresh(%a: memref<2xi32>) -> (i32, memref<2xi32>) {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %0 = affine.for %i = 0 to 3 iter_args(%last = %one) -> (i32) {
    %cell = memref.alloc() : memref<2xi32>
    affine.store %one, %cell[0] : memref<2xi32>
    %new = affine.load %cell[0] : memref<2xi32>
    %before = memref.atomic_rmw addi %new, %a[%c1] : (i32, memref<2xi32>) -> i32
    memref.dealloc %cell : memref<2xi32>
    affine.yield %before : i32
  }
  return %0, %a : i32, memref<2xi32>
}
