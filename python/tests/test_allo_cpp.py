"""`cosim_hls`, against the stand-in for Allo's emitter."""

import numpy as np
import pytest
from allo.backend.hls import KERNEL
from designs import TOTAL

import allo_sim

pytestmark = pytest.mark.filterwarnings("ignore::allo_sim.DesignWarning")

RELAY = KERNEL.with_suffix(".mlir")


def arrays():
    return np.arange(8, dtype=np.int32).reshape(4, 2), np.zeros(4, np.int32)


def test_one_call_emits_the_cpp_and_checks_it(tmp_path):
    rows, sums = arrays()
    kept = tmp_path / "kernel.cpp"
    report = allo_sim.build(RELAY).cosim_hls(rows, sums, target="vhls", wrap_io=False, keep=kept)
    assert report["csim"]["target"] == "allo"
    assert sums.tolist() == (3 * rows[:, 0] + rows[:, 1]).tolist()
    assert kept.read_text().startswith("// vivado_hls, wrap_io=False\n")


def test_the_cpp_for_vitis_is_that_of_allos_project(tmp_path):
    kept = tmp_path / "kernel.cpp"
    allo_sim.build(RELAY).cosim_hls(*arrays(), keep=kept)
    assert kept.read_text().startswith("// the project of relay\n// vitis_hls, wrap_io=True\n")


def test_cpp_that_differs_from_the_design_raises():
    other = RELAY.read_text().replace("arith.constant 3", "arith.constant 4")
    with pytest.raises(allo_sim.MismatchError, match="token 0 of `go`"):
        allo_sim.build(other).cosim_hls(*arrays())


def test_an_emitter_that_aborts_leaves_python_running():
    with pytest.raises(allo_sim.ArgumentError, match=r"Allo emits no C\+\+ for this design"):
        allo_sim.build(TOTAL).cosim_hls(np.ones(2, np.int32))
