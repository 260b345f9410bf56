"""Single-bit reads and writes at run-time positions, and bit reversal at three widths."""

from allo.ir.types import UInt, int32, uint8, uint16, uint32


def top(a: uint16[10], b: int32[10], out: uint32[6, 10]):
    for i in range(10):
        ones: uint8 = 0
        woven: uint32 = 0
        x: uint16 = a[i]
        y: int32 = b[i]
        for k in range(16):
            ones += x[k]
            woven[2 * k] = x[k]
            woven[2 * k + 1] = y[31 - k]
        five: UInt(5) = x
        y[i] = x[0]
        out[0, i] = ones
        out[1, i] = woven
        out[2, i] = x.reverse
        out[3, i] = y.reverse
        out[4, i] = five.reverse
        out[5, i] = y
