"""Has the installed Allo emit its HLS C++ for a design."""

from __future__ import annotations

import subprocess
import sys
from typing import Literal

from ._errors import bad_argument

Target = Literal["vitis_hls", "vhls"]

_PLATFORMS = {"vitis_hls": "vitis_hls", "vhls": "vivado_hls"}

# The emitter aborts on some designs, so it gets a process of its own.
_EMITTER = """
import sys
path, top, platform, wrap_io, *sys.path[:] = sys.argv[1:]
from allo.backend.hls import HLSModule, postprocess_hls_code
module = HLSModule(sys.stdin.read(), top, platform=platform, func_args={}, wrap_io=bool(wrap_io))
code = module.hls_code
if platform == "vitis_hls":
    # Allo does this only as it writes a project. It makes pointers of the top's arrays.
    code = postprocess_hls_code(code, top)
with open(path, "w", encoding="utf-8") as file:
    file.write(code)
"""


def emit(ir: str, top: str, target: Target, wrap_io: bool, path: str) -> None:
    """Write the C++ to `path`."""
    if target not in _PLATFORMS:
        raise bad_argument(f"{target!r} is no target for Vitis", "give 'vitis_hls' or 'vhls'")
    arguments = [path, top, _PLATFORMS[target], "yes" if wrap_io else "", *sys.path]
    done = subprocess.run(
        [sys.executable, "-c", _EMITTER, *arguments],
        input=ir,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        lines = done.stderr.splitlines()
        reason = next((line for line in lines if "error" in line.lower()), "it aborted")
        raise bad_argument(
            f"Allo emits no C++ for this design: {reason.strip()}",
            "install Allo, and leave out what it refuses; `emit` prints C++ without it",
        )
