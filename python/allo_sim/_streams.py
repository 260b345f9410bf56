"""Arrays by name, as expected values and as a unit's inputs; recorded streams; one unit alone."""

from __future__ import annotations

import dataclasses
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native, _options
from ._coverage import current_counts
from ._design import Design, Option, as_json
from ._errors import bad_argument, error_of
from ._ports import Port
from ._report import Report, read_report
from ._save import decimal

if TYPE_CHECKING:
    from ._native import RawReport, Value

#: Arrays by the names of their streams or arguments.
Named = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class Files:
    """The contents of each call's files, for what has names and no places."""

    inputs: list[bytes]
    expected: list[bytes]
    #: Whether the report keeps the tokens.
    record: bool


class Unit:
    """One unit of a design, from `Module.unit`.

    Its methods take a dictionary of the streams that it gets from and the arguments that it reads,
    or `calls=` with several. They change no array: `report.result` is a dictionary of the streams
    that the unit puts on and the arrays that it writes.
    """

    def __init__(self, design: Design, options: Mapping[str, Option], name: str) -> None:
        self._design, self._options, self.name = design, options, name

    def run(
        self, inputs: Named | None = None, *, calls: Iterable[Named] = (), **options: Option
    ) -> Report:
        """Run the unit with no clock."""
        return self._command("run", _options.for_run, inputs, calls, options)

    def timed(
        self, inputs: Named | None = None, *, calls: Iterable[Named] = (), **options: Option
    ) -> Report:
        """Run the unit cycle by cycle, as its hardware would."""
        return self._command("run", _options.for_timed, inputs, calls, options)

    def cosim(
        self, inputs: Named | None = None, *, calls: Iterable[Named] = (), **options: Option
    ) -> Report:
        """Run the unit's RTL under Verilator, against the simulator."""
        return self._command("cosim", _options.for_cosim, inputs, calls, options)

    def __repr__(self) -> str:
        return f"<allo_sim.Unit {self.name}>"

    def _command(
        self,
        name: str,
        flags: Callable[[_options.Options, _options.Options], _options.Options],
        inputs: Named | None,
        calls: Iterable[Named],
        options: Mapping[str, Option],
    ) -> Report:
        __tracebackhide__ = True
        listed = [*([] if inputs is None else [inputs]), *calls]
        if not all(isinstance(call, Mapping) for call in listed):
            repair = 'name each array, as in {"main": tokens, "arg2": weights}'
            raise bad_argument("a unit takes a dictionary for each call", repair)
        given = {**flags(self._options, options), "unit": self.name}
        raw = perform(name, self._design, given, [], listed, current_counts())
        report = with_streams(read_report(raw), raw)
        report = dataclasses.replace(report, results=report.recorded)
        if not report.ok:
            raise error_of(report)
        return report


def perform(
    command: str,
    design: Design,
    options: Mapping[str, Any],
    calls: list[list[Value]],
    named: list[Named] | None = None,
    coverage: _native.Coverage | None = None,
) -> RawReport:
    """Make `calls`, or those of a unit, which are `named`. Two options may be other than files:
    `expect` a dictionary of arrays or a list of those, and `record` true.
    """
    flags, expect = dict(options), options.get("expect")
    listed: list[Any] = list(expect) if isinstance(expect, list | tuple) else [expect]
    expected = []
    if all(isinstance(arrays, Mapping) for arrays in listed):
        expected, flags["expect"] = listed, None
    if keeps := flags.get("record") is True:
        del flags["record"]
    inputs = list(map(_file, named or []))
    files = Files(inputs, list(map(_file, expected)), keeps or named is not None)
    return _native.perform(command, design, as_json(flags), calls, [], files, coverage)


def with_streams(report: Report, raw: RawReport) -> Report:
    """`report`, with the tokens that were recorded as arrays of their own types."""
    recorded = tuple(
        {spec["key"]: Port(spec, False).argument(data, list(shape)) for spec, data, shape in call}
        for call in raw["recorded"]
    )
    return dataclasses.replace(report, recorded=recorded)


def _file(named: Named) -> bytes:
    """An .npz file, or JSON if some array has Python's own numbers, which may be of any width."""
    try:
        arrays = {str(key): np.asarray(value) for key, value in named.items()}
        if any(array.dtype == object for array in arrays.values()):
            lists = {key: array.tolist() for key, array in arrays.items()}
            return json.dumps(lists, default=_number).encode()
    except (TypeError, ValueError) as error:
        repair = "give an array of numbers for each name"
        raise bad_argument(f"cannot take these arrays: {error}", repair) from None
    # `np.savez` would take the keys `file` and `allow_pickle` for its own.
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return buffer.getvalue()


def _number(value: Any) -> object:
    if isinstance(value, Fraction) and value.denominator.bit_count() == 1:
        return decimal(value)
    return value.item() if isinstance(value, np.generic) else float(value)
