"""Designs that several tests use."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "tests" / "corpus"
#: Subtracts the largest of twelve samples from each, once `bypass` has depth 12.
STUCK = ROOT / "examples" / "deadlock" / "design.mlir"
HISTOGRAM = ROOT / "examples" / "histogram" / "design.mlir"

#: Adds its argument to a total that it keeps, whatever the length, and returns the total.
TOTAL = """
memref.global "private" @sum : memref<i32> = dense<100> {static}
func.func @total(%a: memref<?xi32>) -> i32 attributes {itypes = "s", otypes = "s"} {
  %sum = memref.get_global @sum : memref<i32>
  %zero = arith.constant 0 : index
  %n = memref.dim %a, %zero : memref<?xi32>
  affine.for %i = 0 to %n {
    %0 = affine.load %a[%i] : memref<?xi32>
    %1 = affine.load %sum[] : memref<i32>
    %2 = arith.addi %0, %1 : i32
    affine.store %2, %sum[] : memref<i32>
  }
  %3 = affine.load %sum[] : memref<i32>
  return %3 : i32
}
"""

#: Counts to its second argument in its first.
COUNT = """
func.func @count(%a: memref<1xi64>, %n: index) {
  %one = arith.constant 1 : i64
  affine.for %i = 0 to %n {
    %0 = affine.load %a[0] : memref<1xi64>
    %1 = arith.addi %0, %one : i64
    affine.store %1, %a[0] : memref<1xi64>
  }
  return
}
"""

#: Sends its argument's first element twice, and returns one token.
LAGGING = """
func.func @lagging(%a: memref<?xi32>) -> i32 attributes {itypes = "s", otypes = "s"} {
  %s = allo.stream_construct() {name = "s"} : !allo.stream<i32, 8>
  %0 = affine.load %a[0] : memref<?xi32>
  allo.stream_put(%s, [], %0) : !allo.stream<i32, 8> contains i32
  allo.stream_put(%s, [], %0) : !allo.stream<i32, 8> contains i32
  %1 = allo.stream_get(%s, []) : !allo.stream<i32, 8> -> i32
  return %1 : i32
}
"""

#: Reports whether the token was already there when the reader looked.
PEEK = """
func.func @writer(%s: !allo.stream<i32, 2>) attributes {df.kernel} {
  %one = arith.constant 1 : i32
  allo.stream_put(%s, [], %one) : !allo.stream<i32, 2> contains i32
  return
}
func.func @reader(%s: !allo.stream<i32, 2>, %seen: memref<1xi32>) attributes {df.kernel} {
  %token, %ok = allo.stream_try_get(%s, []) : !allo.stream<i32, 2> -> i32, i1
  affine.store %token, %seen[0] : memref<1xi32>
  return
}
func.func @peek(%seen: memref<1xi32>) attributes {dataflow} {
  %s = allo.stream_construct() {name = "s"} : !allo.stream<i32, 2>
  call @writer(%s) : (!allo.stream<i32, 2>) -> ()
  call @reader(%s, %seen) : (!allo.stream<i32, 2>, memref<1xi32>) -> ()
  return
}
"""


def copy(ty, sign="_", shape="3"):
    """Copies its first argument to its second, and returns it too."""
    array = f"memref<{shape}x{ty}>"
    return f"""
func.func @copy(%a: {array}, %b: {array}) -> {array}
    attributes {{itypes = "{sign}{sign}", otypes = "{sign}"}} {{
  memref.copy %a, %b : {array} to {array}
  return %a : {array}
}}
"""


def samples():
    return np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8], np.int32), np.zeros(12, np.int32)


def indices():
    """The histogram's claim does not hold for these."""
    return np.array([4, 1, 6, 6, 0, 2, 7, 3], np.int32), np.zeros(8, np.int32)
