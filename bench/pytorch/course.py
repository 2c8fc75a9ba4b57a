"""A GPT as courses write one, with a module for each head. The same file is timed under both libraries."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.sizes import Size

DROPOUT = 0.2


class Head(nn.Module):
    allowed: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(size.width, size.width // size.heads, False) for _ in range(3))
        self.register_buffer("allowed", torch.ones(size.context, size.context).tril())
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, x: Tensor) -> Any:
        q, k, length = self.query(x), self.key(x), x.shape[1]
        scores = q @ k.transpose(-2, -1) * k.shape[-1] ** -0.5
        scores = scores.masked_fill(self.allowed[:length, :length] == 0, -torch.inf)
        return self.dropout(functional.softmax(scores, dim=-1)) @ self.value(x)


class Block(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        width = size.width
        self.before_heads, self.heads = nn.LayerNorm(width), nn.ModuleList(Head(size) for _ in range(size.heads))
        self.after_heads = nn.Sequential(nn.Linear(width, width), nn.Dropout(DROPOUT))
        wider, narrower = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.mlp = nn.Sequential(nn.LayerNorm(width), wider, nn.ReLU(), narrower, nn.Dropout(DROPOUT))

    def forward(self, x: Tensor) -> Any:
        normed = self.before_heads(x)
        x = x + self.after_heads(torch.cat([head(normed) for head in self.heads], dim=-1))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(size.vocab_size, size.width), nn.Embedding(size.context, size.width)
        blocks = [Block(size) for _ in range(size.layers)]
        self.rest = nn.Sequential(*blocks, nn.LayerNorm(size.width), nn.Linear(size.width, size.vocab_size))

    def forward(self, ids: Tensor) -> Any:
        return self.rest(self.tokens(ids) + self.positions(torch.arange(ids.shape[1], device=ids.device)))


def milliseconds(work: Callable[[], object], finish: Callable[[], object], seconds: float) -> float:
    """For one call: the median of three windows, each of which ends when the device has."""
    windows = []
    for length in (0, seconds / 3, seconds / 3, seconds / 3):  # the first is a warm-up
        began, count = time.perf_counter(), 0
        while count < 4 or time.perf_counter() < began + length:
            work()
            count += 1
        finish()
        windows.append(1e3 * (time.perf_counter() - began) / count)
    return statistics.median(windows[1:])


def measure(size: Size, text: str, device: str, seconds: float) -> dict[str, float]:
    torch.manual_seed(0)
    data = torch.tensor(list(text.encode()[:200_000])) % size.vocab_size
    model, losses = GPT(size).to(device), list[Tensor]()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-4)

    def step() -> Tensor:
        starts = torch.randint(len(data) - size.context - 1, (size.batch,))
        x = torch.stack([data[at : at + size.context] for at in starts]).to(device)
        y = torch.stack([data[at + 1 : at + 1 + size.context] for at in starts]).to(device)
        logits = model(x)
        loss = functional.cross_entropy(logits.view(-1, size.vocab_size), y.view(-1))
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        losses[:] = [loss]
        return loss

    def sample() -> None:
        ids = torch.zeros((1, 1), dtype=torch.long, device=device)
        for _ in range(2 * size.context):
            probabilities = functional.softmax(model(ids[:, -size.context :])[:, -1, :], dim=-1)
            ids = torch.cat([ids, torch.multinomial(probabilities, 1)], dim=1)
        ids.tolist()

    def once(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return {
        "first_step_s": once(lambda: step().item()),
        "step_ms": milliseconds(step, lambda: losses[0].item(), seconds),
        "item_ms": milliseconds(lambda: step().item(), lambda: None, seconds),
        "first_token_ms": once(sample) * 1e3 / (2 * size.context),
        "token_ms": once(sample) * 1e3 / (2 * size.context),
        "loss": losses[0].item(),
    }


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    with open(job["text"], encoding="utf-8") as file:
        print(json.dumps(measure(Size(**job["size"]), file.read(), job["device"], job["seconds"])))
