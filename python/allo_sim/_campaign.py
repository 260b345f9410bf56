"""Mutation campaigns, here or in shards on an executor."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._design import Design, Option, flags, toml
from ._errors import bad_argument, error_of, warn
from ._ports import suffix
from ._report import Report, read_report
from ._tasks import gather

if TYPE_CHECKING:
    from ._native import Told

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
    return conduct(Campaign(path), executor, shards, options)


@dataclass(frozen=True)
class Campaign:
    path: str
    #: If there are any, `path` is one of them, and they are on no disk yet.
    files: dict[str, bytes] = field(default_factory=dict)

    @staticmethod
    def of(
        design: Design, suites: Mapping[str, Sequence[bytes]], settings: Mapping[str, Any]
    ) -> Campaign:
        """Generated mutants of `design`, each held to what the design itself gives."""
        files, tables = {"design.mlir": design.ir.data}, []
        for number, (name, inputs) in enumerate(suites.items()):
            calls = {f"suite{number}.call{k}{suffix(data)}": data for k, data in enumerate(inputs)}
            tables.append({"name": name, "calls": [{"input": it} for it in calls]})
            files |= calls
        document = {"version": 1, "design": "design.mlir", "top": design.top, "suite": tables}
        if design.directives or design.depths:
            document["directives"] = "directives.toml"
            files["directives.toml"] = design.directives_with_depths()
        files["campaign.toml"] = toml({**document, "generate": {}, **settings}).encode()
        return Campaign("campaign.toml", files)

    def perform(self, options: Mapping[str, Option], parts: list[str]) -> tuple[Told, str | None]:
        """The report and the results file. Given those of shards as `parts`, it merges them."""
        words = ["mutate", *flags(options), "--"]
        if not self.files:
            return _native.mutate([*words, self.path], parts)
        with tempfile.TemporaryDirectory() as folder:
            for name, data in self.files.items():
                Path(folder, name).write_bytes(data)
            told, part = _native.mutate([*words, os.path.join(folder, self.path)], parts)

        def plain(text: str) -> str:
            prefix = os.path.join(folder, "")
            return text.replace(json.dumps(prefix)[1:-1], "").replace(prefix, "")

        return (plain(told[0]), plain(told[1]), plain(told[2]), told[3]), part and plain(part)


def conduct(
    campaign: Campaign, executor: Executor | None, shards: int, options: Mapping[str, Option]
) -> Report:
    if executor is None or options.get("list"):
        told, _ = campaign.perform(options, [])
    else:
        told = _in_shards(campaign, executor, shards, options)
    report = read_report(told)
    if not report.ok and not report.mutants:
        raise error_of(report)
    return report


def _in_shards(
    campaign: Campaign, executor: Executor, shards: int, options: Mapping[str, Option]
) -> Told:
    if shards < 1 or options.get("shard") or options.get("results"):
        message = "an executor needs at least one shard, and takes no `shard` or `results`"
        raise bad_argument(message, "give only a count, as in shards=16")

    def lose(task: Mapping[str, Option], reason: str) -> tuple[Told, None]:
        warn(f"shard {task['shard']} has no results: {reason}", RuntimeWarning)
        return _native.lost_task(reason), None

    shared = {name: it for name, it in options.items() if name not in _OF_THE_WHOLE}
    tasks = [{"jobs": 1, **shared, "shard": f"{k + 1}/{shards}"} for k in range(shards)]
    done = gather(executor, partial(campaign.perform, parts=[]), tasks, lose)
    parts = [part for _, part in done if part]
    return campaign.perform(options, parts)[0] if parts else done[0][0]
