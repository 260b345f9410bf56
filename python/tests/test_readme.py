"""The README's first example, with the stand-in for Allo."""

import re

import numpy as np
from designs import ROOT


def test_the_first_example_reaches_its_verdict(capsys, monkeypatch):
    readme = (ROOT / "README.md").read_text()
    source = re.search(r"```python\n(.*?)```", readme, re.DOTALL).group(1)
    monkeypatch.syspath_prepend(ROOT)
    exec(source, names := {})
    np.testing.assert_array_equal(names["Y"], np.full((9, 5), 4))
    assert re.search(r"(?m)^finished: .* cycles\)$", capsys.readouterr().out)
