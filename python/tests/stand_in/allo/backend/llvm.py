class LLVMModule:
    def __init__(self, mod, top_func_name, ext_libs=None):
        self.top_func_name, self.ext_libs = top_func_name, ext_libs

    def __call__(self, *args):
        return "ran on Allo"
