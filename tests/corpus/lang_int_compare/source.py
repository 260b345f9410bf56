"""The six integer comparisons, boolean operators, select, min, max and abs on narrow and mixed types."""

import allo
from allo.ir.types import bool, int4, int8, int16, uint8


def top(a: int8[16], b: int8[16], c: uint8[16], flags: bool[9, 16], out: int16[4, 16]):
    yes: bool = True
    no: bool = False
    for i in range(16):
        flags[0, i] = 1 if a[i] == b[i] else 0
        flags[1, i] = 1 if a[i] != b[i] else 0
        flags[2, i] = 1 if a[i] < b[i] else 0
        flags[3, i] = 1 if a[i] <= b[i] else 0
        flags[4, i] = 1 if a[i] > b[i] else 0
        flags[5, i] = 1 if a[i] >= b[i] else 0
        flags[6, i] = 1 if a[i] < c[i] else 0
        flags[7, i] = 1 if (a[i] > 0 and b[i] > 0 and yes) or c[i] > 200 or no else 0
        flags[8, i] = 1 if not a[i] < 0 else 0
        nib: int4 = a[i] | 1
        mag: int4 = allo.abs(nib)
        out[0, i] = min(a[i], b[i])
        out[1, i] = max(a[i], c[i])
        out[2, i] = a[i] if c[i] > 127 else c[i]
        out[3, i] = mag
