"""Bitwise CRC-32 and Adler-32 of a byte string."""

from allo.ir.types import uint8, uint32


def top(data: uint8[48], poly: uint32[1], out: uint32[2]):
    crc: uint32 = -1
    lo: uint32 = 1
    hi: uint32 = 0
    for i in range(48):
        crc ^= data[i]
        for b in range(8):
            crc = (crc >> 1) ^ poly[0] if crc[0] else crc >> 1
        lo = (lo + data[i]) % 65521
        hi = (hi + lo) % 65521
    out[0] = crc ^ -1
    out[1] = (hi << 16) | lo
