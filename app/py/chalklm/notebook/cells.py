"""A cell's text as a syntax tree: IPython's magics become calls, and each loop gets a place to be interrupted."""

import ast
import re

MAGIC, DUE, PAUSE = "__magic__", "__due__", "__pause__"  # what the kernel must call its three helpers
_MAGIC_LINE = re.compile(r"(\s*)([%!].*)")


def parse(source: str, file: str) -> ast.Module:
    """Only a line that Python cannot read is taken for a magic, so one in a string or a formula stays."""
    lines = source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), file)
        except SyntaxError as error:
            place = min(error.lineno or 1, len(lines)) - 1
            if not (found := _MAGIC_LINE.fullmatch(lines[place])):
                raise
            indent, magic = found.groups()
            timed = magic.removeprefix("%time ").strip() if magic.startswith("%time ") else ""
            lines[place] = f"{indent}{MAGIC}({magic!r})" + f"; {timed}" * bool(timed)


def imports(tree: ast.Module) -> set[str]:
    """The top-level names of the modules that it asks for."""
    nodes = list(ast.walk(tree))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in names}


def add_pauses(node: ast.AST, awaiting: bool) -> None:
    """Begins the body of each loop with a pause, if one is due. With `awaiting`, loops outside functions await it."""
    for child in ast.iter_child_nodes(node):
        add_pauses(child, awaiting and not isinstance(child, ast.FunctionDef | ast.ClassDef))
    if isinstance(node, ast.For | ast.While):
        (pause,) = ast.parse(f"if {DUE}(): await {PAUSE}(True)" if awaiting else f"if {DUE}(): {PAUSE}()").body
        for part in ast.walk(pause):
            ast.copy_location(part, node.test if isinstance(node, ast.While) else node.target)
        node.body.insert(0, pause)
