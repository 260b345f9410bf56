"""Exceptions, one for each verdict, and warnings."""

from __future__ import annotations

import inspect
import warnings

from . import _native
from ._report import Report, read_report


class Error(RuntimeError):
    """Any failure. By itself it is the verdict `error`: a tool failed, or the bug is allo-sim's."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class DesignError(Error):
    """The design, or its testbench, is at fault."""


class RefusedError(DesignError):
    """The design breaks a static rule."""


class DeadlockError(DesignError):
    """No token can ever move again."""


class LivelockError(DesignError):
    """Some unit runs for ever."""


class FaultError(DesignError):
    """A fault, such as an undefined value that is used, a race or a harmful claim."""


class MismatchError(DesignError):
    """Values differ from those expected, or RTL or another order of execution gives others."""


class InvalidError(Error, ValueError):
    """The IR, the directives or an option cannot be understood."""


class ArgumentError(InvalidError, TypeError):
    """The arguments of a call do not fit the design."""


class InconclusiveError(Error):
    """A budget ran out, or something could not be checked."""


class DesignWarning(RuntimeWarning):
    """The design runs, but something in it is likely to be a mistake."""


class ConversionWarning(RuntimeWarning):
    """An argument was converted to what the design takes, or an output was rounded."""


_ERRORS: dict[str, type[Error]] = {
    "refused": RefusedError,
    "deadlock": DeadlockError,
    "livelock": LivelockError,
    "fault": FaultError,
    "mismatch": MismatchError,
    "invalid": InvalidError,
    "inconclusive": InconclusiveError,
}


def error_of(report: Report) -> Error:
    return _ERRORS.get(report.verdict, Error)(report)


def bad_argument(message: str, repair: str, code: str = "bad-argument") -> ArgumentError:
    return ArgumentError(read_report(_native.invalid(code, message, repair)))


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside this package and Allo, which is the user's."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("allo_sim", "allo"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
