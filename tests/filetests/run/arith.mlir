// test run
// call 7 | 2 => 4 | 4 | 3 | 1
// call -7 | 2 => -3 | 125 | -4 | -1
// call 7 | -2 => -3 | 1 | -4 | 1
// call -7 | -2 => 4 | 1 | 3 | -1
// call -128 | 4 => -32 | 32 | -32 | 0
// call 1 | 0 => fault
func.func @divisions(%a: i8, %b: i8) -> (i8, i8, i8, i8) {
  %0 = arith.ceildivsi %a, %b : i8
  %1 = arith.ceildivui %a, %b : i8
  %2 = arith.floordivsi %a, %b : i8
  %3 = arith.remsi %a, %b : i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}
// -----
// call => fault
func.func @constant_division_by_zero() -> i32 {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %0 = arith.divsi %one, %zero : i32
  return %0 : i32
}
// -----
// 200 * 100 is 0x4E20, and -56 * 100 is 0xEA20.
// call 200 | 100 => 44 | 1 | 32 | 234 | 78
// call 3 | 4 => 7 | 0 | 12 | 0 | 0
func.func @extended(%a: i8, %b: i8) -> (i8, i1, i8, i8, i8) attributes {otypes = "uuuuu"} {
  %sum, %carry = arith.addui_extended %a, %b : i8, i1
  %signed:2 = arith.mulsi_extended %a, %b : i8
  %unsigned:2 = arith.mului_extended %a, %b : i8
  return %sum, %carry, %signed#0, %signed#1, %unsigned#1 : i8, i1, i8, i8, i8
}
// -----
// call 1 | 2 => 1.0 | 2.0 | 1.0 | 1 | 1
// call NaN | 2 => 2.0 | 2.0 | NaN | 0 | 1
// call -3 | NaN => -3.0 | -3.0 | NaN | 0 | 1
// call 5 | 2 => 2.0 | 5.0 | 2.0 | 0 | 0
func.func @extremes(%a: f32, %b: f32) -> (f32, f32, f32, i1, i1) {
  %0 = arith.minnumf %a, %b : f32
  %1 = arith.maxnumf %a, %b fastmath<none> : f32
  %2 = arith.minimumf %a, %b : f32
  %3 = arith.cmpf olt, %a, %b : f32
  %4 = arith.cmpf ult, %a, %b : f32
  return %0, %1, %2, %3, %4 : f32, f32, f32, i1, i1
}
// -----
// call -2 => -2 | 254 | -2 | -1
func.func @indices(%a: i8) -> (index, index, i100, i8) {
  %0 = arith.index_cast %a : i8 to index
  %1 = arith.index_castui %a : i8 to index
  %2 = arith.index_cast %0 : index to i100
  %one = arith.constant 1 : i8
  %3 = arith.addi %a, %one overflow<nsw> : i8
  return %0, %1, %2, %3 : index, index, i100, i8
}
// -----
// call => -1 | 9 | -inf | 1.5 | 340282366920938463463374607431768211456 | 1 | -0.0
func.func @literals() -> (i8, i4, f32, f16, i130, i1, f64) attributes {otypes = "su_____"} {
  %0 = arith.constant 0xFF : i8
  %1 = arith.constant {name = "junk"} -7 : i4
  %2 = arith.constant 0xFF800000 : f32
  %3 = arith.constant 1.500000e+00 : f16
  %4 = arith.constant 340282366920938463463374607431768211456 : i130
  %5 = arith.constant true
  %6 = arith.constant -0.0 : f64
  return %0, %1, %2, %3, %4, %5, %6 : i8, i4, f32, f16, i130, i1, f64
}
// -----
// call 1 5 3 | 4 2 3 => 5 5 6
func.func @on_tensors(%a: tensor<3xi32>, %b: tensor<3xi32>) -> tensor<3xi32> {
  %sum = arith.addi %a, %b : tensor<3xi32>
  %more = arith.cmpi sgt, %a, %b : tensor<3xi32>
  %0 = arith.select %more, %a, %sum : tensor<3xi1>, tensor<3xi32>
  return %0 : tensor<3xi32>
}
