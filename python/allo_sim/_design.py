"""A design and its options as plain data, which can travel to other machines."""

from __future__ import annotations

import importlib
import inspect
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._errors import bad_argument, error_of
from ._locations import keeping_locations, located_text
from ._report import read_report

#: A path, the text of a directives file, or its tables as a dictionary.
Directives = str | os.PathLike[str] | Mapping[str, Any]
#: The value of an option. None or False leaves it out, and a list stands for a repeated flag.
#: `range` also takes the two ends of each argument.
Option = str | int | float | os.PathLike[str] | Sequence[Any] | Mapping[str, Any] | None


@dataclass(frozen=True)
class File:
    """A file is read once, so that the design stays the same."""

    name: str
    data: bytes

    @staticmethod
    def read(path: str | os.PathLike[str]) -> File:
        return File(os.fspath(path), Path(path).read_bytes())


@dataclass(frozen=True)
class Design:
    ir: File
    top: str | None
    directives: File | None
    #: Each entry is `STREAM=N`.
    depths: list[str]


def depth_entries(depths: Mapping[str, int]) -> list[str]:
    return [f"{stream}={depth}" for stream, depth in depths.items()]


def customize(function: Any, **options: Any) -> Any:
    """Allo's schedule for a kernel or a region, with the Python line of every operation.

    The options are those of `allo.customize` or `allo.dataflow.customize`.
    """
    # Allo takes constants from the locals of every frame above it, unless that is named `build` or
    # `customize`. So a caller in this package has one of those names, or has no function or number.
    allo = importlib.import_module("allo")
    is_kernel = inspect.isfunction(function) and not hasattr(function, "mappings")
    if not is_kernel or not callable(getattr(allo, "customize", None)):
        allo = importlib.import_module("allo.dataflow")
    with keeping_locations():
        return allo.customize(function, **options)


def is_function(design: object) -> bool:
    """Whether `design` is a kernel or a region, which Allo has still to compile."""
    return callable(design) and not hasattr(design, "top_func_name")


def read_ir(source: object) -> File:
    """From a path, from text, or from anything that prints as IR."""
    if isinstance(source, os.PathLike):
        return File.read(source)
    if isinstance(source, str) and source and "\n" not in source and "func.func" not in source:
        return File.read(source)
    return File("<module>", source if isinstance(source, bytes) else located_text(source).encode())


def read_directives(source: Directives) -> File:
    if isinstance(source, Mapping):
        source = toml(source)
    elif isinstance(source, os.PathLike) or os.path.isfile(source) or not _is_toml(source):
        return File.read(source)
    return File("<directives>", source.encode())


def as_json(values: Mapping[str, Any]) -> str:
    """Options or tables, in the form in which the native module takes them."""
    return json.dumps(values, default=_plain)


def toml(tables: Mapping[str, Any]) -> str:
    text, refusal = _native.toml(as_json(tables))
    if refusal:
        raise error_of(read_report(refusal))
    assert text is not None
    return text


def _is_toml(text: str) -> bool:
    return not text or "\n" in text or "=" in text


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    repair = "give a string, a path, a number, a boolean or a list"
    raise bad_argument(f"no option takes a value of type {type(value).__name__}", repair)
