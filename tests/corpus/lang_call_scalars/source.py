"""Scalar arguments of several types, nested helpers, a two-result helper and a scalar result."""

from allo.ir.types import bool, float32, float64, index, int8, int32


def split(x: int32, by: int32) -> (int32, int32):
    return x / by, x % by


def top(n: int32, gain: float32, pick: index, flag: bool, bias: int8, fine: float64, table: int32[2, 6]) -> float32:
    def lookup(t: int32[2, 6], k: index) -> int32:
        return t[0, k] - t[1, k]

    def scale(x: int32, g: float32) -> float32:
        return x * g

    for i in range(6):
        table[0, i], table[1, i] = split(table[0, i], n)
    whole, rest = split(n, 4)
    picked: int32 = lookup(table, pick)
    r: float32 = scale(picked, gain)
    if flag:
        r += whole * bias + rest
    return r + fine
