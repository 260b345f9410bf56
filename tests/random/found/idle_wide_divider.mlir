// failed: Timed
// kind: General
// call: -7 1000000007 -5 9; 3 0 18446744073709551616 -1; 0; -7 1000000007 -5 9; 3 0 18446744073709551616 -1; 0; -7 1000000007 -5 9; 3 0 18446744073709551616 -1; 0;
func.func @divide(%a65: memref<4xi65>, %b65: memref<4xi65>, %out65: memref<4xi65>, %a128: memref<4xi128>, %b128: memref<4xi128>, %out128: memref<4xi128>, %a200: memref<4xi200>, %b200: memref<4xi200>, %out200: memref<4xi200>) {
  affine.for %i = 0 to 4 {
    %a = affine.load %a65[%i] : memref<4xi65>
    %b = affine.load %b65[%i] : memref<4xi65>
    %zero = arith.constant 0 : i65
    %safe = arith.cmpi ne, %b, %zero : i65
    scf.if %safe {
      %result = arith.divsi %a, %b : i65
      affine.store %result, %out65[%i] : memref<4xi65>
    }
  }
  affine.for %i = 0 to 4 {
    %a = affine.load %a128[%i] : memref<4xi128>
    %b = affine.load %b128[%i] : memref<4xi128>
    %zero = arith.constant 0 : i128
    %safe = arith.cmpi ne, %b, %zero : i128
    scf.if %safe {
      %result = arith.remui %a, %b : i128
      affine.store %result, %out128[%i] : memref<4xi128>
    }
  }
  affine.for %i = 0 to 4 {
    %a = affine.load %a200[%i] : memref<4xi200>
    %b = affine.load %b200[%i] : memref<4xi200>
    %zero = arith.constant 0 : i200
    %safe = arith.cmpi ne, %b, %zero : i200
    scf.if %safe {
      %result = arith.divui %a, %b : i200
      affine.store %result, %out200[%i] : memref<4xi200>
    }
  }
  return
}
