"""A stand-in for Allo, which is not on PyPI. It has the names through which Allo builds modules.

It compiles nothing. A function's IR is its docstring, or else the design.mlir beside its source, or
else an outline with one operation for each statement, which loses its locations as Allo's IR does.
"""

from .backend.llvm import LLVMModule
from .customize import customize

__all__ = ["LLVMModule", "customize"]
