"""The functions that a model or a loop can be written with, as they are shown to whoever writes one."""

import inspect
from dataclasses import dataclass

from chalklm import ops

PLUMBING = {"graph_of", "read_all"}  # the engine's own


@dataclass(frozen=True)
class Tool:
    call: str
    meaning: str


def toolbox() -> dict[str, Tool]:
    found = {}
    for name in sorted(set(ops.__all__) - PLUMBING):
        if inspect.isfunction(function := getattr(ops, name)):
            names = [
                each.name if each.default is each.empty else f"{each.name}={each.default!r}"
                for each in inspect.signature(function).parameters.values()
            ]
            meaning = (inspect.getdoc(function) or "").partition("\n\n")[0]
            found[name] = Tool(f"{name}({', '.join(names)})", " ".join(meaning.split()))
    return found
