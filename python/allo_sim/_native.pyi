"""The native module. `words` are those of a command line, and `files` stand in for its paths."""

from typing import TypeAlias, final

__version__: str

#: The index of an argument that a call wrote or of a result after them, its bytes and its shape.
Output: TypeAlias = tuple[int, bytes, list[int]]
#: A report: its JSON, its diagnostics and summary as text, and the outputs of each call.
Told: TypeAlias = tuple[str, str, str, list[list[Output]]]
#: The contents of each global by its symbol, and the tokens in each stream by its number.
State: TypeAlias = tuple[dict[str, bytes], dict[int, list[bytes]]]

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
    def signature(self) -> str:
        """The top's name, arguments and results, as JSON."""

    def call(
        self, arguments: list[bytes], shapes: list[tuple[int, ...]] | None
    ) -> tuple[list[Output] | None, str, Told | None]:
        """The outputs if the call finished, what it printed, and a report if there is news."""

    def reset(self) -> None: ...
    def needs_reset(self) -> bool: ...
    def abandon(self) -> None:
        """Count the last call as failed."""

    def save(self) -> tuple[State | None, bool]:
        """What calls have left, and whether the session needs a reset."""

    def restore(self, state: State) -> None: ...

def open(words: list[str], files: dict[str, bytes]) -> tuple[Session | None, Told]: ...
def perform(words: list[str], files: dict[str, bytes]) -> Told: ...
def mutate(words: list[str], parts: list[str]) -> tuple[Told, str | None]: ...
def bad_argument(message: str, repair: str) -> Told: ...
def unfit_value(message: str, repair: str) -> Told: ...
def lost_task(reason: str) -> Told: ...
def main(words: list[str]) -> int: ...
