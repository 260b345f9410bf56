"""Outlines a function. Like Allo, it has a file only outside nested and called functions."""

import ast
import inspect
from dataclasses import dataclass
from types import SimpleNamespace

from .infer import parse_ast


class FuncOp:
    def __init__(self, name, ip=None, loc="unknown"):
        self.attributes, self.location = {"sym_name": SimpleNamespace(value=name)}, loc


func_d = SimpleNamespace(FuncOp=FuncOp)


@dataclass
class Context:
    names: dict
    locations: list
    file_name: str | None = None

    def copy(self):
        return Context(self.names, self.locations)


class Location:
    @staticmethod
    def file(name, line, column):
        def escaped(byte):
            return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:02X}"

        return f'"{"".join(map(escaped, name.encode()))}":{line}:{column}'

    @staticmethod
    def unknown():
        return "unknown"


class ASTBuilder:
    def __call__(self, ctx, node):
        # Allo evaluates nodes like this, which fails if their positions are not in order.
        compile(ast.Module([node], []), "<node>", "exec")
        place = (ctx.file_name, node.lineno, node.col_offset)
        ctx.locations.append(Location.file(*place) if ctx.file_name else Location.unknown())
        match node:
            case ast.FunctionDef(body=body):
                for statement in body:
                    self(ctx.copy() if isinstance(statement, ast.FunctionDef) else ctx, statement)
            case ast.Expr(value=ast.Call(func=ast.Name(id=name))):
                callee = ctx.names[name]
                source = inspect.getsource(callee) if hasattr(callee, "mappings") else callee
                self(ctx.copy(), parse_ast(source).body[0])
            case ast.AugAssign():
                self(ctx, ast.parse("made_up = 0").body[0])
            case ast.Raise():
                raise SystemExit(1)
