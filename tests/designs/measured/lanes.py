"""Three lanes that clip and merge, with gaps to cover. `python lanes.py` writes lanes.mlir."""

from pathlib import Path

import allo.dataflow as df
from allo.ir.types import Stream, int8, int32

import allo_sim


@df.region()
def top(values: int32[3, 4], control: int32[2], merged: int32[12]):
    lanes: Stream[int32, 8][3]

    @df.kernel(mapping=[3], args=[values])
    def lane(src: int32[3, 4]):
        p = df.get_pid()
        for i in range(4):
            value: int8 = src[p, i]
            if value > 99:
                value = 99
            lanes[p].put(value * 2 if value > 0 else 0)
            while value < -100:
                value += 1

    @df.kernel(mapping=[1], args=[control, merged])
    def merge(how: int32[2], dst: int32[12]):
        for i in range(how[0]):
            first: int32 = lanes[0].get()
            dst[i + how[1]] = first
            dst[i + 4] = lanes[1].get()
            dst[i + 8] = lanes[2].get()


if __name__ == "__main__":
    allo_sim.save(top, Path(__file__).with_name("lanes.mlir"))
