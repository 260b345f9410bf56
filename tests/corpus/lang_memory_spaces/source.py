"""Arguments and locals bound to named memories, which print as integer memory spaces."""

import allo
from allo.ir.types import float32, int32
from allo.memory import Memory

Block = Memory(resource="BRAM", storage_type="RAM_2P")
Ultra = Memory(resource="URAM")
Lut = Memory(resource="LUTRAM")


def top(a: int32[10] @ Block, b: float32[2, 5] @ Ultra, out: int32[10] @ Lut):
    stage: int32[10] @ Ultra
    for i in range(10):
        stage[i] = a[i] >> 4
    for i, j in allo.grid(2, 5):
        b[i, j] = b[i, j] * 16.0
        out[i * 5 + j] = stage[9 - i * 5 - j] + int(b[i, j])
