"""What all optimisers share. A group's whole update is noted as one call, and a step ends with a run."""

from __future__ import annotations

import collections
import copy
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from chalklm import ops
from chalklm.torch.autograd import enable_grad, no_grad
from chalklm.torch.engine.running import flush, record_several
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import RESIDENT, Varying
from chalklm.torch.functions.creation import full
from chalklm.torch.handle import Tensor, is_leaf
from chalklm.torch.nn.module import clear_gradients

Group = dict[str, Any]


class Optimizer:
    """A program's own optimiser writes `step`, as in PyTorch."""

    def __init__(self, params: Iterable[Any], defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError("params argument given to the optimizer should be an iterable of Tensors or dicts")
        if not (given := list(params)):
            raise ValueError("optimizer got an empty parameter list")
        self.defaults, self.param_groups = defaults, list[Group]()
        self.state: dict[Tensor, Any] = collections.defaultdict(dict)
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: Group) -> None:
        given = param_group["params"]
        parameters = [given] if isinstance(given, Tensor) else [x[1] if isinstance(x, tuple) else x for x in given]
        if not all(isinstance(x, Tensor) and x.is_leaf for x in parameters):
            raise ValueError("can't optimize a non-leaf Tensor, or anything that is not a Tensor")
        if not set(map(id, parameters)).isdisjoint(map(id, self._parameters())):
            raise ValueError("some parameters appear in more than one parameter group")
        param_group.update(self.defaults | param_group, params=parameters)
        self.param_groups.append(param_group)

    def _parameters(self) -> list[Tensor]:
        return [x for group in self.param_groups for x in group["params"]]

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self._parameters(), set_to_none)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        numbers = {id(x): n for n, x in enumerate(self._parameters())}
        groups = [group | {"params": [numbers[id(x)] for x in group["params"]]} for group in self.param_groups]
        return {"state": {numbers[id(x)]: state for x, state in self.state.items()}, "param_groups": groups}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        groups, saved = state_dict["param_groups"], copy.deepcopy(state_dict["state"])
        if [len(group["params"]) for group in groups] != [len(group["params"]) for group in self.param_groups]:
            raise ValueError("loaded state dict has parameter groups that don't match the optimizer's")
        named = dict(zip((n for group in groups for n in group["params"]), self._parameters(), strict=True))
        self.state = collections.defaultdict(dict, {named[n]: state for n, state in saved.items()})
        for group, new in zip(self.param_groups, groups, strict=True):
            group.update(new, params=group["params"])

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for n, group in enumerate(self.param_groups):
            lines += [
                f"Parameter Group {n}",
                *(f"    {key}: {group[key]}" for key in sorted(group) if key != "params"),
                "",
            ]
        return "\n".join(lines) + ")"


def _results(kinds: Any, formula: Any, numbers: int, width: int, flags: Any) -> list[Any]:
    return [kind for n, kind in enumerate(kinds[numbers:]) if n % width]


@op(specs=_results)
def _update(*given: Any) -> list[ops.Tensor]:
    """After the numbers come each parameter's gradient, itself and its state: `width` tensors."""
    *tensors, formula, numbers, width, flags = given
    each = range(numbers, len(tensors), width)
    return [new for at in each for new in formula(*tensors[:numbers], *flags, *tensors[at : at + width])]


class Compiled(Optimizer):
    """Its `formula` takes (*numbers, *flags, gradient, weight, *state), and gives the new weight and state."""

    formula: ClassVar[Any]

    def __init__(self, params: Iterable[Any], **defaults: Any) -> None:
        for name, value in defaults.items():
            if isinstance(value, float | int) and value < 0:
                raise ValueError(f"Invalid {'learning rate' if name == 'lr' else name}: {value}")
        super().__init__(params, defaults)

    def state_names(self, group: Group) -> tuple[str, ...]:
        raise NotImplementedError

    def settings(self, group: Group, step: int) -> tuple[list[float], tuple[Any, ...]]:
        """The formula's numbers, which may change freely, and its flags, for which it is compiled."""
        raise NotImplementedError

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        loss = enable_grad(closure)() if closure else None
        with no_grad():
            for group in self.param_groups:
                self._note(group)
        flush()
        return loss

    def _note(self, group: Group) -> None:
        names = self.state_names(group)
        by_step: dict[int, tuple[list[Any], list[Any]]] = {}
        for x in group["params"]:
            if x._watch is None or (gradient := x._watch.grad) is None:
                continue
            state, cells = self.state[x], [x._cell.source if is_leaf(x._cell) else x._cell]
            for name in names:
                if state.get(name) is None:
                    state.setdefault("step", 0)
                    state[name] = full(x.shape, group.get("initial_accumulator_value", 0), dtype=x.dtype)
                cells.append(state[name]._cell)
            state["step"] = step = int(state.get("step", bool(names))) + 1
            values, written = by_step.get(step) or by_step.setdefault(step, ([], []))
            values.append(gradient._cell.current())
            written += cells
            for cell in cells:
                if not cell.value.flags & RESIDENT:
                    cell.reside()
                values.append(cell.current())
        for step, (values, written) in by_step.items():
            numbers, flags = self.settings(group, step)
            options = type(self).formula, len(numbers), len(names) + 2, flags
            for cell, new in zip(
                written, record_several(_update, [*map(Varying, numbers), *values], options), strict=True
            ):
                cell.write(new)
