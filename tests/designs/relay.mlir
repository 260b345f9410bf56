module {
  func.func @sender(%src: memref<4xi32>, %link: !allo.stream<i32, 4>, %go: !allo.stream<i32, 1>) attributes {df.kernel, itypes = "s__"} {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    affine.for %i = 0 to 4 {
      %value = affine.load %src[%i] {from = "src"} : memref<4xi32>
      allo.stream_put(%link, [], %value) : !allo.stream<i32, 4> contains i32
    } {loop_name = "i"}
    allo.stream_put(%go, [], %one) : !allo.stream<i32, 1> contains i32
    return
  }
  func.func @receiver(%dst: memref<4xi32>, %link: !allo.stream<i32, 4>, %go: !allo.stream<i32, 1>) attributes {df.kernel, itypes = "s__"} {
    %limit = arith.constant 100 : i32
    %gain = allo.stream_get(%go, []) : !allo.stream<i32, 1> -> i32
    affine.for %j = 0 to 4 {
      %token = allo.stream_get(%link, []) : !allo.stream<i32, 4> -> i32
      %scaled = arith.muli %token, %gain : i32
      affine.store %scaled, %dst[%j] {to = "dst"} : memref<4xi32>
      %large = arith.cmpi sgt, %scaled, %limit : i32
      scf.if %large {
        affine.store %limit, %dst[%j] {to = "dst"} : memref<4xi32>
      }
    } {loop_name = "j"}
    return
  }
  func.func @relay(%src: memref<4xi32>, %dst: memref<4xi32>) attributes {dataflow, itypes = "ss"} {
    %link = allo.stream_construct() {name = "link"} : !allo.stream<i32, 4>
    %go = allo.stream_construct() {name = "go"} : !allo.stream<i32, 1>
    call @sender(%src, %link, %go) : (memref<4xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 1>) -> ()
    call @receiver(%dst, %link, %go) : (memref<4xi32>, !allo.stream<i32, 4>, !allo.stream<i32, 1>) -> ()
    return
  }
}
