"""Overflow and coverage, from modules and from pytest."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from designs import ROOT, TOTAL

import allo_sim

LANES = ROOT / "tests" / "designs" / "measured" / "lanes.mlir"

SUITE = f"""
import numpy as np, pytest, allo_sim

@pytest.mark.parametrize("value", [1, 100, 100, 300])
def test_lanes(value):
    lanes = allo_sim.build({str(LANES)!r})
    lanes(np.full((3, 4), value, np.int32), np.array([4, 0], np.int32), np.zeros(12, np.int32))
"""


def call(value, count=4):
    return np.full((3, 4), value, np.int32), np.array([count, 0], np.int32), np.zeros(12, np.int32)


def counts(path):
    records = [line[3:].split(",") for line in path.read_text().splitlines() if line[:3] == "DA:"]
    return {int(line): int(count) for line, count in records}


def test_a_module_that_looks_for_overflow_fails_the_call_that_has_one():
    lanes = allo_sim.build(LANES, overflow=True)
    lanes(*call(127))
    with pytest.raises(allo_sim.FaultError, match="`value` in `lane_0` is given 128") as raised:
        lanes(*call(128))
    first = raised.value.report.json["ranges"][0]
    assert (first["name"], first["least_type"]) == ("value", "int9")
    with pytest.raises(allo_sim.FaultError):
        allo_sim.build(LANES).run(*call(128), overflow=True)
    with pytest.warns(allo_sim.DesignWarning, match="overflow"):
        allo_sim.build(LANES, overflow=True, allow="overflow")(*call(128))


def test_overflow_follows_state_across_shapes_copies_and_resets():
    total, large = allo_sim.build(TOTAL, overflow=True), 2**30
    assert total(np.array([large], np.int32)) == large + 100
    for module in (pickle.loads(pickle.dumps(total)), total):
        with pytest.raises(allo_sim.FaultError, match=f"is given {2 * large + 100}"):
            module(np.array([0, large], np.int32))
    total.reset()
    assert total(np.array([0, large], np.int32)) == large + 100


def test_coverage_adds_up_over_modules_methods_and_failed_calls(tmp_path):
    with allo_sim.Coverage(tmp_path / "out.info") as coverage:
        allo_sim.build(LANES)(*call(1))
        allo_sim.build(LANES).timed(*call(100))
        with pytest.raises(allo_sim.DeadlockError):
            allo_sim.build(LANES)(*call(1, count=5))
        allo_sim.build(TOTAL)
    found = counts(tmp_path / "out.info")
    assert [found[line] for line in (19, 21, 24, 29, 30)] == [36, 12, 0, 13, 12]
    assert str(coverage).startswith("15 of 16 lines")
    assert len(coverage.missing) == 1
    with pytest.raises(allo_sim.InvalidError, match="promises"):
        allo_sim.Coverage(tmp_path / "lanes.py")


@pytest.mark.parametrize("workers", ["0", "2"])
def test_pytest_merges_tests_and_workers(tmp_path, with_stand_in, workers):
    pytest.importorskip("xdist")
    (tmp_path / "test_suite.py").write_text(SUITE)
    words = ["-p", "allo_sim.pytest_plugin", "--allo-sim-coverage=out.info", "-n", workers]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *words],
        cwd=tmp_path,
        env=with_stand_in,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "allo-sim covered 15 of 16 lines and 6 of 8 branches" in done.stdout
    found = counts(tmp_path / "out.info")
    assert (found[19], found[21]) == (48, 24)
