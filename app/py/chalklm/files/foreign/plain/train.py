"""Trains the model beside this file further, on one device or on many.

    pip install torch safetensors tokenizers
    python train.py book.txt --steps 1000
    torchrun --nproc-per-node 4 train.py book.txt --steps 1000

Each process takes a batch of its own, and their gradients are averaged. The optimiser is AdamW, and starts afresh.
"""

import argparse
import json
import os
from pathlib import Path

import torch
import torch.distributed as dist
import torch.nn.functional as F
from model import GPT, load
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

FOLDER = Path(__file__).parent
TOKENISER = Tokenizer.from_file(str(FOLDER / "tokenizer.json"))
TOKENS = json.loads((FOLDER / "tokens.json").read_bytes())


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("text", type=Path, help="a UTF-8 text file")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=16, help="texts in a step, in each process")
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fresh", action="store_true", help="start from new weights")
    parser.add_argument("--out", type=Path, default=FOLDER / "trained.safetensors")
    return parser.parse_args()


def encode(text: str) -> Tensor:
    """For a model that learnt from separate documents, each line is one."""
    if TOKENS["end"] is None:
        return torch.tensor(TOKENISER.encode(text).ids)
    lines = TOKENISER.encode_batch([line for line in text.splitlines() if line])
    return torch.tensor([token for line in lines for token in (*line.ids, TOKENS["end"])])


def loss_on(model: nn.Module, ids: Tensor, batch: int, context: int) -> Tensor:
    context = min(context, len(ids) - 1)
    starts = torch.randint(len(ids) - context, (batch, 1))
    windows = ids[starts + torch.arange(context + 1)].to(next(model.parameters()).device)  # (batch, context + 1)
    return F.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())


def schedule(step: int, steps: int) -> float:
    """The share of the learning rate: it warms up, stays level, then falls in a straight line."""
    return min((step + 1) / max(min(100, steps // 10), 1), (steps - step) / max(0.7 * steps, 1), 1)


@torch.no_grad()
def write(model: GPT, ids: list[int], length: int = 200, temperature: float = 0.8) -> str:
    device = model.embedding.weight.device
    for _ in range(length):
        logits = model(torch.tensor([ids[-model.config.context :]], device=device))[0, -1]
        logits[TOKENS["never"]] = -torch.inf
        ids.append(int(torch.multinomial((logits / temperature).softmax(-1), 1)))
        if ids[-1] == TOKENS["end"]:
            break
    return str(TOKENISER.decode(ids))


def main() -> None:
    options, rank, many = read_options(), int(os.environ.get("RANK", 0)), "RANK" in os.environ  # torchrun sets it
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if many:
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    torch.manual_seed(options.seed + rank)

    ids = encode(options.text.read_text("utf-8-sig"))
    if len(ids) < 20:
        raise SystemExit(f"{options.text} has only {len(ids)} tokens. Give a longer text.")
    training, validation = ids.tensor_split([len(ids) * 9 // 10])
    model = (load(None) if options.fresh else load()).to(device).train()
    shared = nn.parallel.DistributedDataParallel(model) if many else model  # every process starts from the first's
    matrices = [weight for weight in model.parameters() if weight.ndim > 1]
    vectors = [weight for weight in model.parameters() if weight.ndim <= 1]
    groups = [{"params": matrices, "weight_decay": 0.1}, {"params": vectors, "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, options.learning_rate, betas=(0.9, 0.99))
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: schedule(step, options.steps))

    for step in range(1, options.steps + 1):
        loss = loss_on(shared, training, options.batch, model.config.context)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        scheduler.step()
        if rank == 0 and (step in (1, options.steps) or step % max(options.steps // 20, 1) == 0):
            with torch.no_grad():
                held_out = loss_on(model.eval(), validation, 4 * options.batch, model.config.context)
            print(f"step {step}: loss {loss.item():.4f}, validation loss {held_out.item():.4f}", flush=True)
            model.train()

    if rank == 0:
        save_file(model.state_dict(), options.out)
        print(f"Saved {options.out}. It writes:\n{write(model.eval(), ids[:1].tolist())}")
    if many:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
