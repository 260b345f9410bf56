"""Every case of the corpus, through the calls that a user makes."""

import json

import numpy as np
import pytest
from corpus import Case
from designs import CORPUS

import allo_sim


def cases():
    found = [Case(folder) for folder in sorted(CORPUS.iterdir()) if folder.is_dir()]
    assert found
    return [pytest.param(case, id=case.folder.name) for case in found if case.verdicts]


def arguments(path):
    given = np.load(path)
    arrays = [given[f"arg{k}"] for k in range(len(given))]
    return [it if it.ndim else it.item() for it in arrays]


def outputs(args, result):
    results = result if isinstance(result, list) else [result]
    named = {f"arg{k}": it for k, it in enumerate(args)}
    return named | {f"ret{k}": it for k, it in enumerate(results)}


def compare(case, given, results):
    for call, (args, result) in enumerate(zip(given, results, strict=True)):
        for key, wanted in case.expected(call).items():
            assert case.equal(np.asarray(outputs(args, result)[key]), wanted), key


@pytest.mark.filterwarnings("ignore::allo_sim.DesignWarning", "ignore:.*bfloat16.*float32")
@pytest.mark.parametrize("case", cases())
def test_a_case_has_its_verdict_and_its_outputs(case):
    given = [arguments(path) for path, _ in case.calls]
    try:
        mod = allo_sim.build(case.design, top=case.spec["top"], sanitize="--sanitize" in case.flags)
        timed = "--timed" in case.flags
        results = mod.timed(calls=given).results if timed else [mod(*args) for args in given]
    except allo_sim.DesignError as error:
        assert type(error).__name__ == f"{error.report.verdict.title()}Error"
        assert error.report.verdict in case.verdicts, error
        said = json.dumps([error.report.diagnostics, error.report.claims])
        assert [name for name in case.spec.get("names", []) if name not in said] == []
        return
    if "finished" in case.verdicts:
        compare(case, given, results)
    else:
        assert "mismatch" in case.verdicts
        with pytest.raises(AssertionError):
            compare(case, given, results)
