"""Constant tables printed as decimal lists, splats and hex blobs, in integer and float types."""

import numpy as np
from allo.ir.types import float16, float32, float64, int8, int16, int32, int64, uint8

SMALL = np.array([[-3, 120, 7], [0, -128, 55]], dtype=np.int8)
TINY = np.array([1.5e-9, -2.25, 3.0e20, 0.1], dtype=np.float32)
SAME = np.full((3, 2), -19, dtype=np.int32)
SAME_F = np.full(4, 0.3, dtype=np.float32)
BYTES = (np.arange(128) * 37 + 11).astype(np.uint8)
SHORTS = (np.arange(120) ** 2 * -5 + 30000).astype(np.int16).reshape(10, 12)
LONGS = (np.arange(104) - 50).astype(np.int64) * 0x123456789ABCD
RAMP = (np.arange(110) / 7 - 5).astype(np.float32)
FINE = np.arange(101) / -13
HALF = (np.arange(102) / 9).astype(np.float16)


def top(at: uint8[8], ints: int64[6, 8], reals: float64[5, 8]):
    small: int8[2, 3] = SMALL
    tiny: float32[4] = TINY
    same: int32[3, 2] = SAME
    same_f: float32[4] = SAME_F
    bytes_: uint8[128] = BYTES
    shorts: int16[10, 12] = SHORTS
    longs: int64[104] = LONGS
    ramp: float32[110] = RAMP
    fine: float64[101] = FINE
    half: float16[102] = HALF
    listed: int32[2, 2] = [[4, -5], [600000, 7]]
    for i in range(8):
        ints[0, i] = small[i % 2, i % 3]
        ints[1, i] = same[i % 3, i % 2]
        ints[2, i] = bytes_[at[i]]
        ints[3, i] = shorts[at[i] % 10, i]
        ints[4, i] = longs[at[i]]
        ints[5, i] = listed[i // 4, i % 2]
        reals[0, i] = tiny[i % 4]
        reals[1, i] = same_f[i % 4]
        reals[2, i] = ramp[at[i]]
        reals[3, i] = fine[at[i]]
        reals[4, i] = half[at[i]]
