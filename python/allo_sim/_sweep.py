"""The same calls under many seeds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from . import _native
from ._design import Design, Option, as_json
from ._errors import bad_argument, error_of
from ._ports import Ports
from ._report import Report, read_report
from ._tasks import gather

if TYPE_CHECKING:
    from ._native import RawReport, Value


@dataclass(frozen=True, repr=False)
class Sweep:
    """The report of each seed. One whose outputs are not the default order's is a `mismatch`."""

    reports: dict[int, Report]

    @property
    def failing(self) -> list[int]:
        """The seeds whose verdict is not `finished`. `build(..., seed=N)` repeats one."""
        return [seed for seed, report in self.reports.items() if not report.ok]

    @property
    def ok(self) -> bool:
        return not self.failing

    def __str__(self) -> str:
        first = [f"seed {seed}:\n{self.reports[seed]}" for seed in self.failing[:1]]
        return "\n\n".join([*first, self._counts()])

    def __repr__(self) -> str:
        return f"<allo_sim.Sweep: {self._counts()}>"

    def _counts(self) -> str:
        counts = Counter(report.verdict for report in self.reports.values())
        return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def sweep(
    design: Design,
    options: Mapping[str, Option],
    ports: Ports,
    calls: list[list[Value]],
    seeds: Iterable[int],
    executor: Executor | None,
) -> Sweep:
    seeds = list(dict.fromkeys(map(int, seeds)))
    if not seeds or min(seeds) < 0:
        message = "a sweep needs at least one seed, and none may be negative"
        raise bad_argument(message, "give a count such as seeds=100, or the seeds themselves")
    baseline = _run_seed(design, options, calls, [], None)
    if not (report := read_report(baseline)).ok:
        raise error_of(report)
    # A design whose outputs have no elements can differ only in how it ends.
    outputs = baseline["outputs"]
    is_comparable = all(any(data for _, data, _ in call) for call in outputs)
    expected = list(map(ports.values, outputs)) if is_comparable else []
    work = partial(_run_seed, design, options, calls, expected)
    found = gather(executor, work, seeds, lambda _, reason: _native.lost_task(reason))
    reports = (read_report(raw, tuple(map(ports.returned, raw["outputs"]))) for raw in found)
    return Sweep(dict(zip(seeds, reports, strict=True)))


def _run_seed(
    design: Design,
    options: Mapping[str, Option],
    calls: list[list[Value]],
    expected: list[list[Value]],
    seed: int | None,
) -> RawReport:
    return _native.perform("run", design, as_json({**options, "seed": seed}), calls, expected)
