"""What cycles and sizing cost beyond a plain run, on the designs that only block."""

from .harness import Bench, Command, duration, heading, memory, row
from .peers import designs

#: The others probe, or deadlock in hardware as `pingpong` does.
BLOCKING = ["chain", "systolic", "layers", "merge", "sparse", "cnn"]


def retiming(bench: Bench) -> None:
    heading("design", "`run`", "`--timed`", "ratio", "memory", "`size --throughput`", "timed runs")
    for name, (design, arrays) in designs(bench, 1):
        if name in BLOCKING:
            files: Command = [design, "-i", arrays]
            race = bench.race(
                [bench.binary, "run", *files], [bench.binary, "run", *files, "--timed"]
            )
            plain, timed = race.first, race.second
            sized = bench.once([bench.binary, "size", *files, "--throughput"])
            row(
                name,
                *[duration(plain), duration(timed), f"{race.ratio:.1f}", memory(timed)],
                *[duration(sized), f"{sized.seconds / timed.seconds:.0f}"],
            )
