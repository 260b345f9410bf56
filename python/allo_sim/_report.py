"""What a command found."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._native import RawReport


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """`str(report)` is what the command line prints, and `report[key]` is a key of its JSON."""

    json: dict[str, Any]
    text: str
    #: What each finished call returned.
    results: tuple[Any, ...] = ()
    #: The arguments of each call that `fuzz` found, fit for `calls=`.
    witness: tuple[tuple[Any, ...], ...] = ()
    #: The tokens of each call by the name of their stream, with `record=True`.
    recorded: tuple[dict[str, Any], ...] = ()

    @property
    def verdict(self) -> str:
        return str(self.json["verdict"])

    @property
    def ok(self) -> bool:
        """Whether the command line would exit with 0."""
        return self.verdict in ("finished", "accepted")

    @property
    def diagnostics(self) -> list[dict[str, Any]]:
        """Errors, then warnings, then notes."""
        return list(self.json["diagnostics"])

    @property
    def result(self) -> Any:
        """What the last finished call returned."""
        return self.results[-1] if self.results else None

    @property
    def streams(self) -> dict[str, Any]:
        """The tokens of the last call, with `record=True`: an array for each stream."""
        return self.recorded[-1] if self.recorded else {}

    @property
    def cycles(self) -> int | None:
        """The cycles of all calls together, after `timed` or `cosim`."""
        counts = [call["cycles"] for call in self.json.get("calls", []) if "cycles" in call]
        return sum(counts) if counts else None

    @property
    def loops(self) -> list[dict[str, Any]]:
        """Each loop's trips, II and cycles, the costly ones first, after `timed` or `cosim`."""
        return sorted(self.json.get("loops", []), key=lambda loop: -(loop["cycles"] or 0))

    @property
    def resources(self) -> dict[str, dict[str, Any]]:
        """Each unit's operators, RAM bits and FIFO bits, after `timed` or `cosim`."""
        return {counts["unit"]: counts for counts in self.json.get("resources", [])}

    @property
    def claims(self) -> list[dict[str, Any]]:
        return list(self.json.get("claims", []))

    @property
    def deadlock_freedom(self) -> str | None:
        """The answer of `check`, such as `"proved"`. A run has one if it holds for every input."""
        answer: str | None = self.json.get("deadlock_freedom")
        return answer

    @property
    def depths(self) -> dict[str, int]:
        """The depth of every stream, after `size`."""
        return dict(self.json.get("depths", {}))

    @property
    def mutants(self) -> list[dict[str, Any]]:
        """The outcome of every mutant, after `mutate`."""
        return list(self.json.get("mutants", []))

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<allo_sim.Report: {self.verdict}>"


def read_report(raw: RawReport, results: tuple[Any, ...] = ()) -> Report:
    text = raw["diagnostics"] + raw["summary"]
    return Report(json.loads(raw["json"]), text.rstrip(), results)
