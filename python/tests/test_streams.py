"""Expected and recorded streams, and one unit alone."""

from fractions import Fraction

import numpy as np
import pytest
from designs import ROOT

import allo_sim

pytestmark = pytest.mark.filterwarnings("ignore::allo_sim.DesignWarning")

DESIGNS = ROOT / "tests" / "designs"


def echo_call():
    return np.array([1, 2, 3, 4], np.int32), np.zeros(4, np.int32)


def test_recorded_streams_have_their_own_types():
    smooth = allo_sim.build(DESIGNS / "located" / "design.mlir")
    args = np.arange(8) / 4, np.arange(8, dtype=np.int32)[::-1], np.zeros(8)
    raw = smooth.run(*args, record=True).streams["raw"]
    assert raw.dtype == np.float64
    assert raw.tolist() == [1.75, 1.5, 1.25, 1.0, 0.75, 0.5, 0.25, 0.0]
    assert smooth.run(*args).streams == {}
    smooth.run(*args, expect={"raw": [Fraction(k, 4) for k in range(7, -1, -1)]})

    lanes = allo_sim.build(DESIGNS / "lanes.mlir")
    args = np.array([1, -2, 3], np.int16), np.zeros((2, 3), np.int16)
    streams = lanes.timed(*args, record=True, watch="lane_1").streams
    assert list(streams) == ["lane_1"]
    assert streams["lane_1"].dtype == np.int16
    assert streams["lane_1"].tolist() == [[1, -2, 3]] * 2


def test_a_mismatch_names_the_unit_and_keeps_the_tokens():
    echo = allo_sim.build(DESIGNS / "echo.mlir")
    right, wrong = {"back": [2, 8, 22, 52]}, {"back": np.array([2, 9, 22, 52])}
    with pytest.raises(allo_sim.MismatchError, match=r"`tail` .* back\[1\] is 8") as caught:
        echo.run(calls=[echo_call(), echo_call()], expect=[right, wrong], record=True)
    report = caught.value.report
    assert [call["verdict"] for call in report["calls"]] == ["finished", "mismatch"]
    assert report.recorded[1]["ahead"].tolist() == [1, 4, 11, 26]
    with pytest.raises(allo_sim.ArgumentError, match="cannot take these arrays"):
        echo.run(*echo_call(), expect={"back": [[1], [2, 3]]})


def test_a_unit_runs_on_given_tokens_and_on_those_of_a_whole_run():
    echo = allo_sim.build(DESIGNS / "echo.mlir")
    assert echo.unit("tail").run({"ahead": [5, 6, 7, 900]}).result["back"].tolist() == [
        10,
        12,
        14,
        1000,
    ]
    streams = echo.run(*echo_call(), record=True).streams
    assert echo.unit("keep").run(streams).result["arg1"].tolist() == [2, 8, 22, 52]
    report = echo.unit("head").timed({"samples": [1, 2, 3, 4], **streams}, expect=streams)
    assert report["calls"][0]["checked"] == ["ahead", "kept"]
    with pytest.raises(allo_sim.MismatchError):
        echo.unit("head").run({"samples": [1, 2, 3, 5], **streams}, expect=streams)
