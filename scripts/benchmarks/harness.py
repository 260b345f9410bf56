"""Runs and times commands, and prints tables."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
DESIGNS = ["chain", "pingpong", "systolic", "arbiter", "layers"]

Command = Sequence[str | Path]


class Failed(Exception):
    """A command failed, or gave a wrong result."""


@dataclass
class Run:
    seconds: float
    megabytes: float
    printed: str


@dataclass
class Race:
    first: Run
    second: Run
    ratio: float
    """The time of the second over that of the first."""


@dataclass
class Bench:
    binary: Path
    scratch: Path
    runs: int
    kernels: Path
    """A folder of cases, whose `lang_*` are raced against g++."""

    def design(self, name: str, *flags: str) -> Command:
        """The command that runs a benchmark design, and fails on a wrong result."""
        folder = ROOT / "bench" / name
        files: Command = [folder / "design.mlir", "-i", folder / "in.npz", "-e", folder / "out.npz"]
        return [self.binary, "run", *files, *flags]

    def once(self, command: Command) -> Run:
        log = self.scratch / "memory"
        start = time.perf_counter()
        printed = output(["time", "-f", "%M", "-o", log, *command])
        return Run(time.perf_counter() - start, int(log.read_text()) / 1024, printed)

    def measure(self, command: Command) -> Run:
        return typical([self.once(command) for _ in range(self.runs)])

    def race(self, first: Command, second: Command, most_runs: int = sys.maxsize) -> Race:
        """Alternates two commands. The ratio is the median of those within each round."""
        rounds = [(self.once(first), self.once(second)) for _ in range(min(self.runs, most_runs))]
        ratio = statistics.median(b.seconds / a.seconds for a, b in rounds)
        return Race(typical([a for a, _ in rounds]), typical([b for _, b in rounds]), ratio)


def output(command: Command, code: int = 0) -> str:
    quiet = {**os.environ, "SYSTEMC_DISABLE_COPYRIGHT_MESSAGE": "1"}
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=quiet, cwd=ROOT)
    except FileNotFoundError:
        sys.exit(f"{command[0]} is missing. On Debian: apt-get install time g++ libsystemc-dev")
    if done.returncode != code:
        words = " ".join(map(str, command))
        raise Failed(f"{words} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def build(destination: Path) -> Path:
    output(["cargo", "build", "--release", "--locked"])
    return Path(shutil.copy(TARGET / "release" / "allo-sim", destination))


def heading(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def duration(run: Run) -> str:
    return f"{run.seconds:.3f} s"


def memory(run: Run) -> str:
    return f"{run.megabytes:.0f} MB"


def typical(runs: list[Run]) -> Run:
    """The median time, and the peak memory."""
    seconds = statistics.median(run.seconds for run in runs)
    return Run(seconds, max(run.megabytes for run in runs), runs[-1].printed)
