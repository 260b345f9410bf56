// test run
// call 1 2 3 4 5 6 | 1 0 -1 => -2 -2 | 2 | 1 2 3 4 5 6
func.func @products(%a: memref<2x3xi8>, %x: memref<3xi8>) -> (memref<2xi32>, memref<i32>, memref<2x3xi8>) {
  %zero = arith.constant 0 : i32
  %0 = memref.alloc() : memref<2xi32>
  linalg.fill ins(%zero : i32) outs(%0 : memref<2xi32>)
  linalg.matvec ins(%a, %x : memref<2x3xi8>, memref<3xi8>) outs(%0 : memref<2xi32>)
  %1 = memref.alloc() : memref<i32>
  linalg.fill ins(%zero : i32) outs(%1 : memref<i32>)
  linalg.dot ins(%x, %x : memref<3xi8>, memref<3xi8>) outs(%1 : memref<i32>)
  return %0, %1, %a : memref<2xi32>, memref<i32>, memref<2x3xi8>
}
// -----
// call -1 | 2 => 510
func.func @unsigned_cast(%a: memref<1x1xi8>, %b: memref<1x1xi8>) -> memref<1x1xi32> {
  %zero = arith.constant 0 : i32
  %0 = memref.alloc() : memref<1x1xi32>
  linalg.fill ins(%zero : i32) outs(%0 : memref<1x1xi32>)
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : memref<1x1xi8>, memref<1x1xi8>) outs(%0 : memref<1x1xi32>)
  return %0 : memref<1x1xi32>
}
// -----
// Rows are strided by 2 and columns dilated by 2, so the windows are (0, 2) and (6, 8).
// call 0 1 2 3 4 5 6 7 8 | 1 10 => 20 86 | 2 8
func.func @windows(%a: memref<1x1x3x3xi32>, %w: memref<1x1x1x2xi32>) -> (memref<1x1x2x1xi32>, memref<1x1x2x1xi32>) {
  %zero = arith.constant 0 : i32
  %0 = memref.alloc() : memref<1x1x2x1xi32>
  linalg.fill ins(%zero : i32) outs(%0 : memref<1x1x2x1xi32>)
  linalg.conv_2d_nchw_fchw {dilations = dense<[1, 2]> : vector<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>}
    ins(%a, %w : memref<1x1x3x3xi32>, memref<1x1x1x2xi32>) outs(%0 : memref<1x1x2x1xi32>)
  %shape = memref.alloc() : memref<1x2xi32>
  %1 = memref.alloc() : memref<1x1x2x1xi32>
  linalg.fill ins(%zero : i32) outs(%1 : memref<1x1x2x1xi32>)
  linalg.pooling_nchw_max {dilations = dense<2> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
    ins(%a, %shape : memref<1x1x3x3xi32>, memref<1x2xi32>) outs(%1 : memref<1x1x2x1xi32>)
  return %0, %1 : memref<1x1x2x1xi32>, memref<1x1x2x1xi32>
}
// -----
// call 0 1 2 3 4 5 6 7 8 9 10 11 => 0 6 1 7 2 8 3 9 4 10 5 11
func.func @rotate_three_axes(%a: tensor<2x2x3xi32>) -> tensor<2x3x2xi32> {
  %empty = tensor.empty() : tensor<2x3x2xi32>
  %0 = linalg.transpose ins(%a : tensor<2x2x3xi32>) outs(%empty : tensor<2x3x2xi32>) permutation = [1, 2, 0]
  return %0 : tensor<2x3x2xi32>
}
// -----
// call 1 2 3 4 5 6 | 100 200 => 106 215 | 94 185 | 1 4 9 16 25 36 | 108 217 | 100 200
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @bodies(%a: tensor<2x3xindex>, %start: tensor<2xindex>) -> (tensor<2xindex>, tensor<2xindex>, tensor<2x3xindex>, tensor<2xindex>, tensor<2xindex>) {
  %0 = linalg.reduce { arith.addi } ins(%a : tensor<2x3xindex>) outs(%start : tensor<2xindex>) dimensions = [1]
  %1 = linalg.reduce ins(%a : tensor<2x3xindex>) outs(%start : tensor<2xindex>) dimensions = [1]
    (%in: index, %out: index) {
      %less = arith.subi %out, %in : index
      linalg.yield %less : index
    }
  %2 = linalg.map { arith.muli } ins(%a, %a : tensor<2x3xindex>, tensor<2x3xindex>) outs(%a : tensor<2x3xindex>)
  %3 = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
    ins(%a : tensor<2x3xindex>) outs(%start : tensor<2xindex>) {
  ^bb0(%in: index, %out: index):
    %j = linalg.index 1 : index
    %weighted = arith.muli %in, %j : index
    %sum = arith.addi %weighted, %out : index
    linalg.yield %sum : index
  } -> tensor<2xindex>
  return %0, %1, %2, %3, %start : tensor<2xindex>, tensor<2xindex>, tensor<2x3xindex>, tensor<2xindex>, tensor<2xindex>
}
// -----
// The first softmax is along the last axis, as Allo runs it. The large inputs would overflow `exp`.
// call 1000 1000 0 1000 => 0.5 0.5 0.0 1.0 | 1.0 0.5 0.0 0.5
func.func @softmax(%a: memref<2x2x1xf32>) -> (memref<2x2xf32>, memref<1x2x2xf32>) {
  %square = memref.collapse_shape %a [[0], [1, 2]] : memref<2x2x1xf32> into memref<2x2xf32>
  %0 = memref.alloc() : memref<2x2xf32>
  linalg.softmax dimension(0) ins(%square : memref<2x2xf32>) outs(%0 : memref<2x2xf32>)
  %cube = memref.expand_shape %square [[0, 1], [2]] output_shape [1, 2, 2] : memref<2x2xf32> into memref<1x2x2xf32>
  %1 = memref.alloc() : memref<1x2x2xf32>
  linalg.softmax dimension(1) ins(%cube : memref<1x2x2xf32>) outs(%1 : memref<1x2x2xf32>)
  return %0, %1 : memref<2x2xf32>, memref<1x2x2xf32>
}
// -----
// call 1 2 3 4 => 1 3 2 4
#transpose = {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"], doc = "b = a.T"}
func.func @with_trait(%a: memref<2x2xi32>) -> memref<2x2xi32> {
  %b = memref.alloc() : memref<2x2xi32>
  linalg.generic #transpose ins(%a : memref<2x2xi32>) outs(%b : memref<2x2xi32>) {
  ^bb0(%x: i32, %y: i32):
    linalg.yield %x : i32
  }
  return %b : memref<2x2xi32>
}
