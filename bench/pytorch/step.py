"""Times PyTorch's training step. Takes a JSON job as its argument and prints a JSON result."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from bench.pytorch.model import GPT
from bench.report import Result
from bench.sizes import Size

STEPS_BETWEEN_READS = {"cuda": 20, "cpu": 1}


def as_cuda_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Records a whole step, so that Python and kernel launches cost it nothing."""
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay() -> Tensor:
        graph.replay()
        return loss

    return replay


def make_step(size: Size, text: str, device: str, products: str, compiled: bool) -> Callable[[], Tensor]:
    """One step as ours takes it: gather a batch on the device, forward, backward, clip, AdamW."""
    _, ids = torch.unique(torch.tensor(list(map(ord, text))), return_inverse=True)
    tokens = ids.to(device)
    offsets = torch.arange(size.context + 1, device=device)
    model = GPT(size, "v2").to(device)
    optimiser = torch.optim.AdamW(model.parameters(), 3e-4, (0.9, 0.99), fused=True, capturable=device == "cuda")
    torch.backends.cuda.matmul.allow_tf32 = products != "f32"
    forward = torch.compile(model, dynamic=False) if compiled else model

    def step() -> Tensor:
        starts = torch.randint(len(tokens) - size.context, (size.batch, 1), device=device)
        with torch.autocast(device, torch.bfloat16, products == "bf16", cache_enabled=False):  # a graph allows no cache
            loss: Tensor = forward(tokens[starts + offsets])
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)
        return loss.detach()

    return as_cuda_graph(step) if device == "cuda" else step


def time_steps(make: Callable[[], Callable[[], Tensor]], device: str, seconds: float) -> Result:
    """Milliseconds a step over a window of `seconds`, after a warm-up of a third of that."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    step = make()
    step()  # which may compile
    for window in (seconds / 3, seconds):
        steps, began = 0, time.perf_counter()
        while time.perf_counter() - began < window:
            for _ in range(STEPS_BETWEEN_READS[device] - 1):
                step()
            loss = step().item()
            steps += STEPS_BETWEEN_READS[device]
    milliseconds = 1000 * (time.perf_counter() - began) / steps
    name = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    return {"ms": milliseconds, "loss": loss, "adapter": f"{name} (PyTorch {torch.__version__})"}


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    corpus = Path(job["text"]).read_text(encoding="utf-8")
    size, device = Size(**job["size"]), job["device"]
    torch.set_num_threads(min(job["threads"], torch.get_num_threads()))
    make = partial(make_step, size, corpus, device, job["products"], job["compiled"])
    print(json.dumps(time_steps(make, device, job["seconds"])))
