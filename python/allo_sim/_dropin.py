"""Makes Allo build its modules on this engine."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ._design import Design, File, Option
from ._errors import DesignWarning, InvalidError, RefusedError, warn
from ._module import Module
from ._options import build_options

#: The names through which `df.build` and `Schedule.build` make modules, and the public one.
_NAMES = [
    ("allo.dataflow", "LLVMOMPModule"),
    ("allo.customize", "LLVMModule"),
    ("allo", "LLVMModule"),
]
#: The diagnostics for what Allo can run and this engine cannot. What Allo prints is well formed, so
#: `syntax` or `ill-typed` may be a bug of ours, and must not pass unseen.
_UNSUPPORTED = {
    "limit",
    "no-body",
    "recursive-call",
    "run-time-size",
    "stream-array",
    "stream-at-top",
    "unknown-operation",
    "unknown-type",
    "unsupported",
}


def install(
    *,
    engine: Literal["fast", "threads"] | None = None,
    workers: int | None = None,
    seed: int | None = None,
    sanitize: bool = False,
    max_steps: int | None = None,
    allow: str | Iterable[str] = (),
    save: str | os.PathLike[str] | None = None,
) -> Installation:
    """Make `df.build(top, target="simulator")` and `s.build()` give a `Module`.

    The options are as in `build`. The result undoes this at the end of a `with` block,
    or through `uninstall()`.
    """
    options = build_options(engine, workers, seed, sanitize, max_steps, allow)
    return Installation(None if save is None else Path(save).absolute(), options)


class Installation:
    def __init__(self, save: Path | None, options: Mapping[str, Option]) -> None:
        #: Where the next module is saved.
        self.save = save
        #: How many modules were built here, and how many were left to Allo.
        self.built = self.left = 0
        self._options = options
        try:
            homes = [(importlib.import_module(home), name) for home, name in _NAMES]
        except ImportError as error:
            raise ImportError(f"allo-sim cannot stand in for Allo's simulator: {error}") from error
        self._replaced = [(it, name, getattr(it, name)) for it, name in homes if hasattr(it, name)]
        if not self._replaced:
            raise ImportError("this Allo has no LLVMOMPModule or LLVMModule to stand in for")
        for home, name, found in self._replaced:
            allos = found.args[0] if isinstance(found, _Replacement) else found
            setattr(home, name, _Replacement(self._make, allos))

    def uninstall(self) -> None:
        while self._replaced:
            setattr(*self._replaced.pop())

    def __enter__(self) -> Installation:
        return self

    def __exit__(self, *exception: object) -> None:
        self.uninstall()

    def _make(
        self, allos: Callable[..., Any], mod: object, top_func_name: str, ext_libs: Any = None
    ) -> Any:
        __tracebackhide__ = True
        if not ext_libs:
            design = Design(File("<module>", str(mod).encode()), top_func_name, None, [])
            try:
                module = Module(design, self._options, drop_in=True, save=self.save)
            except (InvalidError, RefusedError) as error:
                found = [it for it in error.report.diagnostics if it["severity"] == "error"]
                if not found or not {it["code"] for it in found} <= _UNSUPPORTED:
                    raise
                warn(f"{top_func_name} stays on Allo: {found[0]['message']}", DesignWarning)
            else:
                self.built += 1
                return module
        self.left += 1
        libraries = {} if ext_libs is None else {"ext_libs": ext_libs}
        return allos(mod, top_func_name=top_func_name, **libraries)


class _Replacement(partial[Any]):
    """Called as one of Allo's classes, which is its first argument."""
