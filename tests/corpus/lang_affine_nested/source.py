"""Subscripts that nest floordiv and mod, and a rank-4 array cast."""

from allo.ir.types import int8, int16, int32


def top(flat: int16[3, 18], tiles: int16[4, 2, 4], small: int8[2, 1, 3, 2]) -> int32[2, 1, 3, 2]:
    for i in range(1, 3):
        for j in range(2, 18):
            tiles[i + ((j - 2) // 4) // 2 - 1, ((j - 2) // 4) % 2, j - ((j - 2) // 4) * 4 - 2] += flat[i, j]
    wide: int32[2, 1, 3, 2] = small
    return wide
