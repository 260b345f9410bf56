// `head` adds each sample to the last echo, and `tail` echoes that doubled, up to a cap. `keep` stores the echoes.
// The samples 1 2 3 4 give 1 4 11 26 on `ahead`, and 2 8 22 52 on `back` and on `kept`.
func.func @head(%samples: memref<4xi32>, %ahead: !allo.stream<i32, 2>, %back: !allo.stream<i32, 2>, %kept: !allo.stream<i32, 2>) attributes {df.kernel} {
  %zero = arith.constant 0 : i32
  %last = memref.alloc() {name = "last"} : memref<i32>
  affine.store %zero, %last[] : memref<i32>
  affine.for %i = 0 to 4 {
    %sample = affine.load %samples[%i] {from = "samples"} : memref<4xi32>
    %before = affine.load %last[] : memref<i32>
    %sum = arith.addi %sample, %before : i32
    allo.stream_put(%ahead, [], %sum) : !allo.stream<i32, 2> contains i32
    %echo = allo.stream_get(%back, []) : !allo.stream<i32, 2> -> i32
    affine.store %echo, %last[] : memref<i32>
    allo.stream_put(%kept, [], %echo) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func @tail(%ahead: !allo.stream<i32, 2>, %back: !allo.stream<i32, 2>) attributes {df.kernel} {
  %cap = arith.constant 1000 : i32
  affine.for %j = 0 to 4 {
    %sum = allo.stream_get(%ahead, []) : !allo.stream<i32, 2> -> i32
    %twice = arith.addi %sum, %sum : i32
    %echo = arith.minsi %twice, %cap : i32
    allo.stream_put(%back, [], %echo) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func @keep(%echoes: memref<4xi32>, %kept: !allo.stream<i32, 2>) attributes {df.kernel} {
  affine.for %k = 0 to 4 {
    %echo = allo.stream_get(%kept, []) : !allo.stream<i32, 2> -> i32
    affine.store %echo, %echoes[%k] {to = "echoes"} : memref<4xi32>
  }
  return
}
func.func @top(%samples: memref<4xi32>, %echoes: memref<4xi32>) attributes {dataflow, itypes = "ss"} {
  %ahead = allo.stream_construct() {name = "ahead"} : !allo.stream<i32, 2>
  %back = allo.stream_construct() {name = "back"} : !allo.stream<i32, 2>
  %kept = allo.stream_construct() {name = "kept"} : !allo.stream<i32, 2>
  call @head(%samples, %ahead, %back, %kept) : (memref<4xi32>, !allo.stream<i32, 2>, !allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  call @tail(%ahead, %back) : (!allo.stream<i32, 2>, !allo.stream<i32, 2>) -> ()
  call @keep(%echoes, %kept) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
