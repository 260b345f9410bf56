// test diagnostics
func.func @unreached() {
  %0 = arith.addii %0, %0 : i32 // invalid unknown-operation: `arith.addii`
}
// -----
func.func @f() {
  "vendor.magic"() : () -> () // invalid unknown-operation: `vendor.magic`
}
// -----
func.func @f(%a: vector<4xi32>) { // invalid unknown-type: `vector`
}
// -----
func.func @f(%c: i1) -> i32 {
  scf.if %c {
    %0 = arith.constant 1 : i32
  }
  return %0 : i32 // invalid undefined-name: `%0`
}
// -----
func.func @f(%a: i32) {
  %a = arith.constant 1 : i32 // invalid syntax: defined twice
}
// -----
func.func @f(%a: memref<4xi32, #map>) { // invalid undefined-name: `#map`
}
// -----
func.func @f() {
  %0 = arith.constant 256 : i8 // invalid syntax: `256` is not a value of type `i8`
}
// -----
func.func @f(%a: i32) {
  %0 = arith.addi %a, %a : // invalid syntax: the file ends
// -----
func.func @f(%a: i32, %b: i8) {
  %0 = arith.addi %a, %b : i32 // invalid ill-typed: `i8` where it says `i32`
}
// -----
func.func @f(%a: f32) {
  %0 = arith.addi %a, %a : f32 // invalid ill-typed: cannot make `f32`
}
// -----
func.func @f(%a: i32) {
  %0 = arith.extsi %a : i32 to i8 // invalid ill-typed: cannot make `i8` from `i32`
}
// -----
func.func @f(%a: memref<4x4xi32>) {
  %0 = affine.load %a[1] : memref<4x4xi32> // invalid ill-typed: rank 2
}
// -----
func.func @f(%a: memref<4xi32>, %v: i8) {
  affine.store %v, %a[1] : memref<4xi32> // invalid ill-typed: `i8` is stored in an array of `i32`
}
// -----
func.func @f(%a: i8) -> i32 {
  return %a : i8 // invalid ill-typed: said to be `i32`
}
// -----
func.func @f(%a: memref<2x3xf32>) {
  linalg.matmul ins(%a, %a : memref<2x3xf32>, memref<2x3xf32>) outs(%a : memref<2x3xf32>) // invalid ill-typed: sizes disagree
}
// -----
memref.global @g : memref<3xi8> = dense<[1, 2]> // invalid syntax: 2 entries
func.func @f() {
}
// -----
memref.global @g : memref<3xi8> = dense_resource<blob> // invalid unsupported: `dense_resource`
func.func @f() {
}
// -----
func.func @f() {
}
func.func @f() { // invalid duplicate-symbol: `@f`
}
// -----
func.func private @fft(memref<4xf32>)
func.func @f(%a: memref<4xf32>) {
  call @fft(%a) : (memref<4xf32>) -> () // invalid no-body: `fft`
}
// -----
func.func @f() {
  call @absent() : () -> () // invalid undefined-name: `absent`
}
// -----
func.func @f(%c: i1) {
  scf.if %c {
    func.return // invalid unsupported: inside a loop or branch
  }
}
// -----
func.func @f(%a: memref<index>) {
  %n = affine.load %a[] : memref<index>
  %0 = memref.alloc(%n) {name = "buffer"} : memref<?xi32> // invalid run-time-size: `buffer`
}
// -----
func.func @f(%s: !allo.stream<i32, 2>) { // invalid stream-at-top: both puts on and gets from
  %0 = allo.stream_get(%s, []) : !allo.stream<i32, 2> -> i32
  allo.stream_put(%s, [], %0) : !allo.stream<i32, 2> contains i32
}
// -----
func.func @f(%s: memref<4x!allo.stream<i32, 2>>) { // invalid stream-array: array of streams
}
// -----
func.func @f() {
  affine.for %i = 0 to 4 { // invalid bad-claim: `RWA`
  } {dependence = [{variable = "a", direction = "RWA"}]}
}
// -----
func.func @f() {
  call @f() : () -> () // refused recursive-call: `f` calls itself
}
// -----
func.func @top() {
  call @even() : () -> ()
}
func.func @even() {
  call @odd() : () -> () // refused recursive-call: `even` calls itself
}
func.func @odd() {
  call @even() : () -> ()
}
// -----
func.func @kernel(%s: !allo.stream<i32, 2>) attributes {df.kernel} {
}
func.func @top() attributes {dataflow} {
  %0 = allo.stream_construct() {name = "link"} : !allo.stream<i32, 4>
  call @kernel(%0) : (!allo.stream<i32, 2>) -> () // refused wiring-mismatch: `link` is `!allo.stream<i32, 4>`
}
// -----
func.func @kernel(%s: !allo.stream<memref<2x3xi8>, 2>) attributes {df.kernel} {
}
func.func @top() attributes {dataflow} {
  %0 = allo.stream_construct() : !allo.stream<memref<3x2xi8>, 2>
  call @kernel(%0) : (!allo.stream<memref<3x2xi8>, 2>) -> () // refused wiring-mismatch: argument 0 of `kernel`
}
// -----
func.func @kernel(%s: !allo.stream<i32, 2>) attributes {df.kernel} {
}
func.func @top() attributes {dataflow} {
  call @kernel() : () -> () // refused wiring-mismatch: takes 1 arguments, but this call passes 0
}
// -----
func.func @f(%a: i32) {
  %0 = hcl.get_bit(%a : i32, %a) -> i1 // invalid unknown-operation: `hcl.get_bit` => is now `allo`
}
// -----
func.func @f(%a: memref<4x!hcl.Fixed<8, 2>>) { // invalid unknown-type: `!hcl.Fixed` => is now `allo`
}
// -----
func.func @f(%a: i32) {
  cf.assert %a, "not a bit" // invalid ill-typed: `i1`
}
// -----
#map = affine_map<(i) -> (i)>
func.func @f(%a: memref<2xi32>) {
  linalg.generic #map outs(%a : memref<2xi32>) { // invalid ill-typed: not a dictionary
}
// -----
module {
  llvm.func @helper() { // invalid unknown-operation: `llvm.func` => lowered for a CPU
    llvm.return
  }
  func.func @f() {
    call @helper() : () -> ()
    return
  }
}
// -----
module {
  llvm.func @f() { // invalid unknown-operation: `llvm.func` => lowered for a CPU
    llvm.return
  }
}
// -----
module {
  "vendor.table"() <{sym_name = "t"}> : () -> () // invalid unknown-operation: `vendor.table`
  func.func @f() {
    %0 = memref.get_global @t : memref<2xi32>
    return
  }
}
// -----
module {
  func.func @helper() {
    return
  }
  fnc.func @top() { // invalid unknown-operation: `fnc.func` => `func.func`
    return
  }
}
// -----
%outside = arith.constant 1 : i32
func.func @f() -> i32 {
  return %outside : i32 // invalid undefined-name: `%outside`
}
// -----
func.func @send_0() attributes {df.kernel} {
  return
}
func.func @keep_0() attributes {df.kernel} {
  return
}
func.func @top() attributes {dataflow} { // refused uncalled-kernels: `send_0` and `keep_0`
  return
}
// -----
func.func @f() attributes {itypes = ""} {
  %0 = "arith.constant"() {value = 0x100000000000000000 : i200} : () -> i8 // invalid ill-typed: `i200`
  %1 = arith.muli %0, %0 : i8
  return
}
