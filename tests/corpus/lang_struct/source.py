"""Builds structs of mixed field types and reads their fields back."""

from allo.ir.types import Struct, float32, int8, int16, int32

Sample = Struct({"tag": int8, "count": int32, "level": float32})
Span = Struct({"lo": int16, "hi": int16})


def top(tag: int8[6], count: int32[6], level: float32[6], ends: int16[6], out: float32[6], width: int32[6]):
    for i in range(6):
        s: Sample = {"tag": tag[i], "count": count[i], "level": level[i]}
        out[i] = s["level"] * s["tag"] + s["count"]
    for i in range(6):
        r: Span = {"lo": ends[i], "hi": ends[5 - i]}
        width[i] = r["hi"] - r["lo"]
