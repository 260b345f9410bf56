"""The options of `build`, and what each command makes of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ._design import Option

Options = Mapping[str, Option]


def build_options(
    engine: str | None,
    workers: int | None,
    seed: int | None,
    sanitize: bool,
    overflow: bool,
    max_steps: int | None,
    allow: str | Iterable[str],
) -> dict[str, Option]:
    """The options of `build`, which are all options of `run`."""
    return {
        "engine": engine,
        "workers": workers,
        "seed": seed,
        "sanitize": sanitize,
        "overflow": overflow,
        "max_steps": max_steps,
        "allow": _codes(allow),
    }


def for_check(built: Options, given: Options) -> Options:
    return _joined(built, [], given)


def for_run(built: Options, given: Options) -> Options:
    return for_timed(built, given) if given.get("timed") else _joined(built, built, given)


def for_timed(built: Options, given: Options) -> Options:
    """Hardware has one engine and one order, and its steps are cycles."""
    kept = ["workers", "sanitize", "overflow"]
    return _joined(built, kept, {"timed": True, **_in_cycles(built, given)})


def for_cosim(built: Options, given: Options) -> Options:
    return _joined(built, [], _in_cycles(built, given))


def for_size(built: Options, given: Options) -> Options:
    engine = [] if given.get("throughput") else ["engine"]
    return _joined(built, [*engine, "workers", "max_steps"], given)


def for_fuzz(built: Options, given: Options) -> Options:
    """A search has one engine and one order, and its `seed` is its own."""
    return _joined(built, ["workers", "sanitize", "max_steps"], given)


def for_plain_run(built: Options, given: Options) -> Options:
    """A plain run of the calls of a command that was `given` these flags."""
    shared = ("allow", "depth", "random", "range", "engine", "workers", "max_steps")
    return for_run(built, {name: given[name] for name in shared if name in given})


def for_campaign(built: Options, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a campaign file."""
    keys = _joined(built, ["engine", "seed", "sanitize", "max_steps"], settings)
    return {name: value for name, value in keys.items() if value is not False and value != []}


def _in_cycles(built: Options, given: Options) -> Options:
    return given if given.get("max_steps") else {"max_cycles": built.get("max_steps"), **given}


def _joined(built: Options, names: Iterable[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """What is `given` replaces the options of these `names`. The codes of both are allowed."""
    allow = _codes(built.get("allow")) + _codes(given.get("allow"))
    return {**{name: built.get(name) for name in names}, **given, "allow": allow}


def _codes(allow: Any) -> list[str]:
    return [allow] if isinstance(allow, str) else list(allow or ())
