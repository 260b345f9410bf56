"""Calls from Python, through the native module of the release build."""

import os
import shutil
import sys

from .harness import ROOT, TARGET, Bench, output


def python(bench: Bench) -> None:
    package = shutil.copytree(ROOT / "python" / "allo_sim", bench.scratch / "python" / "allo_sim")
    shutil.copy(TARGET / "release" / "lib_native.so", package / "_native.abi3.so")
    os.environ["PYTHONPATH"] = str(package.parent)
    print(output([sys.executable, ROOT / "bench" / "calls.py"]), end="")
