// test run
// call 7 | 10 => 2 | 3 | 1 | 0 | 7 | 10
// call -7 | 1 => -3 | -2 | 2 | 19 | -7 | 4
// call -6 | -9 => -2 | -2 | 0 | 7 | -9 | 4
#pair = affine_map<(d0)[s0] -> (d0, s0)>
func.func @expressions(%a: index, %n: index) -> (index, index, index, index, index, index) {
  %0 = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%a)
  %1 = affine.apply affine_map<(i) -> (i ceildiv 3)>(%a)
  %2 = affine.apply affine_map<(d0) -> (d0 mod 3)>(%a)
  %3 = affine.apply affine_map<(d0)[s0] -> (-(d0 - 1) * 2 + s0 - -2)>(%a)[%n]
  %4 = affine.min #pair(%a)[%n]
  %5 = affine.max affine_map<(d0)[s0] -> (d0, s0, 4)>(%a)[%n]
  return %0, %1, %2, %3, %4, %5 : index, index, index, index, index, index
}
// -----
// call 0 | 100 => 15
// call 3 | 8 => 9
// call 9 | 2 => 0
func.func @bounds(%from: index, %to: index) -> index {
  %zero = arith.constant 0 : index
  %0 = affine.for %i = max affine_map<()[s0] -> (s0, 2)>()[%from] to min affine_map<()[s0] -> (s0, 10)>()[%to] step 3 iter_args(%sum = %zero) -> (index) {
    %next = arith.addi %sum, %i : index
    affine.yield %next : index
  }
  return %0 : index
}
// -----
// call 4 | 9 => 1
// call 5 | 9 => 0
// call 4 | 3 => 0
// call -2 | -2 => 1
func.func @sets(%a: index, %n: index) -> i32 {
  %0 = affine.if affine_set<(d0)[s0] : (d0 mod 2 == 0, s0 - d0 >= 0)>(%a)[%n] -> i32 {
    %yes = arith.constant 1 : i32
    affine.yield %yes : i32
  } else {
    %no = arith.constant 0 : i32
    affine.yield %no : i32
  }
  return %0 : i32
}
// -----
// call 1 2 3 4 5 6 | 1 => 16 | 180
func.func @reductions(%a: memref<2x3xi32>, %n: index) -> (i32, i32) {
  %0:2 = affine.parallel (%i, %j) = (0, max(symbol(%n), 0)) to (2, min(3, 7)) reduce ("addi", "muli") -> (i32, i32) {
    %v = affine.load %a[%i, %j + symbol(%n) - 1] : memref<2x3xi32>
    affine.yield %v, %v : i32, i32
  }
  return %0#0, %0#1 : i32, i32
}
// -----
// call 53 => 2 | 2 | 3 | 53
func.func @digits(%a: index) -> (index, index, index, index) {
  %0:3 = affine.delinearize_index %a into (3, 4, 5) : index, index, index
  %1 = affine.linearize_index disjoint [%0#0, %0#1, %0#2] by (4, 5) : index
  return %0#0, %0#1, %0#2, %1 : index, index, index, index
}
