"""Numbers as numpy holds them, to and from the bytes of a design's memories.

The engine keeps an element in 1, 2, 4 or a multiple of 8 little-endian bytes, with zeros above its
width.
"""

from __future__ import annotations

import importlib
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._native import Narrow

Array = NDArray[Any]


class UnfitError(Exception):
    """The values cannot be converted. The message completes "the argument ..."."""


class Shortcut(NamedTuple):
    """Between the bytes of the commonest dtype and the engine's. It declines what is unfit."""

    dtype: np.dtype[Any]
    encode: Callable[[bytes], bytes | None]
    decode: Callable[[bytes], bytes]


class Element(ABC):
    """An element type. The arrays that it takes and gives are flat."""

    #: The dtype whose bytes are the engine's, if there is one.
    exact: np.dtype[Any] | None = None
    shortcut: Shortcut | None = None

    def __init__(self, width: int, size: int) -> None:
        self.width, self.size = width, size

    @abstractmethod
    def takes(self, dtype: np.dtype[Any]) -> bool:
        """Whether this is a usual dtype for the type, and so needs no warning."""

    @abstractmethod
    def encode(self, values: Array) -> tuple[bytes, Array]:
        """The bytes, and for each value whether it fits. One that does not is as Allo makes it."""

    @abstractmethod
    def decode(self, raw: bytes) -> Array:
        """The values, in the dtype of a result. The array may be read-only."""

    def encode_plain(self, value: object) -> bytes | None:
        """A short cut for a Python number that needs no warning."""
        return None

    def decode_for(self, raw: bytes, dtype: np.dtype[Any]) -> Array:
        """The values, ready to be assigned to an array of `dtype`."""
        return self.decode(raw)

    def exactly(self, raw: bytes) -> Array:
        """The values as numbers that lack no bit."""
        return self.decode_for(raw, np.dtype(object))

    def fits_in(self, raw: bytes, dtype: np.dtype[Any]) -> Array:
        """For each value, whether an array of `dtype` holds it. A float may be rounded."""
        values = self.exactly(raw)
        if dtype.kind in "biu":
            bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
            holds = Integer(bits, dtype.itemsize, dtype.kind == "i").holds
            fits = [value % 1 == 0 and holds(int(value)) for value in values.tolist()]
            return np.array(fits, bool)
        return _is_in_range(values, _floats(values, dtype))

    def is_rounded(self, raw: bytes) -> bool:
        """Whether `decode` loses bits of these values."""
        return False

    def for_file(self, raw: bytes) -> Array:
        """The values as the command line reads them. Words go along a second axis."""
        return self.decode(raw)

    def scalar(self, raw: bytes) -> Any:
        return self.decode(raw)[0].item()


