"""Whole-array integer arithmetic whose widening and narrowing casts print as linalg.generic."""

import allo
from allo.ir.types import int8, int16, int32, uint8


def top(a: int8[3, 4], b: int16[3, 4], c: uint8[3, 4], d: int32[3, 4], e: int32[4, 2]) -> (int16[3, 4], int32[3, 4], int32[3, 2]):
    narrow: int16[3, 4] = a * b + c
    quotient = allo.div(d, -7)
    product = allo.matmul(d, e)
    return narrow, quotient, product
