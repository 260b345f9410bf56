"""A three-tap filter and a clip, in fixed point. `python smooth.py` writes design.mlir."""

from pathlib import Path

import allo.dataflow as df
from allo.ir.types import Fixed, Stream, int32

import allo_sim

N = 8
Sample = Fixed(16, 8)


def clip(value: Sample) -> Sample:
    result: Sample = value
    if value > 100:
        result = 100
    return result


@df.region()
def top(samples: Sample[N], order: int32[N], smoothed: Sample[N]):
    raw: Stream[Sample, 2]
    summed: Stream[Sample, 2]

    @df.kernel(mapping=[1], args=[samples, order])
    def load(src: Sample[N], index: int32[N]):
        for i in range(N):
            raw.put(src[index[i]])

    @df.kernel(mapping=[1])
    def fir():
        window: Sample[3] = 0
        for i in range(N):
            window[2] = window[1]
            window[1] = window[0]
            window[0] = raw.get()
            acc: Fixed(12, 4) = 0
            for tap in range(3):
                acc += window[tap]
            summed.put(acc)

    @df.kernel(mapping=[1], args=[smoothed])
    def store(dst: Sample[N]):
        for i in range(N):
            dst[i] = clip(summed.get())


if __name__ == "__main__":
    allo_sim.save(top, Path(__file__).with_name("design.mlir"))