class Integer(Element):
    def __init__(self, width: int, size: int, signed: bool) -> None:
        super().__init__(width, size)
        self.signed, self.mask = signed, (1 << width) - 1
        self.least = -(1 << width - 1) if signed else 0
        self.wide = width > 64
        # As in Allo, an odd width comes back in a signed dtype, and a wide one as a record.
        self.dtype: np.dtype[Any]
        if self.wide:
            self.dtype = np.dtype([(f"f{k}", "u1") for k in range(1 << (size - 1).bit_length())])
        elif width == 8 * size:
            self.dtype = self.exact = np.dtype(f"<{'i' if signed else 'u'}{size}")
        else:
            self.dtype = np.dtype(bool if width == 1 and not signed else f"<i{size}")
        if self.exact is None and not self.wide:
            narrow = Narrow(width, signed)
            usual = self.dtype if signed or width == 1 else np.dtype(f"<u{size}")
            self.shortcut = Shortcut(usual, narrow.encode, narrow.decode)
        # For widths up to 64: the mask, and the shift that extends the sign.
        self._bits = np.array(self.mask % 2**64, f"<u{min(size, 8)}")
        extends = signed and not self.wide and self.exact is None
        self._spare = np.array(8 * size - width, self.dtype) if extends else None

    def takes(self, dtype: np.dtype[Any]) -> bool:
        if dtype.type is np.void or dtype.kind == "O":
            return True
        kinds = self.dtype.kind + ("i" if self.signed else "u") + ("i" if self.width == 1 else "")
        return dtype.itemsize == self.size and dtype.kind in kinds

    def encode(self, values: Array) -> tuple[bytes, Array]:
        if values.dtype.type is np.void:
            return self._encode_records(values)
        if values.dtype.kind not in "biuO":
            floats = values.astype(np.float64)
            raw, fits = self.encode(_whole(floats))
            return raw, fits & (floats == np.trunc(floats))
        if self.wide or values.dtype.kind == "O":
            given = values.tolist()
            try:
                numbers = [int(value) for value in given]
            except (TypeError, ValueError, OverflowError):
                raise UnfitError("holds something that is not a finite number") from None
            raw = b"".join((it & self.mask).to_bytes(self.size, "little") for it in numbers)
            pairs = zip(numbers, given, strict=True)
            exact = [self.holds(whole) and whole == value for whole, value in pairs]
            return raw, np.array(exact, bool)
        raw = (values.astype(self._bits.dtype) & self._bits).tobytes()
        return raw, self.decode(raw) == values

    def encode_plain(self, value: object) -> bytes | None:
        if type(value) is int and self.holds(value):
            return (value & self.mask).to_bytes(self.size, "little")
        return None

    def decode(self, raw: bytes) -> Array:
        if self.wide:
            return self._resized(raw, self.dtype)
        values = np.frombuffer(raw, self.dtype)
        return values if self._spare is None else (values << self._spare) >> self._spare

    def decode_for(self, raw: bytes, dtype: np.dtype[Any]) -> Array:
        if dtype.type is np.void or (self.wide and dtype.kind in "iu"):
            return self._resized(raw, dtype if dtype.type is np.void else dtype.newbyteorder("<"))
        return self.numbers(raw)

    def for_file(self, raw: bytes) -> Array:
        if self.wide:
            return self._resized(raw, np.dtype("<u8"), self.size // 8).reshape(-1, self.size // 8)
        return self.decode(raw).view(f"<{'i' if self.signed else 'u'}{self.size}")

    def scalar(self, raw: bytes) -> Any:
        value = self._number(raw)
        return bool(value) if self.dtype.kind == "b" else value

    def holds(self, value: int) -> bool:
        return 0 <= value - self.least <= self.mask

    def numbers(self, raw: bytes) -> Array:
        """The values as numbers: Python's integers, if numpy's are too narrow."""
        if not self.wide:
            return self.decode(raw)
        starts = range(0, len(raw), self.size)
        return np.array([self._number(raw[at : at + self.size]) for at in starts], dtype=object)

    def _number(self, raw: bytes) -> int:
        return (int.from_bytes(raw, "little") - self.least & self.mask) + self.least

    def _mask_bytes(self, size: int) -> Array:
        return np.frombuffer((self.mask % (1 << 8 * size)).to_bytes(size, "little"), np.uint8)

    def _encode_records(self, values: Array) -> tuple[bytes, Array]:
        """Above its width, a record that fits has zeros or copies of its sign."""
        size = values.dtype.itemsize
        if 8 * size < self.width or values.dtype.hasobject:
            raise UnfitError(f"has records that are not {self.width} bits or more of plain data")
        raw = (_columns(values.tobytes(), size, self.size) & self._mask_bytes(self.size)).tobytes()
        given = _columns(values.tobytes(), size, size)
        extended = self._resized(raw, np.dtype("u1"), size).reshape(-1, size)
        is_padded = (given == given & self._mask_bytes(size)).all(axis=1)
        return raw, is_padded | (given == extended).all(axis=1)

    def _resized(self, raw: bytes, dtype: np.dtype[Any], count: int = 1) -> Array:
        """Each element cut or extended to `count` items of `dtype`."""
        size = dtype.itemsize * count
        columns = _columns(raw, self.size, size)
        if self.signed and 8 * size > self.width:
            byte, bit = divmod(self.width - 1, 8)
            columns[columns[:, byte] >> bit == 1] |= ~self._mask_bytes(size)
        return columns.reshape(-1).view(dtype)


class Fixed(Element):
    """Values are cut toward zero, as Allo does to arguments. Only objects hold over 53 bits."""

    def __init__(self, width: int, size: int, signed: bool, frac: int) -> None:
        super().__init__(width, size)
        self.integer, self.frac = Integer(width, size, signed), frac
        if width <= 64 and frac <= 64:
            narrow, scale = Narrow(width, signed), 2.0**frac
            self.shortcut = Shortcut(
                np.dtype("<f8"),
                lambda values: narrow.encode_scaled(values, scale),
                lambda raw: narrow.decode_scaled(raw, scale),
            )

    def takes(self, dtype: np.dtype[Any]) -> bool:
        return dtype.kind in "fO"

    def encode(self, values: Array) -> tuple[bytes, Array]:
        if values.dtype.kind in "iuO":
            scaled = [int(_fraction(value) * (1 << self.frac)) for value in values.tolist()]
            return self.integer.encode(np.array(scaled, object))
        with np.errstate(over="ignore"):
            return self.integer.encode(np.trunc(np.ldexp(_floats(values, np.float64), self.frac)))

    def decode_for(self, raw: bytes, dtype: np.dtype[Any]) -> Array:
        if dtype.kind not in "iuO":
            return self.decode(raw)
        numbers = self.integer.numbers(raw).tolist()
        return np.array([Fraction(number, 1 << self.frac) for number in numbers], object)

    def is_rounded(self, raw: bytes) -> bool:
        return self.width > 53 and any(float(it) != it for it in self.exactly(raw))

    def decode(self, raw: bytes) -> Array:
        numbers = self.integer.numbers(raw)
        if self.integer.wide:
            return np.array([it / (1 << self.frac) for it in numbers], np.float64)
        return np.ldexp(numbers.astype(np.float64), -self.frac)


class Float(Element):
    def __init__(self, width: int, size: int) -> None:
        super().__init__(width, size)
        self.dtype = self.exact = np.dtype(f"<f{size}")
        self._struct = struct.Struct(f"<{self.dtype.char}")

    def takes(self, dtype: np.dtype[Any]) -> bool:
        return dtype.kind == "f" and dtype.itemsize == self.size

    def encode(self, values: Array) -> tuple[bytes, Array]:
        floats = _floats(values, self.dtype)
        return floats.tobytes(), _is_in_range(values, floats)

    def encode_plain(self, value: object) -> bytes | None:
        try:
            return self._struct.pack(value) if type(value) is float else None
        except OverflowError:
            return None

    def decode(self, raw: bytes) -> Array:
        return np.frombuffer(raw, self.dtype)

    def scalar(self, raw: bytes) -> Any:
        return self.decode(raw)[0] if self.width == 16 else self._struct.unpack(raw)[0]


class BrainFloat(Element):
    """The upper half of a float32. Results have the dtype of `ml_dtypes`, if that is installed."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__(width, size)
        try:
            self.exact = np.dtype(importlib.import_module("ml_dtypes").bfloat16)
        except ImportError:
            self.exact = None

    def takes(self, dtype: np.dtype[Any]) -> bool:
        return dtype == (np.float32 if self.exact is None else self.exact)

    def encode(self, values: Array) -> tuple[bytes, Array]:
        singles = _floats(values, np.float32)
        bits = singles.view(np.uint32)
        nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        halves = np.where(np.isnan(singles), bits >> 16 | 0x40, nearest_even)
        raw = halves.astype("<u2").tobytes()
        return raw, _is_in_range(values, self.for_file(raw))

    def decode(self, raw: bytes) -> Array:
        return self.for_file(raw) if self.exact is None else np.frombuffer(raw, self.exact)

    def exactly(self, raw: bytes) -> Array:
        return self.for_file(raw)

    def for_file(self, raw: bytes) -> Array:
        return (np.frombuffer(raw, "<u2").astype(np.uint32) << 16).view(np.float32)

    def scalar(self, raw: bytes) -> Any:
        return self.decode(raw)[0]


def _floats(values: Array, dtype: Any) -> Array:
    if values.dtype.type is np.void:
        raise UnfitError("holds records")
    try:
        # numpy by itself would make a NaN of None.
        plain = np.array(list(map(float, values))) if values.dtype.kind == "O" else values
        with np.errstate(over="ignore"):
            return plain.astype(dtype)
    except (TypeError, ValueError, OverflowError):
        raise UnfitError("holds something that is not a number") from None


def _is_in_range(values: Array, rounded: Array) -> Array:
    """For each value, whether it was not rounded to an infinity."""
    fits: Array = ~np.isinf(rounded) | np.isinf(_floats(values, np.float64))
    return fits


def _fraction(value: Any) -> Fraction:
    try:
        return Fraction(value.item() if isinstance(value, np.generic) else value)
    except (TypeError, ValueError, OverflowError):
        raise UnfitError("holds something that is not a finite number") from None


def _whole(floats: Array) -> Array:
    """Cut toward zero."""
    if not np.isfinite(floats).all():
        raise UnfitError("holds an infinity or a NaN")
    return floats.astype(np.int64 if (abs(floats) < 2.0**63).all() else object)


def _columns(raw: bytes, size: int, wanted: int) -> Array:
    """A row of `wanted` bytes for each element of `size` bytes, cut or padded with zeros."""
    rows = np.frombuffer(raw, np.uint8).reshape(-1, size)
    columns = np.zeros((len(rows), wanted), np.uint8)
    columns[:, : min(size, wanted)] = rows[:, :wanted]
    return columns
