// test run
// call 0 => 0 | 13 | 13 | 0
// call 40 => 2 | 7 | 3 | 40
// call -1 => 13 | 0 | 0 | 1
// call -4096 => 1 | 0 | 12 | -4096
func.func @counts(%a: i13) -> (i13, i13, i13, i13) {
  %0 = math.ctpop %a : i13
  %1 = math.ctlz %a : i13
  %2 = math.cttz %a : i13
  %3 = math.absi %a : i13
  return %0, %1, %2, %3 : i13, i13, i13, i13
}
// -----
// The argument is 2^130 + 2^70.
// call 1361129467683753855034090050444484149248 => 2 | 19 | 70
func.func @wide_counts(%a: i150) -> (i150, i150, i150) {
  %0 = math.ctpop %a : i150
  %1 = math.ctlz %a : i150
  %2 = math.cttz %a : i150
  return %0, %1, %2 : i150, i150, i150
}
// -----
// call 3 | 4 => 81
// call -2 | 5 => -32
// call 7 | 0 => 1
// call 2 | -1 => 0
// call -1 | -3 => -1
// call -1 | -4 => 1
// call 0 | -1 => fault
func.func @integer_power(%a: i16, %b: i16) -> i16 {
  %0 = math.ipowi %a, %b : i16
  return %0 : i16
}
// -----
// call 4 | -0.0 | -2 => -4.0 | 0.5 | 0.0625 | 4.0
// call 0.25 | 3 | 3 => 0.25 | 2.0 | 0.015625 | 1.0
func.func @floats(%a: f32, %b: f32, %n: i32) -> (f32, f32, f32, f32) {
  %0 = math.copysign %a, %b : f32
  %1 = math.rsqrt %a : f32
  %2 = math.fpowi %a, %n : f32, i32
  %3 = math.fma %a, %b, %a : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}
// -----
// call -2.5 => -3.0 | -2.0 | -2.0 | -3.0 | -2.0
func.func @rounding(%a: f64) -> (f64, f64, f64, f64, f64) {
  %0 = math.floor %a : f64
  %1 = math.ceil %a : f64
  %2 = math.trunc %a : f64
  %3 = math.round %a : f64
  %4 = math.roundeven %a : f64
  return %0, %1, %2, %3, %4 : f64, f64, f64, f64, f64
}
// -----
// call 1 => 0 | 0 | 1 | 1
// call 0.00001 => 0 | 0 | 1 | 0
// call -inf => 0 | 1 | 0 | 0
// call NaN => 1 | 0 | 0 | 0
func.func @classes(%a: f16) -> (i1, i1, i1, i1) {
  %0 = math.isnan %a : f16
  %1 = math.isinf %a : f16
  %2 = math.isfinite %a : f16
  %3 = math.isnormal %a : f16
  return %0, %1, %2, %3 : i1, i1, i1, i1
}
// -----
// call 0.5 => ~0.4794255386 | ~0.8775825619 | 0.5
// call 0 => 0.0 | 1.0 | 0.0
// call -1 => ~-0.8414709848 | ~0.5403023059 | ~-0.8414709848
func.func @between_sine_and_cosine(%a: f64) -> (f64, f64, f64) {
  %sin, %cos = math.sincos %a : f64
  %0 = math.clampf %a to [%sin, %cos] : f64
  return %sin, %cos, %0 : f64, f64, f64
}
