"""The arguments and results of a design: checks, conversion, and writing back in place."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._elements import Array, BrainFloat, Element, Fixed, Float, Integer, UnfitError
from ._errors import ConversionWarning, bad_argument, warn

if TYPE_CHECKING:
    from ._native import Output, PortSpec, Value

Shape = tuple[int, ...]
#: How Allo marks an extent that each call chooses.
_DYNAMIC = -(2**63)
_UNFIT = "value-does-not-fit"


class Port:
    """One argument or result."""

    def __init__(self, spec: PortSpec, drop_in: bool) -> None:
        key = spec["key"]
        self.key, self.spec, self.drop_in = key, spec, drop_in
        self.label = key if spec["name"] in (None, key) else f"{key} ({spec['name']})"
        self.shape: tuple[Any, ...] = tuple(spec["shape"])
        self.dynamic = None in self.shape
        extents = ", ".join("?" if it is None else str(it) for it in self.shape)
        self.type = f"{spec['element']}[{extents}]" if self.shape else spec["element"]
        self.element = _element(spec)
        #: The exact dtype, if Python's buffers know it.
        self._native = None if spec["kind"] == "bfloat" else self.element.exact
        #: The commonest dtype, if it holds every value.
        self._lossless = self.element.exact
        if self.element.shortcut and self.element.width <= 53:
            self._lossless = self.element.shortcut.dtype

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

    def check_target(self, target: Array, raw: bytes) -> None:
        """Refuse an array that cannot take what the design wrote."""
        if not target.flags.writeable:
            message = f"the design writes {self.label}, but that array is read-only"
            raise bad_argument(message, "pass a copy of it")
        element, dtype = self.element, target.dtype
        if dtype is self._lossless or dtype.kind not in "biuf" or self._in_words(target):
            return
        if dtype.kind == "f":
            self._warn_of_rounding(raw)
        if self.drop_in or (element.takes(dtype) and dtype.itemsize >= element.size):
            return
        if not (fits := element.fits_in(raw, dtype)).all():
            index = int(fits.argmin())
            value = element.exactly(raw)[index]
            place = self._element_name(target.shape, index)
            message = f"the design writes {value} to {place}, which its {dtype} array cannot hold"
            raise bad_argument(
                message, f"pass an array that holds any {self.spec['element']}", _UNFIT
            )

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
        self._warn_of_rounding(raw)
        return self.element.decode(raw).reshape(shape).copy() if shape else self.element.scalar(raw)

    def argument(self, raw: bytes, shape: list[int]) -> Any:
        """A value that `pack` takes, with no rounding."""
        if not self.element.is_rounded(raw):
            return self.result(raw, shape)
        exact = self.element.exactly(raw)
        return exact.reshape(shape) if shape else exact[0]

    def for_file(self, raw: bytes, shape: Sequence[int]) -> Array:
        values = self.element.for_file(raw)
        return values.reshape((*shape, *values.shape[1:]))

    def for_json(self, raw: bytes, shape: Sequence[int]) -> Any:
        return self.element.exactly(raw).reshape(shape).tolist()

    def _convert(self, value: Any) -> bytes:
        array = np.asarray(value)
        if self.spec["either_sign"] and array.dtype.kind in "ub":
            unsigned: PortSpec = {**self.spec, "either_sign": False, "signed": False}
            return Port(unsigned, self.drop_in).pack(value)
        if array.dtype.kind in "SUcmMT":
            message = f"{self.label} is {self.type}, but was given {array.dtype}"
            raise bad_argument(message, "pass real numbers")
        if self._in_words(array):
            array = np.ascontiguousarray(array, "<u8").view(f"V{self.element.size}")[..., 0]
        flat = self._flatten(array)
        try:
            raw, fits = self.element.encode(flat)
        except UnfitError as reason:
            message = f"{self.label} is {self.type}, but its argument {reason}"
            repair = f"pass values that {self.spec['element']} can hold"
            raise bad_argument(message, repair) from None
        in_range = fits.all()
        if not in_range and not self.drop_in:
            index = int(fits.argmin())
            place = self._element_name(array.shape, index)
            message = f"{place} is {flat[index]}, which {self.spec['element']} cannot hold"
            raise bad_argument(message, "wrap or round the values yourself, as with astype", _UNFIT)
        if isinstance(value, np.ndarray) and self.shape:
            converted = not self.element.takes(array.dtype)
        else:
            converted = isinstance(self.element, Integer) and array.dtype.kind == "f"
        if converted or not in_range:
            fate = "is converted" if in_range else "has unfit values, which wrap or are cut"
            message = f"{self.label} is {self.type}, but its {array.dtype} argument {fate}"
            warn(message, ConversionWarning)
        return raw

    def _element_name(self, shape: Shape, index: int) -> str:
        subscripts = ", ".join(map(str, np.unravel_index(index, shape))) if shape else ""
        return f"{self.key}[{subscripts}]" if subscripts else self.key

    def _warn_of_rounding(self, raw: bytes) -> None:
        if self.element.is_rounded(raw):
            message = f"{self.label} is {self.type}, and has values that are rounded to float64"
            warn(f"{message}. An argument of dtype object gets them exactly", ConversionWarning)

    def _flatten(self, array: Array) -> Array:
        extents = zip(self.shape, array.shape, strict=False)
        if array.ndim == len(self.shape) and all(ours in (None, its) for ours, its in extents):
            return array.reshape(-1)
        message = f"{self.label} is {self.type}, but its argument has shape {array.shape}"
        if self.drop_in and not self.dynamic and array.size >= math.prod(self.shape):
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
    """All ports of a design. With `drop_in`, as in Allo, values wrap and arrays may be larger."""

    def __init__(
        self, top: str, arguments: list[PortSpec], results: list[PortSpec], drop_in: bool
    ) -> None:
        self.top = top
        self.arguments = [Port(spec, drop_in) for spec in arguments]
        self.results = [Port(spec, drop_in) for spec in results]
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
        # Only views, and an array that is passed twice, can overlap.
        owners = set(map(_owner, args))
        if len(owners) < count or None in owners:
            self._refuse_overlap(args, {index for index, _, _ in outputs})
        for index, raw, _ in arrays:
            self.arguments[index].check_target(args[index], raw)
        for index, raw, _ in arrays:
            self.arguments[index].write_back(args[index], raw)

    def returned(self, outputs: list[Output], args: Sequence[Any] = ()) -> Any:
        """Nothing, one result bare, or several as a list. One that RTL does not show is None.

        A result that is one of `args` is that array itself, unless a conversion sets them apart.
        """
        if not self.results or not outputs:
            return None
        first = len(self.arguments)
        results = [None] * len(self.results)
        for index, raw, shape in outputs:
            if index >= first:
                port = self.all[index]
                result, same_as = port.result(raw, shape), port.spec["same_as"]
                if same_as is not None and args and _is_identical(args[same_as], result):
                    result = args[same_as]
                results[index - first] = result
        return results if len(results) > 1 else results[0]

    def arguments_of(self, contents: list[Output]) -> tuple[Any, ...]:
        return tuple(self.arguments[index].argument(raw, shape) for index, raw, shape in contents)

    def given(self, args: Sequence[Any], packed: list[bytes]) -> list[Value]:
        """The arguments of one call, for a command."""
        return self.values(self.numbered(args, packed))

    def numbered(self, args: Sequence[Any], packed: list[bytes]) -> list[Output]:
        return list(zip(itertools.count(), packed, map(list, self.shapes(args))))

    def values(self, contents: list[Output]) -> list[Value]:
        return [(self.all[index].spec, raw, shape) for index, raw, shape in contents]

    def _refuse_overlap(self, args: Sequence[Any], written: set[int]) -> None:
        arrays = [k for k, it in enumerate(args) if isinstance(it, np.ndarray)]
        for j, k in itertools.combinations(arrays, 2):
            if (j in written or k in written) and np.shares_memory(args[j], args[k]):
                pair = f"{self.arguments[j].label} and {self.arguments[k].label}"
                message = f"{pair} overlap and one is written, but each is a memory of its own"
                raise bad_argument(message, "pass a copy for one of them")


def _is_identical(given: Any, result: Any) -> bool:
    result = np.asarray(result)
    is_alike = isinstance(given, np.ndarray) and given.dtype == result.dtype
    return is_alike and given.shape == result.shape and given.tobytes() == result.tobytes()


def _owner(value: Any) -> int | None:
    """The array whose memory `value` is. Memory that no array owns may be anybody's."""
    base = getattr(value, "base", None)
    if base is None:
        return id(value)
    return id(base) if isinstance(base, np.ndarray) and base.base is None else None


def _element(spec: PortSpec) -> Element:
    width, size = spec["width"], spec["size"]
    if spec["kind"] == "int":
        return Integer(width, size, spec["signed"])
    if spec["kind"] == "fixed":
        return Fixed(width, size, spec["signed"], spec["frac"])
    return BrainFloat(width, size) if spec["kind"] == "bfloat" else Float(width, size)
