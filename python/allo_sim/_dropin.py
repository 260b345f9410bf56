"""Makes Allo build its modules on this engine."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from ._design import Design, File, Option
from ._errors import DesignWarning, InvalidError, RefusedError, warn
from ._locations import keeping_locations, located_text
from ._module import Module
from ._options import build_options

#: The classes with which `df.build` and `Schedule.build` make modules, and the public one. Their
#: constructors are replaced, so it does not matter where a name was imported from, or when.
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
    overflow: bool = False,
    max_steps: int | None = None,
    allow: str | Iterable[str] = (),
    save: str | os.PathLike[str] | None = None,
) -> Installation:
    """Make `df.build(top, target="simulator")` and `s.build()` give a `Module`.

    The options are as in `build`. The result undoes this at the end of a `with` block,
    or through `uninstall()`.
    """
    options = build_options(engine, workers, seed, sanitize, overflow, max_steps, allow)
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
        classes = {getattr(it, name) for it, name in homes if hasattr(it, name)}
        if not classes:
            raise ImportError("this Allo has no LLVMOMPModule or LLVMModule to stand in for")
        self._undo = contextlib.ExitStack()
        self._undo.enter_context(keeping_locations())
        for allos in classes:
            if "__init__" in vars(allos):
                self._undo.callback(setattr, allos, "__init__", allos.__init__)
            else:
                self._undo.callback(delattr, allos, "__init__")
            allos.__init__ = self._constructor(allos)

    def uninstall(self) -> None:
        self._undo.close()

    def __enter__(self) -> Installation:
        return self

    def __exit__(self, *exception: object) -> None:
        self.uninstall()

    def _constructor(self, allos: Any) -> Callable[..., None]:
        """An `__init__` for the class `allos`, which turns its instance into a `Module` as well."""
        original = inspect.unwrap(allos.__init__)

        @functools.wraps(original)
        def construct(instance: Any, mod: object, top_func_name: str, ext_libs: Any = None) -> None:
            __tracebackhide__ = True
            module = None if ext_libs else self._build(mod, top_func_name)
            if module is None:
                self.left += 1
                libraries = {} if ext_libs is None else {"ext_libs": ext_libs}
                original(instance, mod, top_func_name=top_func_name, **libraries)
            else:
                self.built += 1
                wanted: type = type(instance)
                instance.__class__ = _with_module(wanted, allos)
                vars(instance).update(vars(module))

        return construct

    def _build(self, mod: object, top: str) -> Module | None:
        """None if only Allo can run the design."""
        __tracebackhide__ = True
        design = Design(File("<module>", located_text(mod).encode()), top, None, [])
        try:
            return Module(design, self._options, drop_in=True, save=self.save)
        except (InvalidError, RefusedError) as error:
            found = [it for it in error.report.diagnostics if it["severity"] == "error"]
            if not found or not {it["code"] for it in found} <= _UNSUPPORTED:
                raise
            warn(f"{top} stays on Allo: {found[0]['message']}", DesignWarning)
            return None


@functools.cache
def _with_module(wanted: type, allos: type) -> type:
    """A subclass of `wanted`, in which `Module` overrides Allo's class but not a user's own."""
    bases = (Module, allos) if wanted is allos else (wanted, _with_module(allos, allos))
    return type(wanted.__name__, bases, {"__module__": wanted.__module__})
