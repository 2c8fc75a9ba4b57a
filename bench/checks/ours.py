"""Our side of each case. It needs NumPy alone, so it runs in the browser too."""

from dataclasses import replace

import numpy as np

from bench.checks import trajectories
from bench.checks.op_case import RANDOM_KEY, Arrays, OpCase
from bench.checks.op_cases import OP_CASES
from bench.checks.trajectories import STEPS, TRAJECTORIES, Trajectory
from chalklm import ops
from chalklm.backends import Backend, open_backend
from chalklm.data import Corpus, Split
from chalklm.graph import Array, Graph, tracing
from chalklm.models import GPT
from chalklm.training import Trainer, TrainSettings, plan_run


def as_weight(values: Array) -> ops.State:
    weight = ops.State(values.shape)
    weight.write(values)
    return weight


def trace_op(case: OpCase, seed: int, half: bool = False) -> tuple[Graph, Arrays]:
    """A graph that gives the case's value and gradients, and what to feed it."""
    feeds = {f"input {number}": values for number, values in enumerate(case.make_inputs(seed))}
    numbers = [name for name, values in feeds.items() if values.dtype == np.float32]
    with tracing(fresh=True, training=True):
        inputs = {name: ops.feed(name, values.shape) for name, values in feeds.items()}
        if half:  # only what depends on a weight is kept in f16
            inputs |= {name: as_weight(feeds[name]) for name in numbers}
        with tracing(relaxed=True):
            value = case.ours(ops, *inputs.values())
        found = ops.gradients(value, [inputs[name] for name in numbers], ops.feed("upstream", value.shape))
    outputs = {"value": value} | {f"gradient of {name}": part for name, part in zip(numbers, found, strict=True)}
    return ops.make_graph(outputs), feeds | {"upstream": case.upstream(seed, value.shape), "key": RANDOM_KEY}


async def draws(shape: tuple[int, ...]) -> Arrays:
    """The numbers of a plan's first random op, from NumPy. Every back end must draw the same."""
    with tracing(fresh=True, training=True):
        graph = ops.make_graph({"draws": ops.random(shape)})
    program = await (await open_backend("numpy")).compile(graph)
    return await program.once(key=RANDOM_KEY)


async def run_op(backend: Backend, case: OpCase, seed: int, half: bool, defined: bool) -> Arrays:
    graph, feeds = trace_op(case, seed, half)
    program = await backend.compile(graph.expand(lambda node: False) if defined else graph, half)
    try:
        results = await program.once(**feeds)
    finally:
        program.close()
    return results | await draws(case.shape(seed, case.draws)) if case.draws else results


async def run_trajectory(backend: Backend, case: Trajectory, seed: int, half: bool) -> Arrays:
    """The losses of the page's trainer, with the weights that it began from and the windows that it drew."""
    size = case.size
    config, _ = plan_run("tiny", case.architecture.removesuffix("-learned"), size.vocab_size)
    config = replace(
        config,
        vocab_size=size.vocab_size,
        context=size.context,
        layers=size.layers,
        heads=size.heads,
        width=size.width,
        position="learned" if case.architecture == "v1-learned" else config.position,
    )
    settings = TrainSettings(
        steps=STEPS,
        batch=size.batch,
        seed=seed,
        optimiser=case.optimiser,
        rate=case.rate,
        warmup=0,
        decay=0.0,
        beta1=trajectories.BETAS[0],
        beta2=trajectories.BETAS[1],
        momentum=trajectories.MOMENTUM,
        weight_decay=trajectories.WEIGHT_DECAY,
        clip=trajectories.CLIP,
        validate_every=0,
        precision="mixed" if half else "f32",
        **case.settings,
    )
    # Something to learn: a few ids are much more common than the rest.
    tokens = (np.random.RandomState(seed).zipf(1.5, 2000) % size.vocab_size).astype(np.uint16)
    model = GPT(config).initialise(seed)
    weights = {f"weight {name}": values for name, values in (await model.read_weights()).items()}
    trainer = Trainer(model, Corpus(Split(tokens), Split(tokens[:0])), settings, backend)
    windows, _ = trainer.batches.take(0, STEPS * size.batch)
    async for _ in trainer.run():
        pass
    trainer.close()
    return {"losses": np.array(trainer.history.losses), "windows": windows.reshape(STEPS, size.batch, -1), **weights}


async def run_case(backend: Backend, name: str, seed: int = 0, half: bool = False, defined: bool = False) -> Arrays:
    """With `half`, in mixed precision. With `defined`, each fused op is replaced by its definition."""
    if name in TRAJECTORIES:
        return await run_trajectory(backend, TRAJECTORIES[name], seed, half)
    return await run_op(backend, OP_CASES[name], seed, half, defined)
