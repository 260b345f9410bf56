"""The reader of `case.json`, whose keys tests/corpus/README.md describes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Case:
    """One folder of the corpus."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spec: dict[str, Any] = json.loads((folder / "case.json").read_text(encoding="utf-8"))
        self.design: Path = folder / self.spec.get("design", "design.mlir")
        self.flags: list[str] = self.spec.get("flags", [])
        #: The verdicts that are right. A case that has only commands has none.
        self.verdicts: list[str] = np.atleast_1d(self.spec.get("verdict", [])).tolist()
        calls = self.spec.get("calls", 0)
        #: The files of each call's arguments and of its expected outputs.
        self.calls = (
            [(folder / f"in{k}.npz", folder / f"out{k}.npz") for k in range(calls)]
            if isinstance(calls, int)
            else [(folder / f"{name}.in.npz", folder / f"{name}.out.npz") for name in calls]
        )

    def expected(self, call: int) -> dict[str, NDArray[Any]]:
        """The outputs of a call. Only a case whose outputs depend on timing may have no file."""
        path = self.calls[call][1]
        if self.spec.get("timing_dependent") and not path.exists():
            return {}
        return dict(np.load(path))

    def equal(self, got: NDArray[Any], want: NDArray[Any]) -> bool:
        """Whether the shapes agree, and the elements do within the case's tolerances."""
        if got.shape != want.shape:
            return False
        if want.dtype.kind != "f":
            return bool(got.tolist() == want.tolist())
        rtol, atol = self.spec.get("rtol", 0), self.spec.get("atol", 0)
        return np.allclose(got.astype("f8"), want.astype("f8"), rtol, atol, equal_nan=True)
