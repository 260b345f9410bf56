// test run
// call 10 | 1 => 55 | 89
// call 0 | 1 => 0 | 1
// call 10 | 4 => 2 | 3
// call 10 | 0 => fault
func.func @fibonacci(%n: i32, %step: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %0:2 = scf.for %i = %zero to %n step %step iter_args(%a = %zero, %b = %one) -> (i32, i32) : i32 {
    %c = arith.addi %a, %b : i32
    scf.yield %b, %c : i32, i32
  }
  return %0#0, %0#1 : i32, i32
}
// -----
// call 48 | 18 => 6
// call 5 | 0 => 5
func.func @gcd(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0:2 = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %y, %zero : i32
    scf.condition(%more) %x, %y : i32, i32
  } do {
  ^bb0(%x: i32, %y: i32):
    %r = arith.remsi %x, %y : i32
    scf.yield %y, %r : i32, i32
  }
  return %0#0 : i32
}
// -----
// call 2 => 20
// call -5 => 50
// call 3 => 0
func.func @switch(%a: index) -> i32 {
  %0 = scf.index_switch %a -> i32
  case 2 {
    %v = arith.constant 20 : i32
    scf.yield %v : i32
  }
  case -5 {
    %v = scf.execute_region -> i32 {
      %w = arith.constant 50 : i32
      scf.yield %w : i32
    }
    scf.yield %v : i32
  }
  default {
    %v = arith.constant 0 : i32
    scf.yield %v : i32
  }
  return %0 : i32
}
// -----
// call 1 2 3 4 => 240 | 1 3 2 4
func.func @parallel(%a: memref<2x2xi32>) -> (i32, memref<2x2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %ten = arith.constant 10 : i32
  %0 = scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c2) step (%c1, %c1) init (%ten) -> i32 {
    %v = memref.load %a[%i, %j] : memref<2x2xi32>
    scf.reduce(%v : i32) {
    ^bb0(%x: i32, %y: i32):
      %p = arith.muli %x, %y : i32
      scf.reduce.return %p : i32
    }
  }
  %turned = memref.alloca() : memref<2x2xi32>
  scf.forall (%i, %j) in (2, %c2) {
    %v = memref.load %a[%i, %j] : memref<2x2xi32>
    memref.store %v, %turned[%j, %i] : memref<2x2xi32>
  }
  return %0, %turned : i32, memref<2x2xi32>
}
// -----
// call 1 2 3 => 6
// call 1 0 3 => fault
func.func @asserts(%a: memref<3xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 3 iter_args(%total = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<3xi32>
    %positive = arith.cmpi sgt, %x, %zero : i32
    cf.assert %positive, "each \"x\" is positive"
    "cf.assert"(%positive) <{msg = "again"}> : (i1) -> ()
    %next = arith.addi %total, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
