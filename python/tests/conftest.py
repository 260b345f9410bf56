import os
import shutil
import sys
from pathlib import Path

import pytest

STAND_IN = Path(__file__).with_name("stand_in")
sys.path.insert(0, str(STAND_IN))


@pytest.fixture
def verilator():
    if not shutil.which("verilator"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Verilator is missing")


@pytest.fixture
def with_stand_in():
    """The environment of a child process that can import the stand-in."""
    path = [str(STAND_IN), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(path)}
