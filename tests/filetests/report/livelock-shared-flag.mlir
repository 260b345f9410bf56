// > Livelock
// > livelock at 5: a `while` loop of `waiter` has come back to the same state, in all that decides its exit, so it never ends
// >   at 5: `waiter` repeats itself here
// >   at 19: stuck behind it: `setter` waits in `get` on `done` (holding 0 of 2; 0 put, 0 got) for `waiter`
// test report --allow=race
// The flag would be set only after the token that waits for it.
func.func @waiter(%data: memref<4xi32>, %done: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c0 = arith.constant 0 : i32
  %last = scf.while (%x = %c0) : (i32) -> i32 {
    %flag = affine.load %data[0] {from = "data"} : memref<4xi32>
    %go = arith.cmpi eq, %flag, %c0 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.addi %x, %c0 : i32
    scf.yield %next : i32
  }
  allo.stream_put(%done, [], %c0) : !allo.stream<i32, 2> contains i32
  return
}
func.func @setter(%data: memref<4xi32>, %done: !allo.stream<i32, 2>) attributes {df.kernel} {
  %c1 = arith.constant 1 : i32
  %x = allo.stream_get(%done, []) : !allo.stream<i32, 2> -> i32
  affine.store %c1, %data[0] {to = "data"} : memref<4xi32>
  return
}
func.func @top(%data: memref<4xi32>) attributes {dataflow} {
  %done = allo.stream_construct() {name = "done"} : !allo.stream<i32, 2>
  func.call @waiter(%data, %done) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  func.call @setter(%data, %done) : (memref<4xi32>, !allo.stream<i32, 2>) -> ()
  return
}
