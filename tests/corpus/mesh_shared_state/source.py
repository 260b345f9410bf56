"""Eight writers update their own cells of a region-wide Stateful table; a reader waits for their tokens, then copies it."""

import allo.dataflow as df
from allo.ir.types import Stateful, Stream, int8, int32

LANES, EACH = 8, 3


@df.region()
def top(In: int32[LANES * EACH], Out: int32[LANES * EACH]):
    table: int32[LANES * EACH] @ Stateful = 7
    token: Stream[int8, 1][LANES + 1]

    @df.kernel(mapping=[1])
    def start():
        first: int8 = 0
        token[0].put(first)

    @df.kernel(mapping=[LANES], args=[In])
    def writer(x: int32[LANES * EACH]):
        p = df.get_pid()
        for k in range(EACH):
            table[k * LANES + p] += x[p * EACH + k]
        token[p + 1].put(token[p].get())

    @df.kernel(mapping=[1], args=[Out])
    def reader(y: int32[LANES * EACH]):
        ready: int8 = token[LANES].get()
        for k in range(LANES * EACH):
            y[k] = table[k] + ready
