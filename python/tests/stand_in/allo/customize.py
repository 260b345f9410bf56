import inspect
import re
from pathlib import Path
from types import SimpleNamespace

from .backend.llvm import LLVMModule
from .ir.builder import ASTBuilder, Context, FuncOp
from .ir.infer import parse_ast


class MlirModule:
    def __init__(self, text):
        self.text, self.operation = text, self

    def get_asm(self, enable_debug_info=False):
        return self.text if enable_debug_info else re.sub(r" loc\(.*\)", "", self.text)

    def __str__(self):
        return self.get_asm()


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
    # Allo reads constants and functions from its callers' frames, so a library must not add any.
    for frame, *_ in inspect.stack(0):
        is_ours = frame.f_globals.get("__name__", "").startswith("allo_sim")
        if is_ours and frame.f_code.co_name not in ("build", "customize"):
            values = frame.f_locals.values()
            assert not any(isinstance(it, int | float) or inspect.isfunction(it) for it in values)
    beside = Path(inspect.getfile(inspect.unwrap(fn))).with_name("design.mlir")
    text = fn.__doc__ or (beside.read_text() if beside.exists() else outline(fn))
    return Schedule(text, fn.__name__)


def outline(fn):
    ctx = Context(inspect.unwrap(fn).__globals__, [], inspect.getfile(fn))
    ASTBuilder()(ctx, parse_ast(fn).body[0])
    top = FuncOp(fn.__name__, loc=ctx.locations[0])
    if hasattr(fn, "mappings"):
        top = FuncOp(name=fn.__name__, ip=SimpleNamespace(ref_operation=top))
    body = [f"%{k} = arith.constant 0 : i8 loc({it})" for k, it in enumerate(ctx.locations)][1:]
    return "\n".join([f"func.func @{fn.__name__}() {{", *body, f"return }} loc({top.location})\n"])
