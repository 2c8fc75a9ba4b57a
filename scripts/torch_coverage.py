"""Writes the table in docs/how-to/torch.md of what chalklm.torch covers."""

import importlib
import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs" / "how-to" / "torch.md"
HEADING = "| In | Names |\n|---|---|\n"
PLACES = ["", ".Tensor", ".autograd", ".nn", ".nn.Module", ".nn.functional", ".nn.init", ".nn.utils"]
PLACES += [".nn.utils.rnn", ".optim", ".optim.lr_scheduler", ".utils.checkpoint", ".utils.data"]
PLACES += [".utils.tensorboard", ".cuda", ".amp", ".distributed", ".distributions", ".linalg", ".testing"]
LEFT_OUT = {"bfloat16", "init_process_group", "destroy_process_group", "missing_from"}  # these only refuse
LEFT_OUT |= {"register_backward_hook", "register_full_backward_hook"}


def _names(library: str, place: str) -> dict[str, Any]:
    module, _, last = place.rpartition(".")
    holder = getattr(importlib.import_module(library + module), last) if last[:1].isupper() else None
    holder = holder or importlib.import_module(library + place)
    return {name: inspect.getattr_static(holder, name, None) for name in dir(holder) if not name.startswith("_")}


def _is_ours(thing: Any) -> bool:
    """And not only imported from elsewhere."""
    return not isinstance(thing, ModuleType) and getattr(thing, "__module__", "chalklm").startswith("chalklm")


def table() -> str:
    """The names that both libraries have. A star marks one that also has a form in place."""
    found = {}
    for place in PLACES:
        ours = {name for name, thing in _names("chalklm.torch", place).items() if _is_ours(thing)}
        if place != ".utils.tensorboard":  # which real PyTorch cannot import without TensorBoard
            ours &= _names("torch", place).keys()
        ours -= LEFT_OUT | ({"Tensor", "Optimizer", "cast", "eye"} if place not in ("", ".optim") else set())
        plain = {name for name in ours if not (name.endswith("_") and name[:-1] in ours)}
        found[f"`torch{place}`"] = {name: "\\*" * (f"{name}_" in ours) for name in plain}
    functions, methods = found["`torch`"], found["`torch.Tensor`"]
    both = {name: methods.pop(name) + functions.pop(name) for name in functions.keys() & methods.keys()}
    return HEADING + "".join(
        f"| {place} | {' '.join(f'`{name}`{names[name]}' for name in sorted(sorted(names), key=str.lower))} |\n"
        for place, names in ({"Both `torch` and `torch.Tensor`": both} | found).items()
    )


def page() -> str:
    return PAGE.read_text("utf-8").partition(HEADING)[0] + table()


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
