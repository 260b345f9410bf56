"""An int8 dense layer with per-channel requantisation, rounding and saturation."""

import allo
from allo.ir.types import int8, int32, int64, uint8


def top(x: uint8[6, 32], wt: int8[10, 32], bias: int32[10], mult: int32[10], shift: int32) -> int8[6, 10]:
    y: int8[6, 10] = 0
    for n, o in allo.grid(6, 10):
        acc: int32 = bias[o]
        for k in range(32, pipeline=True):
            acc += (x[n, k] - 128) * wt[o, k]
        wide: int64 = acc * mult[o]
        wide = ((wide >> (shift - 1)) + 1) >> 1
        y[n, o] = max(min(wide, 127), -128)
    return y
