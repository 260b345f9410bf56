"""The native module. `options` are a command's flags as keywords, in JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict, final

from ._campaign import InMemory
from ._design import Design
from ._streams import Files

__version__: str

class PortSpec(TypedDict):
    """An argument or a result. An extent of `None` is chosen by each call."""

    key: str
    name: str | None
    element: str
    kind: str
    width: int
    frac: int
    signed: bool
    size: int
    shape: list[int | None]
    #: The IR does not give the sign of its integers.
    either_sign: bool
    #: The argument that this result is.
    same_as: int | None

class RawReport(TypedDict):
    """A report as the command prints it, and the outputs of each call."""

    json: str
    diagnostics: str
    summary: str
    outputs: list[list[Output]]
    witness: list[list[Output]]
    recorded: list[list[Value]]

#: An argument or an expected output: its description, its bytes and its shape.
Value: TypeAlias = tuple[PortSpec, bytes, Sequence[int]]
#: The index of an argument that a call wrote or of a result after them, its bytes and its shape.
Output: TypeAlias = tuple[int, bytes, list[int]]
#: The contents of each global by its symbol, and the tokens in each stream by its number.
State: TypeAlias = tuple[dict[str, bytes], dict[int, list[bytes]]]

@final
class Coverage:
    """The counts of lines and branches. A report that is returned says why a step failed."""

    def to_json(self) -> str: ...
    def add_json(self, json: str) -> None: ...
    def files(self) -> list[str]: ...
    def remove(self, file: str) -> None: ...
    def totals(self) -> str: ...
    @staticmethod
    def check_path(path: Path) -> RawReport | None: ...
    def write(self, path: Path) -> RawReport | None: ...

@final
class Narrow:
    """An integer type of up to 64 bits. Encoding gives `None` if a value is out of range."""

    def __init__(self, width: int, signed: bool) -> None: ...
    def encode(self, values: bytes) -> bytes | None: ...
    def decode(self, raw: bytes) -> bytes: ...
    def encode_scaled(self, values: bytes, scale: float) -> bytes | None: ...
    def decode_scaled(self, raw: bytes, scale: float) -> bytes: ...

@final
class Session:
    def signature(self) -> tuple[str, list[PortSpec], list[PortSpec]]:
        """The top's name, arguments and results."""

    def call(
        self, arguments: list[bytes], shapes: list[tuple[int, ...]] | None
    ) -> tuple[list[Output] | None, str, RawReport | None]:
        """The outputs if the call finished, what it printed, and a report if there is news."""

    def reset(self) -> None: ...
    def needs_reset(self) -> bool: ...
    def abandon(self) -> None:
        """Count the last call as failed."""

    def save(self) -> tuple[State | None, bool]:
        """What calls have left, and whether the session needs a reset."""

    def restore(self, state: State) -> None: ...

def open(
    design: Design, options: str, coverage: Coverage | None
) -> tuple[Session | None, RawReport]: ...
def perform(
    command: str,
    design: Design,
    options: str,
    calls: list[list[Value]],
    expected: list[list[Value]],
    files: Files | None = None,
    coverage: Coverage | None = None,
) -> RawReport: ...
def mutate(
    campaign: str | InMemory, options: str, parts: list[str]
) -> tuple[RawReport, str | None]:
    """The report and the results file. Given the results of shards as `parts`, it merges them."""

def toml(json: str) -> tuple[str | None, RawReport | None]:
    """A dictionary as TOML, or else the report that says why it cannot be written."""

def invalid(code: str, message: str, repair: str) -> RawReport: ...
def lost_task(reason: str) -> RawReport: ...
def main(words: list[str]) -> int: ...
