"""The processor time of calls from Python, on designs that do next to nothing."""

import time
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import allo_sim

CALLS = 2000
NETWORK = Path(__file__).resolve().parent.parent / "examples" / "deadlock" / "design.mlir"


def copy(length: int, element: str, dtype: str) -> partial[Any]:
    array = f"memref<{length}x{element}>"
    body = f"memref.copy %a, %b : {array} to {array}\nreturn"
    mod = allo_sim.build(f"func.func @copy(%a: {array}, %b: {array}) {{\n{body}\n}}")
    return partial(mod, np.ones(length, dtype), np.zeros(length, dtype))


def microseconds(call: partial[Any]) -> float:
    return min(timeit.repeat(call, timer=time.thread_time, number=CALLS, repeat=9)) / CALLS * 1e6


def main() -> None:
    network = allo_sim.build(NETWORK, depths={"bypass": 12})
    scalar = allo_sim.build("func.func @same(%x: f32) -> f32 { return %x : f32 }")
    a, b = np.arange(12, dtype=np.int32), np.zeros(12, np.int32)
    calls = {
        "a `float32` in and out": partial(scalar, 1.5),
        "copy 12 of `int32`": copy(12, "i32", "i4"),
        "copy 12 of `int5`": copy(12, "i5", "i1"),
        "copy 12 of `Fixed(12, 4)`": copy(12, "!allo.Fixed<12, 4>", "f8"),
        "three units, 25 tokens": partial(network, a, b),
    }
    peer = microseconds(partial(np.sum, a))
    print("| call | time | against `np.sum` of 12 elements |\n|---|---|---|")
    for name, call in calls.items():
        ours = microseconds(call)
        print(f"| {name} | {ours:.1f} µs | {ours / peer:.1f}x |")


if __name__ == "__main__":
    main()
