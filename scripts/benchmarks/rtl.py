"""Cosimulation, from text to verdict."""

import os

from .engine import tilecore
from .harness import ROOT, Bench, Command, heading, row


def cosim(bench: Bench) -> None:
    """One run each, since only the first builds."""
    os.environ["ALLO_SIM_CACHE"] = str(bench.scratch / "cache")
    histogram, small = ROOT / "examples" / "histogram", ROOT / "examples" / "deadlock"
    designs: dict[str, Command] = {
        "the histogram, with Verilator's runtime": [
            histogram / "design.mlir",
            f"--directives={histogram}/repair.toml",
        ],
        "three units": [small / "design.mlir", "-i", small / "in.json", "--depth=bypass=12"],
        "tilecore": tilecore(),
    }
    heading("design", "first run", "rerun, which builds nothing")
    for name, arguments in designs.items():
        first, again = (bench.once([bench.binary, "cosim", *arguments]).seconds for _ in range(2))
        row(name, f"{first:.1f} s", f"{again:.2f} s")
