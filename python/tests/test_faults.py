"""Signals and full disks. Each test has a Python process of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from designs import TOTAL
from test_dropin import replay

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

START = """
import resource, signal, numpy as np, allo_sim
from designs import *
signal.signal(signal.SIGINT, signal.default_int_handler)
"""
CAMPAIGN = """
design = "total.mlir"
suite = [{name = "tests", calls = [{}]}]
program = [{name = "waiting", command = ["./tool", "{out}"]}]
"""
TOOL = """#!/bin/sh
case $1 in --version) exec echo Verilator 5.0 ;; --getenv) exit ;; esac
sleep 600 &
echo $$ $! >{ids}.new && mv {ids}.new {ids}
wait
"""


def start(folder, code, **variables):
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    variables = {**os.environ, "PYTHONPATH": path, **variables}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-c", START + code], cwd=folder, env=variables, **pipes
    )


def eventually(is_so):
    assert any(is_so() or time.sleep(0.01) for _ in range(10_000))


def has_ended(process):
    try:
        return "(zombie)" in Path("/proc", process, "status").read_text()
    except OSError:
        return True


@pytest.mark.parametrize(
    "code",
    [
        "allo_sim.build(STUCK).cosim(*samples(), wave='got.vcd')",
        "allo_sim.mutate('../campaign.toml', stages='tests')",
    ],
)
def test_an_interrupt_ends_the_tools_and_leaves_no_file(tmp_path, code):
    ids, tool, here = tmp_path / "ids", tmp_path / "tool", tmp_path / "here"
    here.mkdir()
    (tmp_path / "total.mlir").write_text(TOTAL)
    (tmp_path / "campaign.toml").write_text(CAMPAIGN)
    tool.write_text(TOOL.format(ids=ids))
    tool.chmod(0o755)
    aside = {"ALLO_SIM_CACHE": str(tmp_path), "TMPDIR": str(tmp_path)}
    with start(here, code, ALLO_SIM_VERILATOR=str(tool), **aside) as python:
        try:
            eventually(lambda: ids.exists() or python.poll() is not None)
        finally:
            python.send_signal(signal.SIGINT)
        said = python.communicate()[1]
    assert python.returncode == -signal.SIGINT, said
    assert said.endswith("KeyboardInterrupt\n")
    eventually(lambda: all(map(has_ended, ids.read_text().split())))
    assert not os.listdir(here)


def test_a_full_disk_raises_and_leaves_every_file_as_it_was(tmp_path):
    code = """
saved, stuck = allo_sim.build(TOTAL, save="kept"), allo_sim.build(STUCK, depths={"bypass": 12})
saved(np.ones(1, np.int32))
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
for attempt in [
    lambda: saved(np.ones(2, np.int32)),
    lambda: stuck.run(*samples(), output="old.npz"),
    lambda: stuck.run(*samples(), report="new.html"),
    lambda: stuck.timed(*samples(), wave="new.vcd"),
]:
    try:
        attempt()
    except (OSError, allo_sim.Error) as error:
        print(type(error).__name__, "too large" in str(error))
print(len(stuck.mutate(*samples(), stages="calls", sample=2).mutants), "mutants need no file")
"""
    (tmp_path / "old.npz").write_text("old")
    printed, said = start(tmp_path, code).communicate()
    wanted = ["OSError True", *["Error True"] * 3, "2 mutants need no file"]
    assert printed.splitlines() == wanted, said
    assert sorted(os.listdir(tmp_path)) == ["kept", "old.npz"]
    assert (tmp_path / "old.npz").read_text() == "old"
    [kept] = (tmp_path / "kept").iterdir()
    assert sorted(os.listdir(kept)) == ["design.mlir", "in0.npz", "out0.npz", "replay"]
    assert "as expected: ret0" in replay(kept).stdout
