"""Finds the randomness that tracing would freeze in an edited file, without running it."""

import ast
import re

SOURCES = ("random.", "numpy.random.", "secrets.", "os.urandom.")
IN_TORCH = ("torch.rand", "torch.normal.", "torch.bernoulli.", "torch.multinomial.")
WARNINGS = {
    "model": "Python's own randomness is drawn once, when the model is traced, and then stays the same at every step. "
    "Use random(shape) or dropout(x, rate) from chalklm.ops, and Parameter(..., std=...) for starting values.",
    "loop": "Python's own randomness is drawn only once under jit, and a resumed run does not repeat it unless it is "
    "seeded by the step. Use random(shape) from chalklm.ops, or numpy.random.default_rng([settings.seed, i]).",
    "torch": "These random numbers are drawn once, when the model is traced, and then stay the same at every step. "
    "Only dropout is drawn afresh.",
}


def _seeded_by_step(call: ast.Call) -> bool:
    """Such as default_rng([seed, i]).integers(…)."""
    return bool(re.search(r"default_rng\([\[(]", ast.unparse(call)))


def warnings_for(tree: ast.Module, file: str) -> list[tuple[str, int]]:
    """Each with its line. A PyTorch file may hold a whole program, of which only `forward` is traced."""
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

    kind, sources, traced = "model" if file == "model" else "loop", tuple[str, ...](SOURCES), list[ast.AST]([tree])
    if file == "model" and any(name.partition(".")[0] == "torch" for name in imported.values()):
        kind, sources = "torch", SOURCES + IN_TORCH
        traced = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name == "forward"]
    calls = (node for part in traced for node in ast.walk(part) if isinstance(node, ast.Call))
    lines = {call.lineno for call in calls if origin(call.func).startswith(sources) and not _seeded_by_step(call)}
    return [(WARNINGS[kind], line) for line in sorted(lines)]
