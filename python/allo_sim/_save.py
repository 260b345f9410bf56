"""Keeps a design and its calls as files for the command line."""

from __future__ import annotations

import io
import itertools
import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._design import Design, Option, customize, is_function, read_ir
from ._locations import relative_to
from ._ports import Ports

if TYPE_CHECKING:
    from ._native import Output

#: Later calls of one module are not kept, so that a long test cannot fill the disk.
MOST_CALLS = 1000


def save(design: Any, path: str | os.PathLike[str]) -> None:
    """Write a design's IR for the command line, with the Python line of every operation.

    `design` is a region, a kernel, a schedule, an MLIR module or a `Module`. `path` ends in .mlir,
    so that a slip cannot replace the Python itself.
    """
    if Path(path).suffix.lower() != ".mlir":
        raise ValueError(f"save writes MLIR text: end the name {os.fspath(path)} in .mlir")
    # Allo would take a function among this frame's locals for one of the design's.
    held = [design]
    del design
    built = customize(held[0]) if is_function(held[0]) else held[0]
    ir = read_ir(built.module if hasattr(built, "top_func_name") else built)
    _write_whole(Path(path).resolve(), relative_to(Path(path).parent, ir.data))


class Saver:
    """One folder holds calls that follow one another from fresh state. None is ever reused."""

    def __init__(self, root: Path, design: Design, options: Mapping[str, Option]) -> None:
        self._root, self._design, self._options = root.absolute(), design, options
        self._total = self._calls = self._expected = 0
        #: Whether the next call follows those of the present folder.
        self._continues = False
        self._start()

    def restart(self) -> None:
        """The module's state is fresh again."""
        self._continues &= not self._calls

    def called(self, ports: Ports, args: Sequence[Any], packed: list[bytes]) -> None:
        """The input is written first, so that it is there however the call ends."""
        self._total += 1
        if self._total <= MOST_CALLS:
            if not self._continues:
                self._start()
            self._continues = False
            self._calls += 1
            suffix, file = _array_file(ports, ports.numbered(args, packed))
            self._keep("input", f"in{self._calls - 1}{suffix}", file)

    def returned(self, ports: Ports, outputs: list[Output]) -> None:
        self._continues = True
        # The k-th `--expect` belongs to call k, so after a call that has none, no later one can.
        is_next = self._total <= MOST_CALLS and self._expected == self._calls - 1
        if is_next and any(raw for _, raw, _ in outputs):
            suffix, file = _array_file(ports, outputs)
            self._keep("expect", f"out{self._expected}{suffix}", file)
            self._expected += 1

    def _start(self) -> None:
        design = self._design
        self._folder = _new_folder(self._root, file_name(design.top or "design"))
        self._calls = self._expected = 0
        _write_whole(self._folder / "design.mlir", design.ir.data)
        self._words = ["design.mlir"]
        for name, given in {"top": design.top, "depth": design.depths, **self._options}.items():
            flag = f"--{name.replace('_', '-')}"
            for value in given if isinstance(given, list) else [given]:
                if value is not None and value is not False:
                    self._words.append(flag if value is True else f"{flag}={value}")
        if design.directives:
            self._keep("directives", "directives.toml", design.directives.data)
        self._write_script()
        self._continues = True

    def _keep(self, flag: str, name: str, data: bytes) -> None:
        _write_whole(self._folder / name, data)
        self._words.append(f"--{flag}={name}")
        self._write_script()

    def _write_script(self) -> None:
        script = (
            "#!/bin/sh\n"
            "# Usage: replay [run | cosim | size] [FLAG...]\n"
            'cd "$(dirname "$0")" || exit\n'
            'case $1 in "" | -*) set -- run "$@" ;; esac\n'
            f'exec allo-sim "$@" {shlex.join(self._words)}\n'
        )
        _write_whole(self._folder / "replay", script.encode(), executable=True)


def file_name(text: str) -> str:
    """`text` as one harmless part of a path."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text)[-120:].strip(".-") or "unnamed"


def _array_file(ports: Ports, contents: list[Output]) -> tuple[str, bytes]:
    """The suffix and the contents of a file: .npz, or JSON if numpy would round a value."""
    held = [(ports.all[index], raw, shape) for index, raw, shape in contents]
    if any(port.element.is_rounded(raw) for port, raw, _ in held):
        lists = {port.key: port.for_json(raw, shape) for port, raw, shape in held}
        return ".json", json.dumps(lists, default=decimal).encode()
    arrays: dict[str, Any] = {port.key: port.for_file(raw, shape) for port, raw, shape in held}
    np.savez(buffer := io.BytesIO(), **arrays)
    return ".npz", buffer.getvalue()


def decimal(value: Fraction) -> str:
    """Every digit of a fixed-point number."""
    places = value.denominator.bit_length() - 1
    whole, part = divmod(abs(value.numerator) * 5**places, 10**places)
    return f"{'-' if value < 0 else ''}{whole}" + (f".{part:0{places}}" if places else "")


def _write_whole(path: Path, data: bytes, executable: bool = False) -> None:
    """A full disk or Ctrl-C leaves `path` as it was."""
    draft = path.with_name(f".{path.name}")
    try:
        draft.write_bytes(data)
        if executable:
            draft.chmod(draft.stat().st_mode | 0o100)
        draft.replace(path)
    except OSError as error:
        # The caller has never heard of the draft.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _new_folder(root: Path, name: str) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    for count in itertools.count(1):
        folder = root / (name if count == 1 else f"{name}-{count}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
