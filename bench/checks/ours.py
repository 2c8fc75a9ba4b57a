"""Our side of each case. It needs NumPy alone, so it runs in the browser too."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.checks.op_case import RANDOM_KEY, Arrays, OpCase
from bench.checks.op_cases import OP_CASES
from bench.checks.trajectories import BETAS, CLIP, MOMENTUM, STEPS, TEMPERATURE, TRAJECTORIES, WEIGHT_DECAY, Trajectory
from chalklm import examples, ops
from chalklm.backends import Backend
from chalklm.backends.numpy import HOST
from chalklm.devices.profiling import run_on
from chalklm.files.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from chalklm.graph import Array, Graph, Node, marked
from chalklm.graph.variable import as_bytes
from chalklm.models import make_model
from chalklm.ops.autodiff import gradients
from chalklm.training.loop import Loop
from chalklm.training.presets import plan_run
from chalklm.training.run import Run


def as_weight(values: Array) -> ops.State:
    weight = ops.State(values.shape)
    weight.write(values)
    return weight


def trace_op(case: OpCase, seed: int, half: bool = False) -> tuple[Graph, Arrays]:
    """A graph that gives the case's value and gradients, and what to feed it."""
    feeds = {f"input {number}": values for number, values in enumerate(case.make_inputs(seed))}
    numbers = [name for name, values in feeds.items() if values.dtype == np.float32]
    upstream: dict[str, Array] = {}

    def traced(**inputs: ops.Tensor) -> dict[str, ops.Tensor]:
        if half:  # only what depends on a weight is kept in f16
            inputs |= {name: as_weight(feeds[name]) for name in numbers}
        with marked(relaxed=True):
            value = case.ours(ops, *inputs.values())
        upstream["upstream"] = case.upstream(seed, value.shape)
        seeded = ops.Tensor(Node("input", (), value.shape, name="upstream"))
        found = gradients(value, [inputs[name] for name in numbers], seeded)
        return {"value": value} | {f"gradient of {name}": part for name, part in zip(numbers, found, strict=True)}

    graph = ops.graph_of(traced, training=True, **{name: values.shape for name, values in feeds.items()})
    return graph, feeds | upstream | {"key": RANDOM_KEY}


async def draws(shape: tuple[int, ...]) -> Arrays:
    """The numbers of a plan's first random op, from NumPy. Every back end must draw the same."""
    return await HOST.once(ops.graph_of(lambda: {"draws": ops.random(shape)}, training=True), key=RANDOM_KEY)


async def run_op(backend: Backend, case: OpCase, seed: int, half: bool, defined: bool) -> Arrays:
    graph, feeds = trace_op(case, seed, half)
    program = await backend.compile(graph.expand(lambda node: False) if defined else graph, half)
    try:
        results = await program.once(**feeds)
    finally:
        program.close()
    return results | await draws(case.shape(seed, case.draws)) if case.draws else results


def new_run(backend: Backend, case: Trajectory, seed: int, half: bool) -> Run:
    size, recipe = case.size, case.architecture.removesuffix("-learned")
    changes = {"layers": size.layers, "heads": size.heads, "width": size.width, "context": size.context}
    changes |= {"steps": STEPS, "batch": size.batch, "seed": seed, "validate_every": 0}
    wanted: dict[str, Any] = {**changes, "precision": "mixed" if half else "f32", **case.settings}
    if recipe != "default":  # which is taken just as users get it
        wanted |= {"optimiser": case.optimiser, "learning_rate": case.rate, "warmup": 0, "decay": 0.0}
        wanted |= {
            "beta1": BETAS[0],
            "beta2": BETAS[1],
            "momentum": MOMENTUM,
            "weight_decay": WEIGHT_DECAY,
            "clip": CLIP,
        }
        wanted |= {"position": "learned"} if case.architecture == "v1-learned" else {}
    config, settings = plan_run("tiny", recipe, size.vocab_size, wanted)
    files = (Path(examples.__file__).parent / folder / f"{case.example}.py" for folder in (".", "loops"))
    code, loop = (file.read_text(encoding="utf-8") if file.exists() else None for file in files)
    # Something to learn: a few ids are much more common than the rest.
    tokens = (np.random.RandomState(seed).zipf(1.5, 2000) % size.vocab_size).astype(np.uint16)
    run = run_on(tokens, make_model(replace(config, vocab_size=size.vocab_size), code), settings, backend)
    run.loop = Loop(loop)
    return run.initialise()


async def finish(run: Run, until: int | None = None) -> Checkpoint:
    async for _ in run.train(until):
        pass
    run.close()
    write_checkpoint(file := io.BytesIO(), await Checkpoint.of(run))
    return read_checkpoint(file, "run")


async def run_trajectory(backend: Backend, case: Trajectory, seed: int, half: bool) -> Arrays:
    """The run's losses, with the weights that it began from and the windows that it drew.

    An example also gives its last weights' loss, its sampler's probabilities, and whether it resumed bit for bit.
    """
    run = new_run(backend, case, seed, half)
    results = {f"weight {name}": await weight.read() for name, weight in run.model.parameters().items()}
    batches = [run.batches().batch(step) for step in range(STEPS + 1)]
    results["windows"] = np.array([np.concatenate([inputs[:, :1], targets], 1) for inputs, targets, _ in batches])
    if case.example is None:
        await finish(run)
        return results | {"losses": np.array(run.history.losses)}
    resumed = (await finish(run, 4)).restored(run_code=True)
    resumed.corpus, resumed.backend = run.corpus, backend
    whole, again = await finish(run), await finish(resumed)
    assert whole.run and again.run
    pairs = (whole.weights, again.weights), (whole.run.arrays, again.run.arrays)
    same = all(as_bytes(first[name]) == as_bytes(second[name]) for first, second in pairs for name in first)

    def afterwards(tokens: ops.Tensor) -> dict[str, ops.Tensor]:
        losses, logits = run.loop.predict(run.model, tokens[:, :-1], tokens[:, 1:], run.settings)
        return {
            "last loss": losses.mean(),
            "probabilities": run.loop.probabilities(logits[0, -1], ops.full((), TEMPERATURE)),
        }

    tokens = results["windows"][-1]
    results |= await backend.once(ops.graph_of(afterwards, tokens=tokens.shape), tokens=tokens)
    return results | {"losses": np.array(run.history.losses), "resumed": np.array(float(same))}


async def run_case(backend: Backend, name: str, seed: int = 0, half: bool = False, defined: bool = False) -> Arrays:
    """With `half`, in mixed precision. With `defined`, each fused op is replaced by its definition."""
    if name in TRAJECTORIES:
        return await run_trajectory(backend, TRAJECTORIES[name], seed, half)
    return await run_op(backend, OP_CASES[name], seed, half, defined)
