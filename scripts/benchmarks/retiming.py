"""What cycles and sizing cost beyond a plain run, on the designs that only block."""

from .harness import Bench, Command, duration, heading, memory, row
from .peers import designs

#: The others probe, or deadlock in hardware as `pingpong` does.
BLOCKING = ["chain", "systolic", "layers", "merge", "sparse", "cnn"]


def retiming(bench: Bench) -> None:
    compare(bench, 1, ["run"], ["run", "--timed"])
    compare(bench, 0.1, ["run", "--timed"], ["size", "--throughput"])


def compare(bench: Bench, scale: float, first: list[str], second: list[str]) -> None:
    heading("design", *[f"`{' '.join(words)}`" for words in (first, second)], "ratio", "memory")
    for name, (design, arrays) in designs(bench, scale):
        if name in BLOCKING:
            files: Command = [design, "-i", arrays]
            race = bench.race([bench.binary, *first, *files], [bench.binary, *second, *files])
            times = duration(race.first), duration(race.second)
            row(name, *times, f"{race.ratio:.1f}", memory(race.second))
