"""A 3x3 filter whose line buffers are FIFOs between nine tap units."""

import allo
import allo.dataflow as df
from allo.ir.types import Stream, int8, int32, uint8

H, W = 8, 10


@df.region()
def top(Img: uint8[H, W], Coef: int8[3, 3], Out: int32[H - 2, W - 2]):
    step: Stream[uint8, 2][3, 3]
    line: Stream[uint8, W][3]
    term: Stream[int32, 2][3, 3]

    @df.kernel(mapping=[1], args=[Img])
    def scan(img: uint8[H, W]):
        for y, x in allo.grid(H, W):
            line[2].put(img[y, x])

    @df.kernel(mapping=[3, 3], args=[Coef])
    def tap(coef: int8[3, 3]):
        r, c = df.get_pid()
        for y, x in allo.grid(H, W):
            v: uint8 = 0
            with allo.meta_if(c == 2):
                v = line[r].get()
            with allo.meta_else():
                v = step[r, c].get()
            if y >= r and y < H - 2 + r and x >= c and x < W - 2 + c:
                product: int32 = v * coef[r, c]
                term[r, c].put(product)
            with allo.meta_if(c > 0):
                step[r, c - 1].put(v)
            with allo.meta_elif(r > 0):
                line[r - 1].put(v)

    @df.kernel(mapping=[1], args=[Out])
    def add(out: int32[H - 2, W - 2]):
        for y, x in allo.grid(H - 2, W - 2):
            acc: int32 = 0
            with allo.meta_for(9) as k:
                part: int32 = term[k // 3, k % 3].get()
                acc += part
            out[y, x] = acc
