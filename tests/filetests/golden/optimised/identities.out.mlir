module {
  func.func @identities(%arg0: i8) -> (i8, i8, i8, i8, i1, i8) attributes {inames = [""], itypes = "s", otypes = "ssssus"} {
    %k0 = arith.constant 1 : i2
    %k1 = arith.constant 0 : i2
    %k2 = arith.constant false
    %0 = arith.divui %k0, %k1 : i2
    %1 = arith.extsi %0 : i2 to i8
    return %arg0, %arg0, %arg0, %arg0, %k2, %1 : i8, i8, i8, i8, i1, i8
  }
}
