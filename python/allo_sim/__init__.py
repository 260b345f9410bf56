"""Simulate hardware accelerators written in Allo.

`build` compiles a design into a `Module`, which is called as Allo's modules are. `install` makes
Allo itself build such modules, as `pytest --allo-sim` does for a test suite. `save` writes a design
for the command line.
"""

from ._campaign import mutate
from ._coverage import Coverage
from ._design import customize
from ._dropin import install
from ._errors import (
    ArgumentError,
    ConversionWarning,
    DeadlockError,
    DesignError,
    DesignWarning,
    Error,
    FaultError,
    InconclusiveError,
    InvalidError,
    LivelockError,
    MismatchError,
    RefusedError,
)
from ._module import Module, build
from ._native import __version__
from ._report import Report
from ._save import save
from ._streams import Unit
from ._sweep import Sweep

__all__ = [
    "ArgumentError",
    "ConversionWarning",
    "Coverage",
    "DeadlockError",
    "DesignError",
    "DesignWarning",
    "Error",
    "FaultError",
    "InconclusiveError",
    "InvalidError",
    "LivelockError",
    "MismatchError",
    "Module",
    "RefusedError",
    "Report",
    "Sweep",
    "Unit",
    "__version__",
    "build",
    "customize",
    "install",
    "mutate",
    "save",
]

# Tracebacks and pickles then give the public names.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
