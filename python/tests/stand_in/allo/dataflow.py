from .customize import LLVMModule, schedule_of


class LLVMOMPModule(LLVMModule):
    pass


def region():
    def mark(func):
        func.mappings = {}
        return func

    return mark


def customize(func):
    assert hasattr(func, "mappings"), "a kernel must go through allo.customize"
    return schedule_of(func)


def build(func, target):
    assert target == "simulator"
    s = customize(func)
    return LLVMOMPModule(s.module, s.top_func_name)
