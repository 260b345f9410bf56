// test run
// call 1 2 3 => 1 2 3 | 9 2 3 | 9 9 3 | 9 2
func.func @insert_keeps_the_old_value(%a: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %0 = tensor.insert %nine into %a[%c0] : tensor<3xi32>
  %front = tensor.extract_slice %0[0] [2] [1] : tensor<3xi32> to tensor<2xi32>
  %1 = tensor.insert %nine into %0[%c1] : tensor<3xi32>
  return %a, %0, %1, %front : tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<2xi32>
}
// -----
// A tensor from outside a loop is the same in each iteration.
// call => 3
func.func @insert_in_a_loop() -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = tensor.splat %one : tensor<3xi32>
  %0 = affine.for %i = 0 to 3 iter_args(%sum = %zero) -> (i32) {
    %back = affine.apply affine_map<(d0) -> ((d0 + 2) mod 3)>(%i)
    %holed = tensor.insert %zero into %ones[%i] : tensor<3xi32>
    %v = tensor.extract %holed[%back] : tensor<3xi32>
    %next = arith.addi %sum, %v : i32
    affine.yield %next : i32
  }
  return %0 : i32
}
// -----
// call 1 2 | 3 4 | 3 => 3 4 | 1 2
// call 1 2 | 3 4 | 2 => 1 2 | 3 4
func.func @swap(%a: tensor<2xi32>, %b: tensor<2xi32>, %n: index) -> (tensor<2xi32>, tensor<2xi32>) {
  %0:2 = affine.for %i = 0 to %n iter_args(%x = %a, %y = %b) -> (tensor<2xi32>, tensor<2xi32>) {
    affine.yield %y, %x : tensor<2xi32>, tensor<2xi32>
  }
  return %0#0, %0#1 : tensor<2xi32>, tensor<2xi32>
}
// -----
// call 1 | 5 => 5 6 7 8
// call 0 | 5 => 0 1 2 3
func.func @branch(%c: i1, %x: i32) -> tensor<2x2xi32> {
  %counts = arith.constant dense<[[0, 1], [2, 3]]> : tensor<2x2xi32>
  %0 = scf.if %c -> (tensor<2x2xi32>) {
    %xs = tensor.from_elements %x, %x, %x, %x : tensor<2x2xi32>
    %sum = arith.addi %xs, %counts : tensor<2x2xi32>
    scf.yield %sum : tensor<2x2xi32>
  } else {
    scf.yield %counts : tensor<2x2xi32>
  }
  return %0 : tensor<2x2xi32>
}
// -----
// call 1 2 3 4 5 6 => 2 3 5 6 | 0 2 3 5 6 0 0 | 1 2 3 2 3 4 5 6 5 6 | 0 1 4
func.func @shapes(%a: tensor<2x3xindex>) -> (tensor<4xindex>, tensor<7xindex>, tensor<2x5xindex>, tensor<3xindex>) {
  %zero = arith.constant 0 : index
  %right = tensor.extract_slice %a[0, 1] [2, 2] [1, 1] : tensor<2x3xindex> to tensor<2x2xindex>
  %0 = tensor.collapse_shape %right [[0, 1]] : tensor<2x2xindex> into tensor<4xindex>
  %1 = tensor.pad %0 low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : index
  } : tensor<4xindex> to tensor<7xindex>
  %2 = tensor.concat dim(1) %a, %right : (tensor<2x3xindex>, tensor<2x2xindex>) -> tensor<2x5xindex>
  %3 = tensor.generate {
  ^bb0(%i: index):
    %square = arith.muli %i, %i : index
    tensor.yield %square : index
  } : tensor<3xindex>
  return %0, %1, %2, %3 : tensor<4xindex>, tensor<7xindex>, tensor<2x5xindex>, tensor<3xindex>
}
// -----
// A tensor that was made from a memref does not see later stores.
// call 1 2 => 1 2 | 9 2
func.func @snapshot(%a: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>) {
  %before = bufferization.to_tensor %a restrict : memref<2xi32> to tensor<2xi32>
  %nine = arith.constant 9 : i32
  affine.store %nine, %a[0] : memref<2xi32>
  %0 = bufferization.to_buffer %before read_only : tensor<2xi32> to memref<2xi32>
  return %0, %a : memref<2xi32>, memref<2xi32>
}
