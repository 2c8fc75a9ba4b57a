"""Finds Python's own randomness in a model file, without running it."""

import ast

SOURCES = ("random.", "numpy.random.", "secrets.", "os.urandom.")
WARNING = (
    "Python's own randomness is drawn once, when the model is recorded, and then stays the same at every step. "
    "Use random(shape) or dropout(x, rate) from chalklm.ops, and Parameter(..., std=...) for starting values."
)


def random_lines(tree: ast.Module) -> list[int]:
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            imported |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}

    def origin(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{origin(node.value)}{node.attr}."
        return f"{imported.get(node.id, '')}." if isinstance(node, ast.Name) else "."

    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return sorted({call.lineno for call in calls if origin(call.func).startswith(SOURCES)})
