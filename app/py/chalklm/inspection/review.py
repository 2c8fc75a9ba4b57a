"""Finds the mistakes in an edited model file or loop file, and what would run but not do what its writer meant."""

import ast
import contextlib
import io
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chalklm.backends import TooLargeError
from chalklm.backends.numpy import HOST
from chalklm.errors import ChalkError
from chalklm.generation import Generator
from chalklm.graph import Variable
from chalklm.models import GPTConfig, LanguageModel, make_model, randomness
from chalklm.models.code import code_of, parse
from chalklm.models.mistakes import File, Mistake
from chalklm.models.module import count_parameters, states_of
from chalklm.ops import graph_of
from chalklm.training.run import Run

MOST_LAYERS, MOST_TOKENS, MOST_PARAMETERS = 2, 16, 5_000_000  # the trial takes a moment on NumPy
PEEKS = (
    "This model can see later tokens, so it will copy the answers and write nonsense. "
    "Check the direction of the mask, and that the axes are back in their order before a reshape."
)


@dataclass(frozen=True)
class Remark:
    severity: Literal["error", "warning"]
    text: str
    file: File
    line: int | None
    related: list[int]  # the other lines that were running

    @classmethod
    def of(cls, mistake: Mistake) -> "Remark":
        return cls("error", mistake.text, mistake.file, mistake.line, mistake.related)


def on_reading(source: str, file: File) -> list[Remark]:
    """What can be seen without running anything."""
    try:
        tree = parse(source, file)
    except Mistake as mistake:
        return [Remark.of(mistake)]
    found = [] if file == "reward" else randomness.warnings_for(tree, file)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} | {"train", "probabilities"}
    for node in tree.body if file not in ("model", "reward") else ():
        if isinstance(node, ast.FunctionDef) and node.name not in used:
            found.append((f"Training never calls {node.name}. Call it in train.", node.lineno))
    return [Remark("warning", text, file, line, []) for text, line in found]


async def on_running(run: Run) -> list[Remark]:
    """Traces a new run's first step, which alone may print, and then all else that its files are used for."""
    code = code_of(run.model)  # what goes wrong in the original loop is laid at an edited model's door
    guard = code.guard if code else run.loop.guard
    with contextlib.suppress(TooLargeError), contextlib.closing(run):
        run.initialise()
        guard(run.driver.stepper.advance)(0, 1, [])
    with contextlib.redirect_stdout(io.StringIO()):
        guard(run.check)()
        texts = _stray_weights(run.model) if code else []
        with contextlib.suppress(ChalkError):  # the file may work at its own size alone
            texts += [PEEKS] * bool(code and await _looks_ahead(run.model.config, code.source))
    return [Remark("warning", text, "model", None, []) for text in texts]


def _stray_weights(model: LanguageModel) -> list[str]:
    """Traces the model as generation will, and compares the weights that it uses with those that it owns."""
    nodes = graph_of(lambda ids: {"": model.logits(ids)}, ids=(1, model.config.context)).nodes
    used, owned = {node for node in nodes if isinstance(node, Variable)}, model.parameters()
    texts = []
    if strays := used - {state.node for state in states_of(model).values()}:
        texts.append(
            f"A parameter of shape {min(node.shape for node in strays)} belongs to no module, so it stays at zero. "
            "Make it in __init__, and keep it in an attribute, a list or a dictionary."
        )
    if idle := [name for name, weight in owned.items() if weight.node not in used]:
        texts.append(f"These weights are counted but never used: {', '.join(idle[:3])}{' …' * (len(idle) > 3)}")
    return texts


async def _looks_ahead(config: GPTConfig, source: str) -> bool:
    """Whether the logits depend on later tokens, in a short, shallow model. False if even that is too large to try."""
    config = replace(config, layers=min(config.layers, MOST_LAYERS), context=min(config.context, MOST_TOKENS))
    model, noise = make_model(config, source), np.random.default_rng(0)
    if count_parameters(model) > MOST_PARAMETERS or config.context < 2:
        return False
    for weight in model.parameters().values():  # one that starts at zero would hide what comes before it
        weight.write(weight.value + noise.standard_normal(weight.shape, np.float32) / config.width**0.5)
    ids, half = noise.integers(config.vocab_size, size=config.context), config.context // 2
    other = np.concatenate([ids[:half], (ids[half:] + 1) % config.vocab_size])
    with contextlib.closing(Generator(model, HOST, use_cache=False)) as generator:
        first, second = [(await generator.logits(text))[:half] for text in (ids, other)]
    return bool(np.abs(first - second).max() > 1e-4 * np.abs(first).max())
