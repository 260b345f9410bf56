import ast
import inspect
import textwrap


def parse_ast(source):
    """A function's lines are those of its file, and its columns those of a dedented copy."""
    if isinstance(source, str):
        return ast.parse(source)
    lines, first = inspect.getsourcelines(source)
    tree = ast.parse(textwrap.dedent("".join(lines).expandtabs(4)))
    return ast.increment_lineno(tree, first - 1)
