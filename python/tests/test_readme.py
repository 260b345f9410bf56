"""The README's first example."""

import re
import sys

import numpy as np
from designs import ROOT


def test_the_first_example_reaches_its_verdict(capsys, monkeypatch):
    readme = (ROOT / "README.md").read_text()
    source = re.search(r"```python\n(.*?)```", readme, re.DOTALL).group(1)
    monkeypatch.chdir(ROOT)
    # Allo has a package of this name, which hides the folder.
    monkeypatch.setitem(sys.modules, "examples", None)
    exec(source, names := {})
    np.testing.assert_array_equal(names["Y"], np.full((9, 5), 4))
    assert re.search(r"(?m)^finished: .* cycles\)$", capsys.readouterr().out)
