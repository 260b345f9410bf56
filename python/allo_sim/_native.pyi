"""The native module. `words` are those of a command line, and `files` stand in for its paths."""

from typing import TypeAlias, final

__version__: str

#: The index of an argument that a call wrote or of a result after them, its bytes and its shape.
Output: TypeAlias = tuple[int, bytes, list[int]]
#: A report: its JSON, its diagnostics and summary as text, and the outputs of each call.
Told: TypeAlias = tuple[str, str, str, list[list[Output]]]

@final
class Session:
    def signature(self) -> str:
        """The top's name, arguments and results, as JSON."""

    def call(
        self, arguments: list[bytes], shapes: list[tuple[int, ...]] | None
    ) -> tuple[list[Output] | None, str, Told | None]:
        """The outputs if the call finished, what it printed, and a report if there is news."""

    def reset(self) -> None: ...

def open(words: list[str], files: dict[str, bytes]) -> tuple[Session | None, Told]: ...
def perform(words: list[str], files: dict[str, bytes]) -> Told: ...
def mutate(words: list[str], parts: list[str]) -> tuple[Told, str | None]: ...
def bad_argument(message: str, repair: str) -> Told: ...
def lost_task(reason: str) -> Told: ...
def main(words: list[str]) -> int: ...
