"""Times a LoRA step of GPT-2 in eager PyTorch. Takes a JSON job as its argument and prints a JSON result."""

import json
import sys
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.pytorch.step import time_steps
from bench.sizes import Size


class Adapted(nn.Module):
    """A frozen linear layer with two thin matrices beside it."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.frozen = nn.Linear(inputs, outputs).requires_grad_(False)
        self.a = nn.Parameter(torch.randn(inputs, rank) * inputs**-0.5)
        self.b = nn.Parameter(torch.zeros(rank, outputs))

    def forward(self, x: Tensor) -> Tensor:  # (rows, inputs)
        return torch.addmm(self.frozen(x), x @ self.a, self.b, alpha=2.0)


class Block(nn.Module):
    def __init__(self, size: Size, rank: int) -> None:
        super().__init__()
        self.size, width = size, size.width
        self.first, self.second = (nn.LayerNorm(width).requires_grad_(False) for _ in range(2))
        self.qkv, self.out = Adapted(width, 3 * width, rank), Adapted(width, width, rank)
        self.up, self.down = Adapted(width, 4 * width, rank), Adapted(4 * width, width, rank)

    def forward(self, x: Tensor) -> Tensor:  # (batch * time, width)
        size = self.size
        q, k, v = self.qkv(self.first(x)).view(size.batch, size.context, 3, size.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).reshape(x.shape))
        return torch.add(x, self.down(functional.gelu(self.up(self.second(x)), approximate="tanh")))


def make_step(size: Size, rank: int, device: str) -> Callable[[], Tensor]:
    embedding, positions = (0.02 * torch.randn(n, size.width, device=device) for n in (size.vocab_size, size.context))
    last = nn.LayerNorm(size.width).requires_grad_(False)
    blocks = nn.Sequential(*(Block(size, rank) for _ in range(size.layers)), last).to(device)
    adapters = [weight for weight in blocks.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(adapters, 3e-4, (0.9, 0.99), fused=True)

    def step() -> Tensor:
        windows = torch.randint(size.vocab_size, (size.batch, size.context + 1), device=device)
        x = blocks((embedding[windows[:, :-1]] + positions).flatten(0, 1))
        loss = functional.cross_entropy(functional.linear(x, embedding), windows[:, 1:].flatten())
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(adapters, 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)
        return loss.detach()

    return step


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    result = time_steps(
        lambda: make_step(Size(**job["size"]), job["rank"], job["device"]), job["device"], job["seconds"]
    )
    print(json.dumps(result))
