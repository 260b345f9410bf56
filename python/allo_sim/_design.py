"""A design as plain data, and the command lines that work on it."""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import bad_argument

#: A path, the text of a directives file, or its tables as a dictionary.
Directives = str | os.PathLike[str] | Mapping[str, Any]
#: The value of a command-line flag. True gives the flag alone, and None or False leaves it out.
#: A list repeats it.
Option = str | int | float | os.PathLike[str] | Sequence[str] | None


@dataclass(frozen=True)
class File:
    """Read once, so that the design stays the same, and can travel to other machines."""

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
    depths: dict[str, int]

    def command(
        self, name: str, options: Mapping[str, Option], inputs: Sequence[bytes] = ()
    ) -> tuple[list[str], dict[str, bytes]]:
        """The words of a command, and the files that they name."""
        calls = [File(f"<call {k}>", data) for k, data in enumerate(inputs)]
        words = [name, *self.flags(), *flags(options), *(f"--input={it.name}" for it in calls)]
        files = [self.ir, *calls]
        if self.directives:
            words.append(f"--directives={self.directives.name}")
            files.append(self.directives)
        return [*words, "--", self.ir.name], {it.name: it.data for it in files}

    def flags(self) -> list[str]:
        return flags({"top": self.top}) + [f"--depth={it}={n}" for it, n in self.depths.items()]

    def directives_with_depths(self) -> bytes:
        """For a campaign, which has no `--depth`."""
        text = self.directives.data if self.directives else b""
        if not self.depths:
            return text
        if re.search(rb"(?m)^\s*\[?\s*depths\b", text):
            message = "a campaign cannot take depths from both `depths` and `directives`"
            raise bad_argument(message, "move them all into the directives")
        return toml({"depths": self.depths}).encode() + text.removeprefix(codecs.BOM_UTF8)


def flags(options: Mapping[str, Option]) -> list[str]:
    words = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif isinstance(value, list | tuple):
            words += [f"{flag}={it}" for it in value]
        elif value is not None and value is not False:
            words.append(f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}")
    return words


def read_ir(source: object) -> File:
    """From a path, from text, or from anything that prints as IR."""
    if isinstance(source, os.PathLike):
        return File.read(source)
    if isinstance(source, str) and source and "\n" not in source and "func.func" not in source:
        return File.read(source)
    return File("<module>", source if isinstance(source, bytes) else str(source).encode())


def read_directives(source: Directives) -> File:
    if isinstance(source, Mapping):
        source = toml(source)
    elif isinstance(source, os.PathLike) or os.path.isfile(source) or not _is_toml(source):
        return File.read(source)
    return File("<directives>", source.encode())


def toml(document: Mapping[str, Any]) -> str:
    return "".join(f"{pair}\n" for pair in _pairs(document))


def _is_toml(text: str) -> bool:
    return not text or "\n" in text or "=" in text


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{_value(key)} = {_value(it)}" for key, it in table.items() if it is not None]


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    # JSON's strings, numbers and booleans are also TOML's.
    return json.dumps(value.item() if isinstance(value, np.generic) else value, ensure_ascii=False)
