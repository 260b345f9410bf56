// test optimise > identities.out.mlir
// Each of the first four results is `%a`, and the fifth is false. The division by zero stays.
func.func @identities(%a: i8) -> (i8, i8, i8, i8, i1, i8) {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %ones = arith.constant -1 : i8
  %product = arith.muli %one, %a : i8
  %masked = arith.andi %a, %ones : i8
  %not = arith.xori %a, %ones : i8
  %twice = arith.xori %not, %ones : i8
  %wide = arith.extsi %a : i8 to i32
  %narrow = arith.trunci %wide : i32 to i8
  %below = arith.cmpi ult, %a, %zero : i8
  %fault = arith.divui %one, %zero : i8
  return %product, %masked, %twice, %narrow, %below, %fault : i8, i8, i8, i8, i1, i8
}
