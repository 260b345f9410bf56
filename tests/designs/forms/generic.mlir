// `custom.mlir` in MLIR's generic form.
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<() -> (0)>
"builtin.module"() ({
  "func.func"() <{function_type = (memref<2x3xi8>, !allo.stream<i32, 6>, !allo.stream<i32, 1>) -> (), sym_name = "sender"}> ({
  ^bb0(%src: memref<2x3xi8>, %link: !allo.stream<i32, 6>, %go: !allo.stream<i32, 1>):
    %one = "arith.constant"() <{value = 1 : i32}> : () -> i32
    "affine.for"() <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
    ^bb0(%i: index):
      "affine.for"() <{lowerBoundMap = #map1, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (3)>}> ({
      ^bb0(%j: index):
        %narrow = "affine.load"(%src, %i, %j) <{map = #map}> {from = "src"} : (memref<2x3xi8>, index, index) -> i8
        %wide = "arith.extsi"(%narrow) : (i8) -> i32
        "allo.stream_put"(%link, %wide) <{indices = array<i64>}> : (!allo.stream<i32, 6>, i32) -> ()
        "affine.yield"() : () -> ()
      }) {loop_name = "j"} : () -> ()
      "affine.yield"() : () -> ()
    }) {loop_name = "i"} : () -> ()
    %sent = "allo.stream_try_put"(%go, %one) <{indices = array<i64>}> : (!allo.stream<i32, 1>, i32) -> i1
    "func.return"() : () -> ()
  }) {df.kernel} : () -> ()
  "func.func"() <{function_type = (memref<6xi32>, !allo.stream<i32, 6>, !allo.stream<i32, 1>) -> (), sym_name = "receiver"}> ({
  ^bb0(%dst: memref<6xi32>, %link: !allo.stream<i32, 6>, %go: !allo.stream<i32, 1>):
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c6 = "arith.constant"() <{value = 6 : index}> : () -> index
    %limit = "arith.constant"() <{value = 3 : i32}> : () -> i32
    %gain = "allo.stream_get"(%go) <{indices = array<i64>}> : (!allo.stream<i32, 1>) -> i32
    "scf.for"(%c0, %c6, %c1) ({
    ^bb0(%k: index):
      %0:2 = "allo.stream_try_get"(%link) <{indices = array<i64>}> : (!allo.stream<i32, 6>) -> (i32, i1)
      %1:2 = "allo.stream_try_get"(%go) <{indices = array<i64>}> : (!allo.stream<i32, 1>) -> (i32, i1)
      %old = "memref.load"(%dst, %k) {from = "dst"} : (memref<6xi32>, index) -> i32
      %scaled = "arith.muli"(%0#0, %gain) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %large = "arith.cmpi"(%scaled, %limit) <{predicate = 4 : i64}> : (i32, i32) -> i1
      %both = "arith.andi"(%large, %0#1) : (i1, i1) -> i1
      %new = "arith.select"(%both, %old, %scaled) : (i1, i32, i32) -> i32
      "memref.store"(%new, %dst, %k) {to = "dst"} : (i32, memref<6xi32>, index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {df.kernel} : () -> ()
  "func.func"() <{function_type = (memref<2x3xi8>, memref<6xi32>) -> (), sym_name = "top"}> ({
  ^bb0(%src: memref<2x3xi8>, %dst: memref<6xi32>):
    %link = "allo.stream_construct"() {name = "link"} : () -> !allo.stream<i32, 6>
    %go = "allo.stream_construct"() {name = "go"} : () -> !allo.stream<i32, 1>
    "func.call"(%src, %link, %go) <{callee = @sender}> : (memref<2x3xi8>, !allo.stream<i32, 6>, !allo.stream<i32, 1>) -> ()
    "func.call"(%dst, %link, %go) <{callee = @receiver}> : (memref<6xi32>, !allo.stream<i32, 6>, !allo.stream<i32, 1>) -> ()
    "func.return"() : () -> ()
  }) {dataflow, itypes = "ss"} : () -> ()
}) : () -> ()
