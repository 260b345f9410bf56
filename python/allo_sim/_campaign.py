"""Mutation campaigns, here or in shards on an executor."""

from __future__ import annotations

import os
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from . import _native
from ._design import Design, Option, as_json
from ._errors import bad_argument, error_of, warn
from ._report import Report, read_report
from ._tasks import gather

if TYPE_CHECKING:
    from ._native import RawReport, Value

#: The options that concern the whole campaign, and no shard of it.
_OF_THE_WHOLE = ("junit", "report")


def mutate(
    campaign: str | os.PathLike[str],
    *,
    executor: Executor | None = None,
    shards: int = 16,
    **options: Option,
) -> Report:
    """Run a campaign file, with the flags of `allo-sim mutate` as keywords.

    Survivors are a result, not an exception: see the report's `ok` and `mutants`. With an
    `executor`, each of `shards` parts is a task, and its worker must see the campaign's files at
    the same paths.
    """
    path = os.fspath(campaign) if executor is None else os.path.abspath(campaign)
    return run_campaign(path, executor, shards, options)


@dataclass(frozen=True)
class InMemory:
    """A campaign that needs no file. Each call is held to what the design itself gives."""

    design: Design
    #: Each suite's name, and the arguments of its calls.
    suites: list[tuple[str, list[list[Value]]]]
    #: The other keys of a campaign file, as TOML.
    settings: str


def run_campaign(
    campaign: str | InMemory, executor: Executor | None, shards: int, options: Mapping[str, Option]
) -> Report:
    if executor is None or options.get("list"):
        raw, _ = _native.mutate(campaign, as_json(options), [])
    else:
        raw = _in_shards(campaign, executor, shards, options)
    report = read_report(raw)
    if not report.ok and not report.mutants:
        raise error_of(report)
    return report


def _in_shards(
    campaign: str | InMemory, executor: Executor, shards: int, options: Mapping[str, Option]
) -> RawReport:
    if shards < 1 or options.get("shard") or options.get("results"):
        message = "an executor needs at least one shard, and takes no `shard` or `results`"
        raise bad_argument(message, "give only a count, as in shards=16")

    def lose(task: Mapping[str, Option], reason: str) -> tuple[RawReport, None]:
        warn(f"shard {task['shard']} has no results: {reason}", RuntimeWarning)
        return _native.lost_task(reason), None

    shared = {name: value for name, value in options.items() if name not in _OF_THE_WHOLE}
    tasks = [{"jobs": 1, **shared, "shard": f"{k + 1}/{shards}"} for k in range(shards)]
    done = gather(executor, partial(_run_shard, campaign), tasks, lose)
    parts = [part for _, part in done if part]
    return _native.mutate(campaign, as_json(options), parts)[0] if parts else done[0][0]


def _run_shard(
    campaign: str | InMemory, options: Mapping[str, Option]
) -> tuple[RawReport, str | None]:
    return _native.mutate(campaign, as_json(options), [])
