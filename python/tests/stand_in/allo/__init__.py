"""A stand-in for Allo, which is not on PyPI. It has the names through which Allo builds modules.

It compiles nothing. A function's IR is its docstring, or else the design.mlir beside its source.
"""

from .customize import LLVMModule, customize

__all__ = ["LLVMModule", "customize"]
