import functools

from .backend.llvm import LLVMModule
from .customize import schedule_of


class LLVMOMPModule(LLVMModule):
    pass


def region():
    def mark(func):
        @functools.wraps(func)
        def wrapper():
            raise NotImplementedError

        wrapper.mappings = {}
        return wrapper

    return mark


def customize(func):
    assert hasattr(func, "mappings"), "a kernel must go through allo.customize"
    return schedule_of(func)


def build(func, target):
    assert target == "simulator"
    s = customize(func)
    return LLVMOMPModule(s.module, s.top_func_name)
