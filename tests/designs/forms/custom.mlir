// A design that has a mutant of every kind. `generic.mlir` is the same in MLIR's generic form.
module {
  func.func @sender(%src: memref<2x3xi8>, %link: !allo.stream<i32, 6>, %go: !allo.stream<i32, 1>) attributes {df.kernel} {
    %one = arith.constant 1 : i32
    affine.for %i = 0 to 2 {
      affine.for %j = 0 to 3 {
        %narrow = affine.load %src[%i, %j] {from = "src"} : memref<2x3xi8>
        %wide = arith.extsi %narrow : i8 to i32
        allo.stream_put(%link, [], %wide) : !allo.stream<i32, 6> contains i32
      } {loop_name = "j"}
    } {loop_name = "i"}
    %sent = allo.stream_try_put(%go, [], %one) : !allo.stream<i32, 1> contains i32 -> i1
    return
  }
  func.func @receiver(%dst: memref<6xi32>, %link: !allo.stream<i32, 6>, %go: !allo.stream<i32, 1>) attributes {df.kernel} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c6 = arith.constant 6 : index
    %limit = arith.constant 3 : i32
    %gain = allo.stream_get(%go, []) : !allo.stream<i32, 1> -> i32
    scf.for %k = %c0 to %c6 step %c1 {
      %token, %ok = allo.stream_try_get(%link, []) : !allo.stream<i32, 6> -> i32, i1
      %again, %more = allo.stream_try_get(%go, []) : !allo.stream<i32, 1> -> i32, i1
      %old = memref.load %dst[%k] {from = "dst"} : memref<6xi32>
      %scaled = arith.muli %token, %gain : i32
      %large = arith.cmpi sgt, %scaled, %limit : i32
      %both = arith.andi %large, %ok : i1
      %new = arith.select %both, %old, %scaled : i32
      memref.store %new, %dst[%k] {to = "dst"} : memref<6xi32>
    }
    return
  }
  func.func @top(%src: memref<2x3xi8>, %dst: memref<6xi32>) attributes {dataflow, itypes = "ss"} {
    %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 6>
    %go = allo.stream_construct() {name = "go"} : !allo.stream<i32, 1>
    call @sender(%src, %link, %go) : (memref<2x3xi8>, !allo.stream<i32, 6>, !allo.stream<i32, 1>) -> ()
    call @receiver(%dst, %link, %go) : (memref<6xi32>, !allo.stream<i32, 6>, !allo.stream<i32, 1>) -> ()
    return
  }
}
