"""The benchmark designs against their SystemC models."""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import generated
from .harness import DESIGNS, ROOT, Bench, Failed, duration, heading, memory, output, row
from .networks import NETWORKS

TITLES = ["design", "allo-sim", "SystemC", "speed", "allo-sim's memory", "SystemC's"]


def systemc(bench: Bench) -> None:
    heading(*TITLES)
    ratios = {name: against_peer(bench, name, *files) for name, files in designs(bench, 1)}
    ratios["systolic32"] = against_peer(bench, "systolic32", *large_array(bench))
    print_mean(ratios)


def tenfold(bench: Bench) -> None:
    heading(*TITLES)
    print_mean({name: against_peer(bench, name, *files, 1) for name, files in designs(bench, 10)})


def designs(bench: Bench, scale: float) -> Iterator[tuple[str, tuple[Path, Path]]]:
    """Each design's name, its file and its input. The files last until the next is asked for."""
    for name in DESIGNS:
        yield name, kept(bench, name, scale)
    for make, rounds in NETWORKS.items():
        region, design, arrays = make(), bench.scratch / "design.mlir", bench.scratch / "in.npz"
        design.write_text(region.text())
        np.savez(arrays, arg0=np.array([rounds * scale], "i4"), arg1=np.zeros(region.outputs, "i4"))
        yield make.__name__, (design, arrays)


def kept(bench: Bench, name: str, scale: float) -> tuple[Path, Path]:
    """A design in `bench/` and its input. The first argument of each counts its rounds."""
    folder, scaled = ROOT / "bench" / name, bench.scratch / "in.npz"
    arrays = dict(np.load(folder / "in.npz"))
    arrays["arg0"] = (arrays["arg0"] * scale).astype("i4")
    np.savez(scaled, **arrays)
    return folder / "design.mlir", scaled


def large_array(bench: Bench) -> tuple[Path, Path]:
    """With as many tokens as the 8x8 array has, and the matrices of its peer."""
    side, depth = 32, 64
    design, arrays = bench.scratch / "systolic32.mlir", bench.scratch / "in.npz"
    design.write_text(generated.systolic(side, depth))
    at = np.arange(side * depth)
    np.savez(
        arrays,
        arg0=np.array([250], "i4"),
        arg1=((at * 37 + 11) % 251 - 125).astype("i1").reshape(side, depth),
        arg2=((at * 53 + 7) % 241 - 120).astype("i1").reshape(depth, side),
        arg3=np.zeros((side, side), "i4"),
    )
    return design, arrays


def against_peer(
    bench: Bench, name: str, design: Path, arrays: Path, most_runs: int = sys.maxsize
) -> float:
    """Prints a row, and returns how many times as fast we are. The two results must agree."""
    peer, result = bench.scratch / "peers", bench.scratch / "out.npz"
    if not peer.exists():
        output(["g++", "-std=c++17", "-O2", ROOT / "bench" / "peers.cpp", "-lsystemc", "-o", peer])
    race = bench.race(
        [bench.binary, "run", design, "-i", arrays, "--output", result],
        [peer, name, str(np.load(arrays)["arg0"][0])],
        most_runs,
    )
    ours, theirs, got = race.first, race.second, np.load(result)
    if int(theirs.printed) != int(got[got.files[-1]].astype("i8").sum()) % 2**32:
        raise Failed(f"allo-sim and SystemC give different results for {name}")
    row(name, duration(ours), duration(theirs), f"{race.ratio:.1f}x", memory(ours), memory(theirs))
    return race.ratio


def print_mean(ratios: dict[str, float]) -> None:
    mean = statistics.geometric_mean(ratios.values())
    print(f"geometric mean of {', '.join(ratios)}: {mean:.1f}x")
