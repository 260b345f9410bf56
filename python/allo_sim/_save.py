"""Keeps a design and its calls as files for the command line."""

from __future__ import annotations

import itertools
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._design import Design, Option, flags
from ._ports import Ports, suffix

if TYPE_CHECKING:
    from ._native import Output

#: Later calls of one module are not kept, so that a long test cannot fill the disk.
MOST_CALLS = 1000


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
            file = ports.input_file(args, packed)
            self._keep("input", f"in{self._calls - 1}{suffix(file)}", file)

    def returned(self, ports: Ports, outputs: list[Output]) -> None:
        self._continues = True
        # The k-th `--expect` belongs to call k, so after a call that has none, no later one can.
        is_next = self._total <= MOST_CALLS and self._expected == self._calls - 1
        if is_next and any(raw for _, raw, _ in outputs):
            file = ports.file(outputs)
            self._keep("expect", f"out{self._expected}{suffix(file)}", file)
            self._expected += 1

    def _start(self) -> None:
        design = self._design
        self._folder = _new_folder(self._root, file_name(design.top or "design"))
        self._calls = self._expected = 0
        _write_whole(self._folder / "design.mlir", design.ir.data)
        self._words = ["design.mlir", *design.flags(), *flags(self._options)]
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


def _write_whole(path: Path, data: bytes, executable: bool = False) -> None:
    """A full disk or Ctrl-C leaves `path` as it was."""
    draft = path.with_name(f".{path.name}")
    try:
        draft.write_bytes(data)
        if executable:
            draft.chmod(draft.stat().st_mode | 0o100)
        draft.replace(path)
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
