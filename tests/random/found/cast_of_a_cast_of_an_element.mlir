// failed: Vitis
// kind: General
// call: 515458068 2147483647 0 -2147483648 1 -1084312641 -2059571790 -1418881230;
// call: 11 -2147483648 3 1178755306 2047 -1230074029 64 462289533;
func.func @unit98(%in2: memref<8xi32>, %stream48: !allo.stream<memref<2xi32>, 2>) attributes {df.kernel} {
  %buffer61 = memref.alloc() {name = "buffer61"} : memref<2xi32>
  %buffer61_first = arith.constant 4 : i32
  linalg.fill ins(%buffer61_first : i32) outs(%buffer61 : memref<2xi32>)
  affine.for %i60 = 0 to 30 {
    %c62 = arith.constant 1 : i32
    %c63 = arith.constant 2047 : i32
    %64 = arith.extui %c62 : i32 to i33
    %65 = arith.extsi %c63 : i32 to i33
    %66 = arith.subi %64, %65 : i33
    %67 = arith.trunci %66 : i33 to i32
    %c68 = arith.constant 1 : i32
    %c69 = arith.constant 7 : i32
    %70 = arith.andi %c68, %c69 : i32
    %71 = arith.index_cast %70 : i32 to index
    %72 = memref.load %in2[%71] : memref<8xi32>
    %73 = arith.extui %67 : i32 to i33
    %74 = arith.extsi %72 : i32 to i33
    %75 = arith.subi %73, %74 : i33
    %c76 = arith.constant 1 : i33
    %77 = arith.shrsi %75, %c76 : i33
    %78 = arith.trunci %77 : i33 to i32
    affine.store %78, %buffer61[(%i60 * 2 + 1) mod 2] : memref<2xi32>
    %c79 = arith.constant 7 : i32
    %80 = arith.andi %78, %c79 : i32
    %81 = arith.index_cast %80 : i32 to index
    %82 = memref.load %in2[%81] : memref<8xi32>
    %c83 = arith.constant 5 : i32
    %c84 = arith.constant 24 : i32
    %85 = arith.addi %c83, %c84 : i32
    %86 = arith.index_cast %85 : i32 to index
    %87 = arith.index_cast %c83 : i32 to index
    %88 = allo.get_slice(%82 : i32, %86, %87) -> i25
    %89 = arith.extsi %88 : i25 to i32
    %90 = arith.xori %89, %78 : i32
    %c91 = arith.constant 1 : i32
    %92 = arith.subi %90, %c91 : i32
    %c93 = arith.constant 1 : i32
    %c94 = arith.constant 1 : i32
    %95 = arith.andi %c93, %c94 : i32
    %96 = arith.index_cast %95 : i32 to index
    memref.store %92, %buffer61[%96] : memref<2xi32>
    allo.stream_put(%stream48, [], %buffer61) : !allo.stream<memref<2xi32>, 2> contains memref<2xi32>
  } {loop_name = "i60"}
  return
}
func.func @unit99() attributes {df.kernel} {
  affine.for %i60 = 0 to 30 {
  } {loop_name = "i60"}
  return
}
func.func @unit100(%stream48: !allo.stream<memref<2xi32>, 2>) attributes {df.kernel} {
  affine.for %i60 = 0 to 30 {
    %block97 = allo.stream_get(%stream48, []) : !allo.stream<memref<2xi32>, 2> -> memref<2xi32>
  } {loop_name = "i60"}
  return
}
func.func @seed300184_101(%in2: memref<8xi32>) attributes {dataflow} {
  %stream48 = allo.stream_construct() {name = "stream48"} : !allo.stream<memref<2xi32>, 2>
  func.call @unit98(%in2, %stream48) : (memref<8xi32>, !allo.stream<memref<2xi32>, 2>) -> ()
  func.call @unit99() : () -> ()
  func.call @unit100(%stream48) : (!allo.stream<memref<2xi32>, 2>) -> ()
  return
}
