"""Kernels whose values may not fit. `python widths.py` writes them all to widths.mlir."""

from pathlib import Path

import allo
from allo.ir.types import Fixed, UFixed, float16, float32, int8, int16, int32, uint8, uint16, uint32

Q, UQ, Fine = Fixed(8, 3), UFixed(8, 3), Fixed(16, 8)


def bits(a: uint8[4], c: int32[2], w: uint32[2], f: float32, out: int8[5], words: uint32[7]):
    out[0] = c[0] & 0xFF
    out[1] = w[0][0:8]
    byte: uint8 = w[0][8:16]
    out[2] = byte
    out[3] = max(min(c[1], 127), -128)
    out[4] = (c[0] << 24) >> 24
    word: uint32 = 0
    packed: int32 = 0
    for i in range(4):
        word[i * 8 : i * 8 + 8] = out[i]
        packed = packed << 8
        packed |= a[i]
    crc: uint16 = 0xFFFF
    for _ in range(16):
        if crc & 0x8000 != 0:
            crc = (crc << 1) ^ 0x1021
        else:
            crc = crc << 1
    ones: uint8 = -1
    words[0] = word
    words[1] = packed
    words[2] = crc
    words[3] = f.bitcast()
    words[4] = (w[0] * 31 + w[1]) & 0xFFFFFFFF
    words[5] = ones
    words[6] = 0xDEADBEEF


def narrow(x: int32, out: int8[1]):
    out[0] = x


def unsigned(x: int32, out: uint8[1]):
    out[0] = x


def resign(x: uint8[1], out: int8[1]):
    out[0] = x[0]


def shifted(x: int8, out: int8[1]):
    out[0] = x << 4


def negate(x: int32, out: int32[1]):
    out[0] = -x


def difference(x: uint8[2], out: int32[1]):
    out[0] = x[0] - x[1]


def returned(x: int32) -> int16:
    return x * 2


def coarse(x: Fine[1], out: Q[1]):
    out[0] = x[0]


def scaled(x: UQ[1], out: UQ[1]):
    out[0] = x[0] << 2


def whole(x: float32, out: int8[1]):
    out[0] = x


def quantised(x: float32, out: Q[1]):
    out[0] = x


def half(x: float32, out: float16[1]):
    out[0] = x


def square(x: float16[1], out: float16[1]):
    out[0] = x[0] * x[0]


def product(a: int8[1, 2], b: int8[2, 1]) -> int8[1, 1]:
    return allo.matmul(a, b)


def unused(x: int32, out: uint8[1]):
    table: int32[2]
    table[0] = x
    for i in range(2):
        less: uint8 = table[i] - 1
        out[0] = less if i == 0 else out[0]


def aside(x: int32, following: int32[1], sign: int32[1]):
    low: int8 = x
    following[0] = x + 1
    if low > 0:
        sign[0] = 1


if __name__ == "__main__":
    kernels = [it for it in globals().values() if getattr(it, "__module__", "") == __name__]
    modules = [allo.customize(kernel).module for kernel in kernels]
    functions = [str(op) for module in modules for op in module.body.operations]
    Path(__file__).with_name("widths.mlir").write_text("\n".join(functions) + "\n")
