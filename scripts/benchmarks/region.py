"""Prints dataflow regions of 32-bit integers, with a memory for each variable as Allo has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

ARRAY = "memref<1xi32>"
Operand = str | int


class Kernel:
    """One unit. Its methods add operations, and return their results."""

    def __init__(self, region: "Region") -> None:
        self.region = region
        self.lines: list[str] = []
        self.ports = {"%n": ARRAY, "%out": region.out}

    def op(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def value(self, operand: Operand, ty: str = "i32") -> str:
        return operand if isinstance(operand, str) else self.op(f"arith.constant {operand} : {ty}")

    def arith(self, name: str, a: Operand, b: Operand) -> str:
        return self.op(f"arith.{name} {self.value(a)}, {self.value(b)} : i32")

    def compare(self, predicate: str, a: Operand, b: Operand) -> str:
        return self.arith(f"cmpi {predicate},", a, b)

    def negate(self, bit: str) -> str:
        return self.op(f"arith.xori {bit}, {self.op('arith.constant true')} : i1")

    def variable(self, initial: Operand) -> str:
        variable = self.op("memref.alloc() : memref<i32>")
        self.set(variable, initial)
        return variable

    def read(self, variable: str) -> str:
        return self.op(f"affine.load {variable}[] : memref<i32>")

    def set(self, variable: str, value: Operand) -> None:
        self.lines.append(f"affine.store {self.value(value)}, {variable}[] : memref<i32>")

    def add_to(self, variable: str, value: Operand) -> None:
        self.set(variable, self.arith("addi", self.read(variable), value))

    def random(self, state: str) -> str:
        """The next number of a linear congruential generator."""
        number = self.arith("addi", self.arith("muli", self.read(state), 1664525), 1013904223)
        self.set(state, number)
        return number

    def array(self, size: int) -> Callable[[str, Operand | None], str]:
        """An array of zeros. The function loads an element, and then stores the value, if any."""
        ty = f"memref<{size}xi32>"
        array = self.op(f"memref.alloc() : {ty}")
        self.lines.append(f"linalg.fill ins({self.value(0)} : i32) outs({array} : {ty})")

        def exchange(index: str, value: Operand | None) -> str:
            element = f"{array}[{self.op(f'arith.index_cast {index} : i32 to index')}] : {ty}"
            old = self.op(f"memref.load {element}")
            if value is not None:
                self.lines.append(f"memref.store {self.value(value)}, {element}")
            return old

        return exchange

    def rounds(self) -> str:
        return self.op(f"affine.load %n[0] : {ARRAY}")

    def output(self, place: int, variable: str) -> None:
        self.lines.append(f"affine.store {self.read(variable)}, %out[{place}] : {self.region.out}")

    def stream(self, name: str) -> str:
        self.ports[f"%{name}"] = self.region.streams[name]
        return self.ports[f"%{name}"]

    def get(self, name: str) -> str:
        return self.op(f"allo.stream_get(%{name}, []) : {self.stream(name)} -> i32")

    def put(self, name: str, token: str) -> None:
        self.lines.append(
            f"allo.stream_put(%{name}, [], {token}) : {self.stream(name)} contains i32"
        )

    def is_ready(self, probe: str, name: str) -> str:
        """Whether the stream is not `empty`, or not `full`."""
        return self.negate(self.op(f"allo.stream_{probe}(%{name}, []) : {self.stream(name)} -> i1"))

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        self.lines.append(f"scf.if {condition} {{")
        yield
        self.lines.append("}")

    def otherwise(self) -> None:
        self.lines.append("} else {")

    @contextmanager
    def repeat(self, count: Operand) -> Iterator[str]:
        index = f"%i{len(self.lines)}"
        if isinstance(count, int):
            self.lines.append(f"affine.for {index} = 0 to {count} {{")
        else:
            upper = self.op(f"arith.index_cast {count} : i32 to index")
            bounds = f"{self.value(0, 'index')} to {upper} step {self.value(1, 'index')}"
            self.lines.append(f"scf.for {index} = {bounds} {{")
        yield self.op(f"arith.index_cast {index} : index to i32")
        self.lines.append("}")

    @contextmanager
    def until(self, variable: str, goal: str) -> Iterator[None]:
        self.lines.append("scf.while : () -> () {")
        self.lines.append(f"scf.condition({self.compare('slt', self.read(variable), goal)})")
        self.lines.append("} do {")
        yield
        self.lines.append("scf.yield\n}")


class Region:
    """A top whose first argument counts its rounds, and whose second has its `outputs`."""

    def __init__(self, outputs: int, depths: dict[str, int]) -> None:
        self.outputs, self.out = outputs, f"memref<{outputs}xi32>"
        self.streams = {name: f"!allo.stream<i32, {depth}>" for name, depth in depths.items()}
        self.kernels: dict[str, Kernel] = {}

    def kernel(self, name: str) -> Kernel:
        return self.kernels.setdefault(name, Kernel(self))

    def text(self) -> str:
        lines, calls = [], []
        for name, kernel in self.kernels.items():
            ports = ", ".join(f"{port}: {ty}" for port, ty in kernel.ports.items())
            lines += [f"func.func @{name}({ports}) attributes {{df.kernel}} {{", *kernel.lines]
            lines.append("return\n}")
            types = ", ".join(kernel.ports.values())
            calls.append(f"call @{name}({', '.join(kernel.ports)}) : ({types}) -> ()")
        lines.append(f"func.func @top(%n: {ARRAY}, %out: {self.out}) attributes {{dataflow}} {{")
        for name, ty in self.streams.items():
            lines.append(f'%{name} = allo.stream_construct() {{name = "{name}"}} : {ty}')
        return "\n".join([*lines, *calls, "return\n}\n"])
