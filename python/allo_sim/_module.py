"""Building a design, and the module that results."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _allo_cpp, _native, _options
from ._campaign import InMemory, run_campaign
from ._coverage import current_counts
from ._design import (
    Design,
    Directives,
    Option,
    as_json,
    customize,
    depth_entries,
    is_function,
    read_directives,
    read_ir,
    toml,
)
from ._errors import DesignWarning, bad_argument, error_of, warn
from ._fuzz import fuzz
from ._ports import Ports
from ._report import Report, read_report
from ._save import Saver
from ._streams import Unit, perform, with_streams
from ._sweep import Sweep, sweep

if TYPE_CHECKING:
    from ._native import RawReport, State, Value

#: The arguments of each of several calls, which share `Stateful` data.
Calls = Iterable[Sequence[Any]]


def build(
    design: Any,
    *,
    top: str | None = None,
    directives: Directives | None = None,
    depths: Mapping[str, int] | None = None,
    engine: Literal["fast", "threads"] | None = None,
    workers: int | None = None,
    seed: int | None = None,
    sanitize: bool = False,
    overflow: bool = False,
    max_steps: int | None = None,
    allow: str | Iterable[str] = (),
    save: str | os.PathLike[str] | None = None,
) -> Module:
    """Apply the static rules to a design, and compile it.

    `design` is a dataflow region, a kernel, a schedule, an MLIR module, IR text or the path of a
    file of it. With `save`, the design and its calls are kept in that folder for the command line.
    The other options are those of `allo-sim run`, and hold for every method of the module.
    """
    if is_function(design):
        design = customize(design)
    if hasattr(design, "top_func_name") and hasattr(design, "module"):
        design, top = design.module, top or design.top_func_name
    given = None if directives is None else read_directives(directives)
    options = _options.build_options(engine, workers, seed, sanitize, overflow, max_steps, allow)
    folder = None if save is None else Path(save)
    entries = depth_entries(depths or {})
    return Module(Design(read_ir(design), top, given, entries), options, save=folder)


class Module:
    """A compiled design, from `build`.

    Calling it runs the design, and keeps `Stateful` data for the next call. After a call that
    failed, it must be `reset`. Every other method starts from fresh state and leaves the module's
    own alone. Those take the arguments of one call, or `calls=` with those of several, and their
    command's flags as keywords. `expect` may be a dictionary of arrays, and `record=True` keeps
    the tokens in the report.
    """

    def __init__(
        self,
        design: Design,
        options: Mapping[str, Option],
        drop_in: bool = False,
        save: Path | None = None,
    ) -> None:
        self._design, self._options, self._drop_in = design, dict(options), drop_in
        self._saver = None if save is None else Saver(save, design, options)
        self._coverage = current_counts()
        session, raw = _native.open(design, as_json(options), self._coverage)
        if session is None:
            raise error_of(read_report(raw))
        _warn_of(raw)
        self._session = session
        self._ports = Ports(*session.signature(), drop_in)
        self.top_func_name = self._ports.top
        #: The type and shape of each argument and result, as Allo gives them.
        self.in_types = [port.allo_type() for port in self._ports.arguments]
        self.out_types = [port.allo_type() for port in self._ports.results]

    @property
    def module(self) -> str:
        """The IR."""
        return self._design.ir.data.decode(errors="replace")

    def __call__(self, *args: Any) -> Any:
        """Update arrays in place, and return one result bare or several as a list."""
        __tracebackhide__ = True
        ports, saver = self._ports, self._saver
        packed = ports.pack(args)
        if saver and not self._session.needs_reset():
            saver.called(ports, args, packed)
        shapes = ports.shapes(args) if ports.dynamic else None
        outputs, printed, raw = self._session.call(packed, shapes)
        if outputs is None:
            assert raw is not None
            sys.stdout.write(printed)
            raise error_of(read_report(raw))
        try:
            if printed:
                sys.stdout.write(printed)
            if saver:
                saver.returned(ports, outputs)
            ports.write_back(args, outputs)
        except BaseException:
            # The state has moved on, and the caller has not got the outputs.
            self._session.abandon()
            raise
        if raw:
            _warn_of(raw)
        return ports.returned(outputs, args)

    def reset(self) -> None:
        """Give `Stateful` data its first values again, and take calls again after a failure."""
        self._session.reset()
        if self._saver:
            self._saver.restart()

    def check(self, **options: Option) -> Report:
        """Apply the static rules, and decide for every input whether the design can hang."""
        return self._command("check", [], _options.for_check(self._options, options))

    def run(self, *args: Any, calls: Calls | None = None, **options: Option) -> Report:
        """Run with a report, as for `claims=True` or `explore=100`. Arrays are updated in place."""
        return self._command("run", _calls(args, calls), _options.for_run(self._options, options))

    def timed(self, *args: Any, calls: Calls | None = None, **options: Option) -> Report:
        """Count the hardware's cycles, with no RTL. Arrays are updated in place."""
        return self._command("run", _calls(args, calls), _options.for_timed(self._options, options))

    def cosim(self, *args: Any, calls: Calls | None = None, **options: Option) -> Report:
        """Run RTL under Verilator, against the simulator. Arrays are updated in place."""
        listed = _calls(args, calls)
        # Any other ending than a fault is for the hardware to confirm.
        if self._options.get("sanitize") or self._options.get("overflow"):
            self._run_plainly(listed, options, raise_on={"fault"})
        return self._command("cosim", listed, _options.for_cosim(self._options, options))

    def cosim_hls(
        self,
        *args: Any,
        calls: Calls | None = None,
        target: _allo_cpp.Target = "vitis_hls",
        wrap_io: bool = True,
        keep: str | os.PathLike[str] | None = None,
        **options: Option,
    ) -> Report:
        """Have the installed Allo emit its C++, and run that against the simulator.

        `target` and `wrap_io` are those of Allo's `build`. With `keep`, the C++ is written to that
        file. Arrays are updated in place.
        """
        __tracebackhide__ = True
        with tempfile.TemporaryDirectory() as folder:
            path = os.fspath(keep or Path(folder, "kernel.cpp"))
            _allo_cpp.emit(self.module, self.top_func_name, target, wrap_io, path)
            return self.cosim(*args, calls=calls, hls=path, **options)

    def emit(
        self, target: str, *args: Any, calls: Calls | None = None, **options: Option
    ) -> Report:
        """Print the design for `target`, to `output=` or else as `report["text"]`.

        Any calls fix dynamic shapes, and are those of an HLS testbench. No array is changed.
        """
        __tracebackhide__ = True
        listed = _calls(args, calls) if args or calls is not None else []
        flags = _options.for_check(self._options, {"target": target, **options})
        return self._command("emit", listed, flags, in_place=False)

    def unit(self, name: str) -> Unit:
        """One unit, to be tested alone on the tokens of its streams."""
        return Unit(self._design, self._options, name)

    def size(self, *args: Any, calls: Calls | None = None, **options: Option) -> Report:
        """Find the least FIFO depths at which every call finishes. No array is changed."""
        listed, flags = _calls(args, calls), _options.for_size(self._options, options)
        report = self._command("size", listed, flags, in_place=False)
        # The search takes none of these options, so a run at the depths that it found applies them.
        checks = self._options.get("sanitize") or self._options.get("overflow")
        if checks or self._options.get("seed") is not None:
            hangs = set() if options.get("throughput") else {"deadlock", "livelock"}
            depth = depth_entries(report.depths)
            self._run_plainly(listed, {**options, "depth": depth}, raise_on={"fault", *hangs})
        return report

    def sweep(
        self,
        *args: Any,
        calls: Calls | None = None,
        seeds: int | Iterable[int] = 100,
        executor: Executor | None = None,
    ) -> Sweep:
        """Run one legal order of execution for each seed, and compare each with the default order.

        No array is changed. With an `executor`, each seed is a task of its own.
        """
        seeds = range(1, seeds + 1) if isinstance(seeds, int) else seeds
        inputs = self._inputs(_calls(args, calls))
        return sweep(self._design, self._options, self._ports, inputs, seeds, executor)

    def fuzz(
        self,
        *args: Any,
        calls: Calls | None = None,
        seeds: int | Iterable[int] | None = None,
        executor: Executor | None = None,
        **options: Option,
    ) -> Report:
        """Search for calls that hang, fault or make a claim harmful, from these calls or from none.

        The exception's `report.witness` has the calls that fail. No array is changed. With `seeds`
        or an `executor`, there is a search for each seed, and each is a task of its own.
        """
        __tracebackhide__ = True
        inputs = self._inputs(_calls(args, calls)) if args or calls is not None else []
        flags = _options.for_fuzz(self._options, options)
        return fuzz(self._design, flags, self._ports, inputs, seeds, executor)

    def mutate(
        self,
        *args: Any,
        calls: Calls | Mapping[str, Calls] | None = None,
        settings: Mapping[str, Any] | None = None,
        executor: Executor | None = None,
        shards: int = 16,
        **options: Option,
    ) -> Report:
        """Find the generated mutants that these calls cannot tell from the design.

        `calls` may be a dictionary of suites, by name. `settings` are further keys of the campaign
        file. The rest is as in `allo_sim.mutate`, but workers need no files. No array is changed.
        """
        named = calls if isinstance(calls, Mapping) else {"calls": calls}
        suites = [(name, self._inputs(_calls(args, suite))) for name, suite in named.items()]
        keys = _options.for_campaign(self._options, settings or {})
        if executor is None:
            options.setdefault("jobs", self._options.get("workers"))
        text = toml({"top": self._design.top, "generate": {}, **keys})
        return run_campaign(InMemory(self._design, suites, text), executor, shards, options)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is compiled again, and goes on from the state that this module has."""
        return Module, (self._design, self._options, self._drop_in), self._session.save()

    def __setstate__(self, saved: tuple[State | None, bool]) -> None:
        state, needs_reset = saved
        if state:
            self._session.restore(state)
        if needs_reset:
            self._session.abandon()

    def __repr__(self) -> str:
        return f"<allo_sim.Module {self._ports}>"

    def _inputs(self, calls: list[Sequence[Any]]) -> list[list[Value]]:
        return [self._ports.given(args, self._ports.pack(args)) for args in calls]

    def _is_random(self, calls: list[Sequence[Any]], options: Mapping[str, Option]) -> bool:
        return calls == [()] and bool(self._ports.arguments) and options.get("random") is not None

    def _perform(
        self, name: str, calls: list[Sequence[Any]], options: Mapping[str, Option]
    ) -> RawReport:
        inputs = [] if self._is_random(calls, options) else self._inputs(calls)
        return perform(name, self._design, options, inputs, coverage=self._coverage)

    def _run_plainly(
        self, calls: list[Sequence[Any]], options: Mapping[str, Option], raise_on: set[str]
    ) -> None:
        """Make the calls with all the options of `build`, for a command that lacks some."""
        __tracebackhide__ = True
        flags = _options.for_plain_run(self._options, options)
        report = read_report(self._perform("run", calls, flags))
        if report.verdict in raise_on:
            raise error_of(report)

    def _command(
        self,
        name: str,
        calls: list[Sequence[Any]],
        options: Mapping[str, Option],
        in_place: bool = True,
    ) -> Report:
        __tracebackhide__ = True
        if options.get("junit"):
            raise bad_argument("only `mutate` takes `junit`", "use pytest's --junitxml")
        if options.get("unit"):
            raise bad_argument("a unit has arguments of its own", "use unit(NAME).run(inputs)")
        raw = self._perform(name, calls, options)
        updated = calls if in_place and not self._is_random(calls, options) else []
        results = []
        for index, outputs in enumerate(raw["outputs"]):
            args = updated[index] if index < len(updated) else ()
            self._ports.write_back(args, outputs)
            results.append(self._ports.returned(outputs, args))
        report = with_streams(read_report(raw, tuple(results)), raw)
        if not report.ok:
            raise error_of(report)
        return report


def _calls(args: Sequence[Any], calls: Calls | None) -> list[Sequence[Any]]:
    if calls is None:
        return [args]
    listed = list(calls)
    if args or not listed or not all(isinstance(it, tuple | list) for it in listed):
        repair = "give the arguments of one call, or only calls=[(a, b), (c, d)]"
        raise bad_argument("`calls` takes a tuple of arguments for each call", repair)
    return listed


def _warn_of(raw: RawReport) -> None:
    if any(it["severity"] == "warning" for it in read_report(raw).diagnostics):
        warn("\n" + raw["diagnostics"].rstrip(), DesignWarning)
