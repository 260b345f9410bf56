"""The arguments and results of a design: checks, conversion, and writing back in place."""

from __future__ import annotations

import io
import itertools
import json
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._elements import Array, BrainFloat, Element, Fixed, Float, Integer, UnfitError
from ._errors import ConversionWarning, bad_argument, warn

if TYPE_CHECKING:
    from ._native import Output

Shape = tuple[int, ...]
#: How Allo marks an extent that each call chooses.
_DYNAMIC = -(2**63)


class Port:
    """One argument or result."""

    def __init__(self, key: str, spec: dict[str, Any], any_shape: bool) -> None:
        self.key, self.spec, self.any_shape = key, spec, any_shape
        self.label = key if spec["name"] in (None, key) else f"{key} ({spec['name']})"
        self.shape: tuple[Any, ...] = tuple(spec["shape"])
        self.dynamic = None in self.shape
        extents = ", ".join("?" if it is None else str(it) for it in self.shape)
        self.type = f"{spec['type']}[{extents}]" if self.shape else spec["type"]
        self.element = _element(spec)
        #: The exact dtype, if Python's buffers know it.
        self._native = None if spec["kind"] == "bfloat" else self.element.exact

    def allo_type(self) -> tuple[str, Sequence[int]]:
        spec = self.spec
        sign = "" if spec["signed"] else "u"
        name = {
            "int": f"{sign}i{spec['width']}",
            "fixed": f"{sign}fixed({spec['width']}, {spec['frac']})",
            "float": f"f{spec['width']}",
            "bfloat": "bf16",
        }[spec["kind"]]
        return name, [_DYNAMIC if it is None else it for it in self.shape] or ()

    def pack(self, value: Any) -> bytes:
        element = self.element
        if type(value) is np.ndarray:
            if value.dtype is element.exact and value.shape == self.shape:
                return value.tobytes()
            short = element.shortcut
            if short and value.dtype is short.dtype and value.shape == self.shape:
                return short.encode(value.tobytes()) or self._convert(value)
        elif self.shape:
            if not isinstance(value, np.ndarray):
                message = f"{self.label} is {self.type}, but was given {type(value).__name__}"
                raise bad_argument(message, "pass a numpy array, which the call can update")
        elif raw := element.encode_plain(value):
            return raw
        return self._convert(value)

    def shape_of(self, value: Any) -> Shape:
        """The shape that the design sees, for a value that `pack` has taken."""
        return value.shape[: len(self.shape)] if self.dynamic else self.shape

    def write_back(self, target: Array, raw: bytes) -> None:
        flags, short = target.flags, self.element.shortcut
        dtype = short.dtype if short else self._native
        if type(target) is np.ndarray and flags.carray and target.dtype is dtype:
            plain = short.decode(raw) if short else raw
            if target.nbytes == len(plain) > 0:
                target.data.cast("B")[:] = plain
                return
        if self._in_words(target):
            values = self.element.for_file(raw)
        else:
            values = self.element.decode_for(raw, target.dtype)
        if values.size == target.size:
            target[...] = values.reshape(target.shape)
        else:
            target.flat[: values.size] = values

    def result(self, raw: bytes, shape: list[int]) -> Any:
        return self.element.decode(raw).reshape(shape).copy() if shape else self.element.scalar(raw)

    def for_file(self, raw: bytes, shape: Sequence[int]) -> Array:
        values = self.element.for_file(raw)
        return values.reshape((*shape, *values.shape[1:]))

    def _convert(self, value: Any) -> bytes:
        array = np.asarray(value)
        if array.dtype.kind in "SUcmMT":
            message = f"{self.label} is {self.type}, but was given {array.dtype}"
            raise bad_argument(message, "pass real numbers")
        if self._in_words(array):
            array = np.ascontiguousarray(array, "<u8").view(f"V{self.element.size}")[..., 0]
        flat = self._flatten(array)
        try:
            raw, in_range = self.element.encode(flat)
        except UnfitError as reason:
            message = f"{self.label} is {self.type}, but its argument {reason}"
            raise bad_argument(message, f"pass values that {self.spec['type']} can hold") from None
        if isinstance(value, np.ndarray) and self.shape:
            converted = not self.element.takes(array.dtype)
        else:
            converted = isinstance(self.element, Integer) and array.dtype.kind == "f"
        if converted or not in_range:
            fate = "is converted" if in_range else "has values out of range, which wrap"
            message = f"{self.label} is {self.type}, but its {array.dtype} argument {fate}"
            warn(message, ConversionWarning)
        return raw

    def _flatten(self, array: Array) -> Array:
        extents = zip(self.shape, array.shape, strict=False)
        if array.ndim == len(self.shape) and all(ours in (None, its) for ours, its in extents):
            return array.reshape(-1)
        message = f"{self.label} is {self.type}, but its argument has shape {array.shape}"
        if self.any_shape and not self.dynamic and array.size >= math.prod(self.shape):
            warn(f"{message}. As in Allo, its first elements are used", ConversionWarning)
            return array.reshape(-1)[: math.prod(self.shape)]
        raise bad_argument(message, "check the order and the shapes of the arguments")

    def _in_words(self, array: Array) -> bool:
        """Whether it has wide integers as files do, in 64-bit words along a last axis."""
        return (
            self.element.width > 64
            and isinstance(self.element, Integer)
            and array.shape[len(self.shape) :] == (self.element.size // 8,)
            and array.dtype.kind in "iu"
            and array.dtype.itemsize == 8
        )


class Ports:
    """All of them. With `any_shape`, an argument needs only to be large enough, as in Allo."""

    def __init__(self, signature: str, any_shape: bool) -> None:
        spec = json.loads(signature)
        self.top: str = spec["top"]
        self.arguments = [Port(f"arg{k}", it, any_shape) for k, it in enumerate(spec["arguments"])]
        self.results = [Port(f"ret{k}", it, any_shape) for k, it in enumerate(spec["results"])]
        self.all = self.arguments + self.results
        self.dynamic = any(port.dynamic for port in self.arguments)

    def __str__(self) -> str:
        results = ", ".join(port.type for port in self.results)
        arguments = ", ".join(port.type for port in self.arguments)
        return f"{self.top}({arguments})" + (f" -> {results}" if results else "")

    def pack(self, args: Sequence[Any]) -> list[bytes]:
        if len(args) != len(self.arguments):
            wanted = f"{len(self.arguments)} argument{'' if len(self.arguments) == 1 else 's'}"
            message = f"{self.top} takes {wanted}, but was given {len(args)}"
            raise bad_argument(message, f"call it as {self}")
        return list(map(Port.pack, self.arguments, args))

    def shapes(self, args: Sequence[Any]) -> list[Shape]:
        return list(map(Port.shape_of, self.arguments, args))

    def write_back(self, args: Sequence[Any], outputs: list[Output]) -> None:
        count = len(args)
        if not outputs or outputs[0][0] >= count:
            return
        arrays = [it for it in outputs if it[0] < count and isinstance(args[it[0]], np.ndarray)]
        for index, _, _ in arrays:
            if not args[index].flags.writeable:
                label = self.arguments[index].label
                message = f"the design writes {label}, but that array is read-only"
                raise bad_argument(message, "pass a copy of it")
        for index, raw, _ in arrays:
            self.arguments[index].write_back(args[index], raw)
        # Only views, and an array that is passed twice, can overlap.
        owners = {id(it if (base := getattr(it, "base", None)) is None else base) for it in args}
        if len(owners) < count:
            self._warn_of_overlap(args, {index for index, _, _ in outputs})

    def returned(self, outputs: list[Output]) -> Any:
        """Nothing, one result bare, or several as a list."""
        if not self.results or not outputs:
            return None
        if len(self.results) == 1:
            return self.results[0].result(outputs[-1][1], outputs[-1][2])
        return [self.all[k].result(raw, shape) for k, raw, shape in outputs[-len(self.results) :]]

    def input_file(self, args: Sequence[Any], packed: list[bytes]) -> bytes:
        shapes = map(list, self.shapes(args))
        return self.file(list(zip(itertools.count(), packed, shapes)))

    def file(self, contents: list[Output]) -> bytes:
        """An .npz file for the command line."""
        arrays: dict[str, Any] = {
            self.all[k].key: self.all[k].for_file(raw, shape) for k, raw, shape in contents
        }
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    def _warn_of_overlap(self, args: Sequence[Any], written: set[int]) -> None:
        arrays = [k for k, it in enumerate(args) if isinstance(it, np.ndarray)]
        for j, k in itertools.combinations(arrays, 2):
            if (j in written or k in written) and np.shares_memory(args[j], args[k]):
                pair = f"{self.arguments[j].label} and {self.arguments[k].label}"
                message = f"{pair} overlap, but each is a memory of its own during the call"
                warn(message, ConversionWarning)


def _element(spec: dict[str, Any]) -> Element:
    width, size = spec["width"], spec["bytes"]
    if spec["kind"] == "int":
        return Integer(width, size, spec["signed"])
    if spec["kind"] == "fixed":
        return Fixed(width, size, spec["signed"], spec["frac"])
    return BrainFloat(width, size) if spec["kind"] == "bfloat" else Float(width, size)
