"""Decodes and re-encodes bit fields with constant and loop-dependent slices; slices of signed words come out unsigned."""

from allo.ir.types import Int, int32, uint8, uint32


def top(word: int32[10], fields: int32[10, 8], again: uint32[10], swapped: uint32[10]):
    for i in range(10):
        x: int32 = word[i]
        fields[i, 0] = x[0:3]
        fields[i, 1] = x[3:14]
        fields[i, 2] = x[14:31]
        top5: Int(5) = x[27:32]
        fields[i, 3] = top5
        again[i][4:15] = x[3:14]
        again[i][29:32] = x[0:3]
        y: uint32 = 0
        for k in range(4):
            byte: uint8 = x[k * 8 : k * 8 + 8]
            fields[i, 4 + k] = byte
            y[24 - k * 8 : 32 - k * 8] = byte
        swapped[i] = y
