// test run
// Sums the elements above 2 among those at the odd places, and takes a table's second entry.
// call 1 2 3 4 5 6 => 10 | 8
#zero = affine_map<() -> (0)>
"builtin.module"() ({
  "memref.global"() <{constant, initial_value = dense<[7, 8]> : tensor<2xi32>, sym_name = "table", sym_visibility = "private", type = memref<2xi32>}> : () -> ()
  "func.func"() <{function_type = (i32) -> i1, sym_name = "large"}> ({
  ^bb0(%x: i32):
    %two = "arith.constant"() <{value = 2 : i32}> : () -> i32
    %0 = "arith.cmpi"(%x, %two) <{predicate = 4 : i64}> : (i32, i32) -> i1
    "func.return"(%0) : (i1) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<6xi32>) -> (i32, i32), sym_name = "top"}> ({
  ^bb0(%a: memref<6xi32>):
    %odd = "memref.subview"(%a) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 1>, static_sizes = array<i64: 3>, static_strides = array<i64: 2>}> : (memref<6xi32>) -> memref<3xi32, strided<[2], offset: 1>>
    %none = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %n = "arith.constant"() <{value = 3 : index}> : () -> index
    %0 = "affine.for"(%n, %none) <{lowerBoundMap = #zero, operandSegmentSizes = array<i32: 0, 1, 1>, step = 1 : index, upperBoundMap = affine_map<()[s0] -> (s0)>}> ({
    ^bb0(%i: index, %sum: i32):
      %v = "affine.load"(%odd, %i) <{map = affine_map<(d0) -> (d0)>}> {from = "a"} : (memref<3xi32, strided<[2], offset: 1>>, index) -> i32
      %keep = "func.call"(%v) <{callee = @large}> : (i32) -> i1
      %next = "scf.if"(%keep) ({
        %more = "arith.addi"(%sum, %v) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "scf.yield"(%more) : (i32) -> ()
      }, {
        "scf.yield"(%sum) : (i32) -> ()
      }) : (i1) -> i32
      "affine.yield"(%next) : (i32) -> ()
    }) {loop_name = "i"} : (index, i32) -> i32
    %table = "memref.get_global"() <{name = @table}> : () -> memref<2xi32>
    %1 = "affine.load"(%table) <{map = affine_map<() -> (1)>}> : (memref<2xi32>) -> i32
    "func.return"(%0, %1) : (i32, i32) -> ()
  }) {itypes = "s", otypes = "ss"} : () -> ()
}) : () -> ()
// -----
// call 4660 => 35 | 1
!q = !allo.stream<i8, 1>
func.func @allo(%a: i16) -> (i8, i1) {
  %high = arith.constant 11 : index
  %low = arith.constant 4 : index
  %q = "allo.stream_construct"() {name = "q"} : () -> !q
  %middle = "allo.get_slice"(%a, %high, %low) : (i16, index, index) -> i8
  "allo.stream_put"(%q, %middle) <{indices = array<i64>}> : (!q, i8) -> ()
  %0:2 = "allo.stream_try_get"(%q) <{indices = array<i64: 0>}> : (!q) -> (i8, i1)
  return %0#0, %0#1 : i8, i1
}
// -----
// call 1.5 -2 => 3.0 -4.0 | 1
func.func @named_linalg(%a: memref<2xf32>) -> (memref<2xf32>, i1) {
  %0 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
  "linalg.add"(%a, %a, %0) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %out: f32):
    %sum = "arith.addf"(%x, %y) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
    "linalg.yield"(%sum) : (f32) -> ()
  }) : (memref<2xf32>, memref<2xf32>, memref<2xf32>) -> ()
  %nan = arith.constant 0x7FC00000 : f32
  %1 = "arith.cmpf"(%nan, %nan) <{predicate = 14 : i64}> : (f32, f32) -> i1
  return %0, %1 : memref<2xf32>, i1
}
// -----
// What stands outside the functions, and nothing uses, is left out.
// call 4 => 4
module {
  ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
  "vendor.note"() <{sym_name = "note", text = "} ( func.func"}> : () -> ()
  %unused = arith.constant 1 : i32
  allo.stream_global @links : !allo.stream<i32, 2> [4]
  vendor.config @settings
      with [1, 2] -> (i32)
  func.func @beside_others(%a: i32) -> i32 {
    return %a : i32
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @main(%root: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
      transform.yield
    } }
}
