"""A 16-point radix-2 FFT with bit-reversed loading and compile-time twiddle factors."""

import math

import allo
from allo.ir.types import ConstExpr, UInt, float32, int32


def twiddle(k, span, part):
    return (math.cos, math.sin)[part](-math.pi * k / span)


def top(xr: float32[16], xi: float32[16], re: float32[16], im: float32[16]):
    for i in range(16):
        n: UInt(4) = i
        to: int32 = n.reverse
        re[to] = xr[i]
        im[to] = xi[i]
    with allo.meta_for(4) as stage:
        span: ConstExpr[int32] = 2**stage
        with allo.meta_for(span) as k:
            c: ConstExpr[float32] = twiddle(k, span, 0)
            s: ConstExpr[float32] = twiddle(k, span, 1)
            for p in range(k, 16, 2 * span):
                tr: float32 = re[p + span] * c - im[p + span] * s
                ti: float32 = re[p + span] * s + im[p + span] * c
                re[p + span] = re[p] - tr
                im[p + span] = im[p] - ti
                re[p] += tr
                im[p] += ti
