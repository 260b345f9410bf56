"""A chain of substitution rounds where every unit has its own constant table and key."""

import allo.dataflow as df
import numpy as np
from allo.ir.types import ConstExpr, Stream, int32, uint8

ROUNDS, LEN = 10, 20
BOXES = np.array([[(k * (2 * r + 3) + r * r) % 16 for k in range(16)] for r in range(ROUNDS)], dtype=np.int32)


def round_key(r):
    return (r * 73 + 41) % 256


@df.region()
def top(Plain: uint8[LEN], Coded: uint8[LEN]):
    hop: Stream[uint8, 2][ROUNDS + 1]

    @df.kernel(mapping=[1], args=[Plain])
    def head(x: uint8[LEN]):
        for i in range(LEN):
            hop[0].put(x[i])

    @df.kernel(mapping=[ROUNDS])
    def mix():
        r = df.get_pid()
        box: int32[16] = BOXES[r]
        key: ConstExpr[int32] = round_key(r)
        for i in range(LEN):
            v: uint8 = hop[r].get()
            swapped: uint8 = (box[v & 15] << 4) | box[v >> 4]
            mixed: uint8 = ((swapped << 1) | (swapped >> 7)) ^ key
            hop[r + 1].put(mixed)

    @df.kernel(mapping=[1], args=[Coded])
    def tail(y: uint8[LEN]):
        for i in range(LEN):
            y[i] = hop[ROUNDS].get()
