"""Line and branch coverage, added up over modules."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._errors import error_of
from ._report import read_report

if TYPE_CHECKING:
    from ._native import RawReport

#: The blocks that are open, the innermost last.
_open: list[Coverage] = []


class Coverage:
    """Count what the modules that are built in a `with` block execute, and write that as LCOV.

    Calls, `run` and `timed` all count, however they end. The file is written as the block ends.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        _raise(_native.Coverage.check_path(self.path))
        self._counts = _native.Coverage()
        #: The sources that were left out because they are no files, as IR in memory is not.
        self.missing: list[str] = []

    def __enter__(self) -> Coverage:
        _open.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        self._write()

    def __str__(self) -> str:
        return self._counts.totals()

    def _stop(self) -> None:
        _open.remove(self)

    def _write(self) -> None:
        # A reader of LCOV fails on a source that it cannot open.
        self.missing = [file for file in self._counts.files() if not os.path.isfile(file)]
        for file in self.missing:
            self._counts.remove(file)
        _raise(self._counts.write(self.path))


def current_counts() -> _native.Coverage | None:
    """Where a module that is built now adds its counts."""
    return _open[-1]._counts if _open else None


def _raise(failure: RawReport | None) -> None:
    if failure:
        raise error_of(read_report(failure))
