"""The energy that is left in a signal after each sample, in stages that `to` joins."""

import allo
from allo.ir.types import int32

N = 256


def difference(samples: int32[N], slope: int32[N]):
    previous: int32 = 0
    for i in range(N):
        sample: int32 = samples[i]
        slope[i] = sample - previous
        previous = sample


def square(slope: int32[N], energy: int32[N]):
    for j in range(N):
        energy[j] = slope[j] * slope[j]


def accumulate(energy: int32[N], running: int32[N]):
    total: int32 = 0
    for k in range(N):
        total += energy[k]
        running[k] = total


def remainder(running: int32[N], left: int32[N]):
    whole: int32 = running[N - 1]
    for m in range(N):
        left[m] = whole - running[m]


def top(samples: int32[N], left: int32[N]):
    slope: int32[N]
    energy: int32[N]
    running: int32[N]
    difference(samples, slope)
    square(slope, energy)
    accumulate(energy, running)
    remainder(running, left)


s = allo.customize(top)
s.to(s.slope, "square", depth=2)
s.to(s.energy, "accumulate", depth=2)

if __name__ == "__main__":
    print(s.module)
