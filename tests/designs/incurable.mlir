// Deadlocks at once, since `early` holds one token of two. At any greater depth it counts for centuries.
func.func @sender(%early: !allo.stream<i64, 1>, %late: !allo.stream<i64, 1>) attributes {df.kernel} {
  %one = arith.constant 1 : i64
  allo.stream_put(%early, [], %one) : !allo.stream<i64, 1> contains i64
  allo.stream_put(%early, [], %one) : !allo.stream<i64, 1> contains i64
  allo.stream_put(%late, [], %one) : !allo.stream<i64, 1> contains i64
  return
}
func.func @counter(%early: !allo.stream<i64, 1>, %late: !allo.stream<i64, 1>, %a: memref<1xi64>) attributes {df.kernel} {
  %step = allo.stream_get(%late, []) : !allo.stream<i64, 1> -> i64
  %first = allo.stream_get(%early, []) : !allo.stream<i64, 1> -> i64
  %second = allo.stream_get(%early, []) : !allo.stream<i64, 1> -> i64
  affine.for %i = 0 to 9000000000000000000 {
    %0 = affine.load %a[0] : memref<1xi64>
    %1 = arith.addi %0, %step : i64
    affine.store %1, %a[0] : memref<1xi64>
  }
  return
}
func.func @incurable(%a: memref<1xi64>) attributes {dataflow} {
  %early = allo.stream_construct() {name = "early"} : !allo.stream<i64, 1>
  %late = allo.stream_construct() {name = "late"} : !allo.stream<i64, 1>
  call @sender(%early, %late) : (!allo.stream<i64, 1>, !allo.stream<i64, 1>) -> ()
  call @counter(%early, %late, %a) : (!allo.stream<i64, 1>, !allo.stream<i64, 1>, memref<1xi64>) -> ()
  return
}
