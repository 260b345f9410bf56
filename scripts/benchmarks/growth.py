"""What ten times the design costs, in each command."""

import shutil
from collections.abc import Callable

from . import kinds
from .harness import Bench, Command, duration, heading, memory, row

#: Each kind of design, with the smaller of its two sizes.
KINDS: list[tuple[Callable[[int], str], int]] = [
    (kinds.straight, 500),
    (kinds.unrolled, 400),
    (kinds.partitioned, 400),
    (kinds.histogram, 200),
    (kinds.scatter, 200),
    (kinds.fir, 100),
    (kinds.matvec, 1440),
    (kinds.loops, 200),
    (kinds.branches, 300),
    (kinds.nest, 45),
    (kinds.puts, 300),
    (kinds.chain, 300),
    (kinds.fan, 200),
    (kinds.table, 100_000),
    (kinds.claim, 100_000),
    (kinds.block, 2000),
]

COMMANDS = [
    "check",
    "run",
    "run --claims",
    "run --timed --profile",
    "emit --target vitis",
    "emit --target verilog",
]


def scale(bench: Bench) -> None:
    heading("kind", "N", "command", "time", "at 10 N", "ratio", "memory", "at 10 N", "ratio")
    small, large = bench.scratch / "small.mlir", bench.scratch / "large.mlir"
    for kind, size in KINDS:
        small.write_text(kind(size))
        large.write_text(kind(10 * size))
        for command in COMMANDS:
            name, *flags = command.split()
            pair: list[Command] = []
            for design in (small, large):
                folder = design.with_suffix("")
                shutil.rmtree(folder, ignore_errors=True)
                more: dict[str, Command] = {"run": ["--random=1"], "emit": ["-o", folder]}
                pair.append([bench.binary, name, design, *flags, *more.get(name, [])])
            race = bench.race(pair[0], pair[1], most_runs=3)
            growth = race.second.megabytes / race.first.megabytes
            times = duration(race.first), duration(race.second), f"{race.ratio:.1f}"
            memories = memory(race.first), memory(race.second), f"{growth:.1f}"
            row(kind.__name__, f"{size:,}", f"`{command}`", *times, *memories)
