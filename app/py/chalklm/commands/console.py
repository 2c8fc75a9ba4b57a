"""A Python prompt beside the model in hand."""

import ast
import contextlib
import inspect
import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklm.commands import generate
from chalklm.commands.activity import need_rest
from chalklm.commands.code import MOST_PRINTED
from chalklm.commands.held import Held
from chalklm.commands.model import hold
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.graph import Array
from chalklm.models.loops import TURN, EndlessLoop, Watch, watch_loops
from chalklm.models.mistakes import cause_of

LOOP_SECONDS = 8.0
FILE = "<console>"


@dataclass(frozen=True)
class Answer:
    printed: str
    error: str | None


class _Console:
    def __init__(self) -> None:
        self.watch = Watch(LOOP_SECONDS)
        self.names: dict[str, Any] = {"__name__": "__main__", "np": np, TURN: self.watch.turn}


@command
async def run(session: Session, source: str) -> Answer:
    """Names last from one entry to the next. An entry that names `weights` gets them afresh, and may change them."""
    printed, error = io.StringIO(), None
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            await _run(session, ast.parse(source, FILE))
    except (Exception, SystemExit, EndlessLoop) as failure:
        error = cause_of(failure)
    text = printed.getvalue()
    return Answer(text[:MOST_PRINTED] + "…" * (len(text) > MOST_PRINTED), error)


async def _run(session: Session, tree: ast.Module) -> None:
    console, nodes = session.state(_Console), list(ast.walk(tree))
    names, named = console.names, {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= _helpers(session)
    held = session.need_model() if named & {"model", "tokeniser", "weights"} else session.held
    before = await held.model.read_weights() if held and "weights" in named else {}
    if held:
        names |= {"model": held.model, "tokeniser": held.tokeniser}
    if before:
        names["weights"] = {name: values.copy() for name, values in before.items()}
    weights = names.get("weights")
    if not any(isinstance(node, ast.Await | ast.AsyncFor) for node in nodes):  # one that waits can be cancelled
        watch_loops(tree)
    console.watch.restart()
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        await _evaluate(ast.Module(tree.body[:-1], []), names)
        if (value := await _evaluate(ast.Expression(last.value), names)) is not None:
            print(repr(await value if inspect.iscoroutine(value) else value))
    else:
        await _evaluate(tree, names)
    if held and before and weights:
        _write_back(session, held, before, weights)


async def _evaluate(tree: ast.Module | ast.Expression, names: dict[str, Any]) -> Any:
    mode = "exec" if isinstance(tree, ast.Module) else "eval"
    code = compile(tree, FILE, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    result = eval(code, names)
    return await result if code.co_flags & inspect.CO_COROUTINE else result


def _helpers(session: Session) -> dict[str, Any]:
    async def logits(text: str) -> Array:
        return (await generate.scores(session, text)).logits

    async def write(prompt: str = "", **sampling: Any) -> str:
        return await generate.text(session, prompt, Sampling(**sampling))

    return {"logits": logits, "generate": write}


def _write_back(session: Session, held: Held, before: dict[str, Array], after: dict[str, Any]) -> None:
    if after.keys() == before.keys() and all(np.array_equal(after[name], before[name], True) for name in before):
        return
    need_rest(session)
    if session.held is not held:
        raise ChalkError("Another model came into hand meanwhile, so no weight was changed. Run this again.")
    arrays = {name: np.asarray(values, np.float32) for name, values in after.items()}
    for name, values in arrays.items():
        if not np.isfinite(values).all():
            raise ChalkError(f"{name} would hold values that are not numbers, so no weight was changed.")
    held.model.write_weights(arrays)
    hold(session, held)
    print("The model's weights have been changed.")
