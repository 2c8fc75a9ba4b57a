"""PyTorch's side of each case, and the comparison."""

import re
from unittest import mock

import numpy as np
import torch

from bench.checks import trajectories
from bench.checks.examples import IN_PYTORCH, Plain
from bench.checks.op_case import Arrays, OpCase
from bench.checks.op_cases import OP_CASES
from bench.checks.trajectories import TRAJECTORIES, Trajectory
from bench.pytorch.model import GPT

# An op's error is a share of the largest number in its result; a loss's is absolute.
OP_TOLERANCE, HALF_OP_TOLERANCE = 1e-4, 1e-2
LOSS_TOLERANCE, HALF_LOSS_TOLERANCE = 1e-4, 2e-2

# Our names for the weights, piece by piece, as PyTorch's model has them.
RENAMES = {
    r"^(embedding|positions|head)$": r"\1.weight",
    r"attention\.qkv": "qkv",
    r"attention\.out": "attention_out",
    r"mlp\.up": "hidden",
    r"mlp\.down": "mlp_out",
    r"mlp\.(router|experts)": r"experts.\1",
    r"gain$": "weight",
}


def expected_op(case: OpCase, seed: int, ours: Arrays) -> Arrays:
    """The value and the gradients, in f64."""
    given = map(torch.from_numpy, case.make_inputs(seed))
    inputs = [x.double().requires_grad_() if x.is_floating_point() else x.long() for x in given]
    draws = [torch.tensor(ours["draws"])] if case.draws else []
    value = (case.theirs or case.ours)(torch, *inputs, *draws)
    if value.requires_grad:
        value.backward(torch.from_numpy(case.upstream(seed, tuple(value.shape))))
    found = {f"gradient of input {number}": x.grad.numpy() for number, x in enumerate(inputs) if x.grad is not None}
    return {"value": value.detach().numpy(), **found}


def load_model(case: Trajectory, ours: Arrays) -> Plain:
    """Our matrices are (inputs, outputs), and PyTorch's the other way round."""
    weights = {}
    for name in (name for name in ours if name.startswith("weight ")):
        values, theirs = torch.tensor(ours[name]), name.removeprefix("weight ")
        for pattern, replacement in RENAMES.items():
            theirs = re.sub(pattern, replacement, theirs)
        weights[theirs] = values.t() if theirs.startswith("blocks.") else values
    example = IN_PYTORCH[case.example](GPT(case.size, case.architecture))
    example.model.load_state_dict(weights, strict=False)
    assert weights.keys() == dict(example.model.named_parameters()).keys()
    return example


def make_optimisers(case: Trajectory, model: GPT) -> list[torch.optim.Optimizer]:
    """Only matrices decay; and beside Muon, which takes those of the blocks, nothing else does."""
    if model.head is not None:  # the default recipe, as the manual gives it
        tables = [{"params": [model.embedding.weight], "lr": 0.025 / 4}]
        tables += [{"params": [model.head.weight], "lr": 0.025 * 24 / case.size.width}]
        return [
            torch.optim.Muon(model.blocks.parameters(), 0.025, weight_decay=0.03, momentum=0.9, ns_steps=4),
            torch.optim.AdamW(tables, betas=(0.8, 0.95), weight_decay=0.0),
        ]
    rate, betas, decay = case.rate, trajectories.BETAS, trajectories.WEIGHT_DECAY
    matrices = [weight for weight in model.parameters() if weight.ndim == 2]
    gains = [weight for weight in model.parameters() if weight.ndim == 1]
    if case.optimiser == "adamw":
        groups = [{"params": matrices, "weight_decay": decay}, {"params": gains, "weight_decay": 0.0}]
        return [torch.optim.AdamW(groups, rate, betas)]
    return [
        torch.optim.Muon(model.blocks.parameters(), rate, weight_decay=decay, momentum=trajectories.MOMENTUM),
        torch.optim.AdamW(model.embedding.parameters(), rate, betas, weight_decay=0.0),
    ]


def expected_trajectory(case: Trajectory, ours: Arrays) -> Arrays:
    """The losses from the weights that we began with, on the windows that we drew."""
    example = load_model(case, ours)
    model, losses = example.model, []
    *batches, last = torch.from_numpy(ours["windows"].astype(np.int64))
    optimisers = make_optimisers(case, model)
    factor = (lambda step: 1 - step / len(batches)) if case.architecture == "default" else example.rate_factor
    schedulers = [torch.optim.lr_scheduler.LambdaLR(optimiser, factor) for optimiser in optimisers]
    for step, windows in enumerate(batches):
        model.zero_grad()
        loss = example.loss(example.batch(windows, step))
        (loss + example.penalty()).backward()  # type: ignore[no-untyped-call]
        losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(model.parameters(), trajectories.CLIP)
        with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):  # keeps PyTorch's Muon in f32
            for optimiser, scheduler in zip(optimisers, schedulers, strict=True):
                optimiser.step()
                scheduler.step()
        example.after(step)
    if case.example is None:
        return {"losses": np.array(losses)}
    model.eval().requires_grad_(False)
    probabilities = example.probabilities(model.logits(last[:, :-1])[0, -1], trajectories.TEMPERATURE)
    found = {"losses": losses, "last loss": example.loss(last), "probabilities": probabilities, "resumed": 1.0}
    return {name: np.asarray(values) for name, values in found.items()}


def disagreements(name: str, ours: Arrays, seed: int = 0, half: bool = False) -> list[str]:
    """A line for each of our results that is not PyTorch's."""
    if name in TRAJECTORIES:
        expected = expected_trajectory(TRAJECTORIES[name], ours)
        limits = dict.fromkeys(expected, HALF_LOSS_TOLERANCE if half else LOSS_TOLERANCE)
    else:
        expected = expected_op(OP_CASES[name], seed, ours)
        share = HALF_OP_TOLERANCE if half else OP_TOLERANCE
        limits = {part: share * max(np.abs(values).max(), 0.1) for part, values in expected.items()}
    lines = []
    for part, wanted in expected.items():
        if (got := ours[part]).shape != wanted.shape:
            lines.append(f"{part} has shape {got.shape}, not {wanted.shape}")
        elif (wrong := ~(np.abs(got - wanted) <= limits[part])).any():
            worst = np.unravel_index(np.abs(got - wanted).argmax(), got.shape)
            place = f"{[*map(int, worst)]} of {list(got.shape)}"
            lines.append(f"{part}: {wrong.sum()} wrong; {got[worst]:.7g} for {wanted[worst]:.7g} at {place}")
    return lines
