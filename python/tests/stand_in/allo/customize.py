import inspect
from pathlib import Path


class LLVMModule:
    def __init__(self, mod, top_func_name, ext_libs=None):
        self.top_func_name, self.ext_libs = top_func_name, ext_libs

    def __call__(self, *args):
        return "ran on Allo"


class MlirModule:
    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


class Schedule:
    def __init__(self, text, top_func_name, ext_libs=()):
        self.module, self.top_func_name = MlirModule(text), top_func_name
        self.ext_libs = list(ext_libs)

    def build(self):
        return LLVMModule(self.module, top_func_name=self.top_func_name, ext_libs=self.ext_libs)


def customize(fn):
    assert not hasattr(fn, "mappings"), "a region must go through allo.dataflow"
    return schedule_of(fn)


def schedule_of(fn):
    # Allo reads constants from its callers' frames, so a library in between must not add any.
    for frame, *_ in inspect.stack(0):
        if frame.f_globals.get("__name__", "").startswith("allo_sim"):
            assert frame.f_code.co_name in ("build", "customize")
    text = fn.__doc__ or Path(inspect.getfile(fn)).with_name("design.mlir").read_text()
    return Schedule(text, fn.__name__)
