"""Every case of the corpus, through the calls that a user makes."""

import json

import numpy as np
import pytest
from designs import CORPUS

import allo_sim


def cases():
    for path in sorted(CORPUS.glob("*/case.json")):
        if "verdict" in json.loads(path.read_text()):
            yield pytest.param(path.parent, id=path.parent.name)


def files(folder, calls):
    if isinstance(calls, int):
        return [(folder / f"in{k}.npz", folder / f"out{k}.npz") for k in range(calls)]
    return [(folder / f"{name}.in.npz", folder / f"{name}.out.npz") for name in calls]


def arguments(path):
    given = np.load(path)
    arrays = [given[f"arg{k}"] for k in range(len(given))]
    return [it if it.ndim else it.item() for it in arrays]


def outputs(args, result):
    results = result if isinstance(result, list) else [result]
    named = {f"arg{k}": it for k, it in enumerate(args)}
    return named | {f"ret{k}": it for k, it in enumerate(results)}


def compare(case, calls, given, results):
    for (_, path), args, result in zip(calls, given, results, strict=True):
        for key, wanted in np.load(path).items() if path.exists() else ():
            got = np.asarray(outputs(args, result)[key])
            assert got.shape == wanted.shape
            if wanted.dtype.kind == "f":
                tolerance = case.get("rtol", 0), case.get("atol", 0)
                np.testing.assert_allclose(got.astype("f8"), wanted.astype("f8"), *tolerance)
            else:
                assert got.tolist() == wanted.tolist(), key


@pytest.mark.filterwarnings("ignore::allo_sim.DesignWarning", "ignore:.*bfloat16.*float32")
@pytest.mark.parametrize("folder", list(cases()))
def test_a_case_has_its_verdict_and_its_outputs(folder):
    case = json.loads((folder / "case.json").read_text())
    flags, calls = case.get("flags", []), files(folder, case["calls"])
    verdicts = np.atleast_1d(case["verdict"])
    given = [arguments(path) for path, _ in calls]
    try:
        design = folder / case.get("design", "design.mlir")
        mod = allo_sim.build(design, top=case["top"], sanitize="--sanitize" in flags)
        timed = "--timed" in flags
        results = mod.timed(calls=given).results if timed else [mod(*args) for args in given]
    except allo_sim.DesignError as error:
        assert type(error).__name__ == f"{error.report.verdict.title()}Error"
        assert error.report.verdict in verdicts, error
        said = json.dumps([error.report.diagnostics, error.report.claims])
        assert [name for name in case.get("names", []) if name not in said] == []
        return
    if "finished" in verdicts:
        compare(case, calls, given, results)
    else:
        assert "mismatch" in verdicts
        with pytest.raises(AssertionError):
            compare(case, calls, given, results)
