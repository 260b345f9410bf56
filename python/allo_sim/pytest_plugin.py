"""`pytest --allo-sim` runs a suite of Allo tests on this engine."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import pytest

from . import __version__
from ._coverage import Coverage
from ._dropin import Installation, install
from ._errors import Error
from ._save import file_name


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("allo-sim")
    group.addoption("--allo-sim", action="store_true", help="run Allo's modules on allo-sim")
    group.addoption(
        "--allo-sim-save",
        metavar="DIR",
        help="as --allo-sim, and keep each design and its calls in DIR for the command line",
    )
    group.addoption(
        "--allo-sim-allow",
        action="append",
        default=[],
        metavar="CODE",
        help="as --allo-sim, and report the findings with this code as warnings; repeatable",
    )
    group.addoption(
        "--allo-sim-overflow",
        action="store_true",
        help="as --allo-sim, and fail a call in which a value does not fit where it goes",
    )
    group.addoption(
        "--allo-sim-coverage",
        metavar="FILE",
        help="as --allo-sim, and write the lines and branches that the designs execute, as LCOV",
    )


def pytest_configure(config: pytest.Config) -> None:
    names = ("save", "allow", "overflow", "coverage")
    save, allow, overflow, coverage = (config.getoption(f"--allo-sim-{it}") for it in names)
    if save or allow or overflow or coverage or config.getoption("--allo-sim"):
        config.pluginmanager.register(
            _Plugin(Path(save).absolute() if save else None, allow, overflow)
        )
    if coverage:
        config.pluginmanager.register(_CoveragePlugin(coverage))


class _CoveragePlugin:
    """Each worker of pytest-xdist hands its counts to the controller, which writes the file."""

    def __init__(self, path: str) -> None:
        try:
            self.coverage = Coverage(path).__enter__()
        except Error as error:
            raise pytest.UsageError(f"--allo-sim-coverage: {error}") from None
        self.failure: Error | None = None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["allo_sim_coverage"] = self.coverage._counts.to_json()
            return
        try:
            self.coverage._write()
        except Error as error:
            self.failure, session.exitstatus = error, pytest.ExitCode.USAGE_ERROR

    def pytest_unconfigure(self) -> None:
        self.coverage._stop()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        counts = getattr(node, "workeroutput", {}).get("allo_sim_coverage", "{}")
        self.coverage._counts.add_json(counts)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        coverage = self.coverage
        line = f"allo-sim covered {coverage}; wrote {coverage.path}"
        if coverage.missing:
            line += f", without {', '.join(coverage.missing)}, for which there is no file"
        terminalreporter.write_line(str(self.failure or line))


class _Plugin:
    def __init__(self, save: Path | None, allow: list[str], overflow: bool) -> None:
        self.save, self.allow, self.overflow = save, allow, overflow
        self.installation: Installation | None = None
        #: Modules built here and left to Allo, in the workers of pytest-xdist.
        self.built = self.left = 0
        if save:
            try:
                save.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise pytest.UsageError(f"--allo-sim-save: {error}") from None

    def pytest_report_header(self) -> str:
        return f"allo-sim {__version__} stands in for Allo's simulator"

    def pytest_collectstart(self) -> None:
        """Tests may build as they are imported, and any conftest.py may make Allo importable."""
        with contextlib.suppress(ImportError):
            self._install()

    def pytest_collection_finish(self) -> None:
        try:
            self._install()
        except ImportError as error:
            raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self.save and self.installation:
            self.installation.save = self.save / file_name(item.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.installation:
            self.installation.uninstall()
            self.built += self.installation.built
            self.left += self.installation.left
        getattr(session.config, "workeroutput", {})["allo_sim"] = (self.built, self.left)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        built, left = getattr(node, "workeroutput", {}).get("allo_sim", (0, 0))
        self.built, self.left = self.built + built, self.left + left

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        line = f"allo-sim built {self.built} module{'' if self.built == 1 else 's'}"
        line += f", and left {self.left} to Allo" if self.left else ""
        terminalreporter.write_line(line + (f"; see {self.save}" if self.save else ""))

    def _install(self) -> None:
        if self.installation is None:
            self.installation = install(allow=self.allow, overflow=self.overflow, save=self.save)
