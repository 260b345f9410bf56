"""Keeps the Python file, line and text of each operation, which Allo makes and then loses.

Allo forgets the file inside every nested or called function, takes a region's file from its
decorator, counts a called region's lines from 1, and drops the location of each kernel that it
rebuilds. The patches here mend that, and change nothing but locations.
"""

from __future__ import annotations

import ast
import contextlib
import importlib
import inspect
import linecache
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

#: The attribute in which a node of Python's syntax tree has its file, line and column. The node's
#: own fields stay as they are, since Allo compiles nodes to evaluate them.
_PLACE = "allo_sim_place"
#: The place of the node that Allo is building.
_building: ContextVar[tuple[str, int, int] | None] = ContextVar("building", default=None)
#: A file, line and column as MLIR prints them. In a string, it writes `\\` or `\` and two digits.
_LOCATION = re.compile(r'loc\("(?P<file>[^"\n]*)":(?P<line>\d+):(?P<column>\d+)\)')
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
#: Allo expands tabs to this many columns before it parses a function.
_TAB = 4


class _Patches:
    """Allo is patched from the first `acquire` to the last `release`, on whatever threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._originals: list[tuple[object, str, object]] = []

    def acquire(self) -> None:
        with self._lock:
            if not self._users:
                for owner, name, wrap in _targets():
                    self._originals.append((owner, name, vars(owner)[name]))
                    setattr(owner, name, wrap(vars(owner)[name]))
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            while not self._users and self._originals:
                setattr(*self._originals.pop())


_patches = _Patches()


@contextlib.contextmanager
def keeping_locations() -> Iterator[None]:
    """What Allo builds meanwhile has all its locations."""
    _patches.acquire()
    try:
        yield
    finally:
        _patches.release()


def located_text(module: Any) -> str:
    """An MLIR module with its locations, then a comment with the text of each line they name."""
    if not hasattr(getattr(module, "operation", None), "get_asm"):
        return str(module)
    lines: dict[tuple[str, int], str] = {}

    def note(location: re.Match[str]) -> str:
        file, line = _unescaped(location["file"]), int(location["line"])
        # Unpatched, Allo gives a region's lines the file of its decorator.
        if Path(file).parts[-2:] == ("allo", "dataflow.py"):
            return "loc(unknown)"
        # The cache has each file or notebook cell that Allo parsed. No other file is opened.
        if file in linecache.cache:
            lines[location["file"], line] = linecache.getline(file, line).rstrip()
        return location[0]

    text = _LOCATION.sub(note, module.operation.get_asm(enable_debug_info=True))
    found = sorted(item for item in lines.items() if item[1])
    return text + "".join(f'// source "{file}":{line} {code}\n' for (file, line), code in found)


def relative_to(folder: Path, ir: bytes) -> bytes:
    """`ir` with a relative path for each file in `folder`, so that both can move together."""
    prefix = b"".join(map(_escaped, os.fsencode(os.path.join(os.path.abspath(folder), ""))))
    return re.sub(rb'(loc\("|\n// source ")' + re.escape(prefix), rb"\1", ir)


def _escaped(byte: int) -> bytes:
    if byte == ord("\\"):
        return b"\\\\"
    return bytes([byte]) if 32 <= byte < 127 and byte != ord('"') else b"\\%02X" % byte


def _unescaped(text: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])

    return _ESCAPE.sub(byte, text.encode()).decode(errors="surrogateescape")


def _targets() -> list[tuple[Any, str, Callable[[Any], Any]]]:
    """Each name to patch, with its owner and its wrapper. Another layout of Allo is left alone."""
    try:
        homes = ["allo.customize", "allo.ir.infer", "allo.ir.builder"]
        customize, infer, builder = map(importlib.import_module, homes)
        targets: list[tuple[Any, str, Callable[[Any], Any]]] = [
            *[(home, "parse_ast", _parse_with_places) for home in (customize, infer, builder)],
            (builder.ASTBuilder, "__call__", _build_at_place),
            (builder, "Location", _Locations),
            (builder.func_d.FuncOp, "__init__", _inherit_location),
        ]
    except (ImportError, AttributeError):
        return []
    return targets if all(name in vars(owner) for owner, name, _ in targets) else []


def _parse_with_places(parse_ast: Callable[..., ast.AST]) -> Callable[..., ast.AST]:
    """Gives each node its place. Allo parses a dedented copy, so its columns need mending."""

    def parse(source: Any, *args: Any, **kwargs: Any) -> ast.AST:
        if isinstance(source, str):
            source = _called_region(source) or source
        tree = parse_ast(source, *args, **kwargs)
        if isinstance(source, str):
            return tree
        file = inspect.getfile(inspect.unwrap(source))
        lines, first = inspect.getsourcelines(source)
        margin = len(_indentation(lines[0]).expandtabs(_TAB))
        node: Any
        for node in ast.walk(tree):
            if hasattr(node, "col_offset"):
                indentation = _indentation(lines[node.lineno - first])
                shift = margin + len(indentation) - len(indentation.expandtabs(_TAB))
                setattr(node, _PLACE, (file, node.lineno, max(0, node.col_offset + shift)))
        return tree

    return parse


def _called_region(text: str) -> object:
    """The region whose source is `text`. Allo's builder holds it, and passes on only the text."""
    for value in list(sys._getframe(2).f_locals.values()):
        is_region = inspect.isfunction(value) and hasattr(value, "mappings")
        if is_region and inspect.getsource(value) == text:
            return value
    return None


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _build_at_place(build_node: Callable[..., Any]) -> Callable[..., Any]:
    """Tracks the node that is being built. One that Allo made up is where its parent is."""

    def build(self: object, ctx: object, node: object, *args: Any, **kwargs: Any) -> Any:
        token = _building.set(getattr(node, _PLACE, _building.get()))
        try:
            return build_node(self, ctx, node, *args, **kwargs)
        finally:
            _building.reset(token)

    return build


class _Locations:
    """Stands for MLIR's `Location` in Allo's builder, and gives the place of the node in hand."""

    def __init__(self, original: Any) -> None:
        self._original = original

    def file(self, *given: Any) -> Any:
        return self._original.file(*(_building.get() or given))

    def unknown(self) -> Any:
        return self.file() if _building.get() else self._original.unknown()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def _inherit_location(construct: Callable[..., None]) -> Callable[..., None]:
    """A function that is inserted before its namesake replaces that, and takes its location."""

    def init(self: object, *args: Any, **kwargs: Any) -> None:
        old: Any = getattr(kwargs.get("ip"), "ref_operation", None)
        attributes = {} if old is None else old.attributes
        if "sym_name" in attributes and attributes["sym_name"].value == kwargs.get("name"):
            kwargs.setdefault("loc", old.location)
        construct(self, *args, **kwargs)

    return init
