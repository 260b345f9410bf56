// > Finished
// test report
// Only an array changes from lap to lap, and it decides the exit.
func.func @top() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c300000 = arith.constant 300000 : i32
  %table = memref.alloc() {name = "table"} : memref<4xi32>
  affine.store %c0, %table[2] : memref<4xi32>
  %last = scf.while (%x = %c0) : (i32) -> i32 {
    %n = affine.load %table[2] {from = "table"} : memref<4xi32>
    %go = arith.cmpi slt, %n, %c300000 : i32
    scf.condition(%go) %x : i32
  } do {
  ^bb0(%x: i32):
    %n = affine.load %table[2] {from = "table"} : memref<4xi32>
    %more = arith.addi %n, %c1 : i32
    affine.store %more, %table[2] {to = "table"} : memref<4xi32>
    %next = arith.muli %x, %c1 : i32
    scf.yield %next : i32
  }
  return
}
