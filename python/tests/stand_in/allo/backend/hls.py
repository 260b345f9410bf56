"""The stand-in's emitter, which has the C++ of one design, and aborts on any other as Allo may."""

import os
from pathlib import Path

KERNEL = Path(__file__).parents[5] / "tests" / "designs" / "allo-cpp" / "relay.cpp"


class HLSModule:
    def __init__(self, mod, top_func_name, platform, func_args, wrap_io):
        if top_func_name != "relay":
            os.abort()
        self.hls_code = f"// {platform}, wrap_io={wrap_io}\n{KERNEL.read_text()}"


def postprocess_hls_code(hls_code, top):
    return f"// the project of {top}\n{hls_code}"
