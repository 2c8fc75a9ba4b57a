"""Our four notebooks as cells, with fewer steps, and with a wrong and a right answer to each exercise."""

import re

from bench.paths import ROOT

CHAPTERS = ["bigrams", "mlp", "attention", "gpt"]
STUB = "    raise NotImplementedError\n"
MASKED = "{}.masked_fill(torch.ones(len({}), len({})).triu(1) > 0, -torch.inf)"
SCORES = MASKED.format("(q @ k.T{})", "q", "q") + ".softmax(-1) @ v"
ANSWERS = {
    "normalise": ("return table / table.sum(1)", "return table / table.sum(1, keepdim=True)"),
    "loss_of": (
        "return float(len(name))",
        "i = torch.tensor([id_of[c] for c in f'.{name}.']); return -probabilities[i[:-1], i[1:]].log().mean().item()",
    ),
    "softmax": ("return logits.exp() / logits.exp().sum()", "e = (logits - logits.max()).exp(); return e / e.sum()"),
    "linear": ("return x @ weight.T", "return x @ weight.T + bias"),
    "descend": ("pass", "with torch.no_grad(): [w.sub_(learning_rate * w.grad) for w in weights]"),
    "accuracy": ("return 3", "return (logits.argmax(-1) == targets).float().mean().item()"),
    "mask": ("return scores.tril()", f"return {MASKED.format('scores', 'scores', 'scores')}"),
    "attention": (f"return {SCORES.format('')}", f"return {SCORES.format(' / q.shape[1] ** 0.5')}"),
    "split_heads": ("return x.view(1, heads, 4, -1)", "return x.view(*x.shape[:2], heads, -1).transpose(1, 2)"),
    "layer_norm": (
        "return (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True)",
        "x = x - x.mean(-1, keepdim=True); return x / ((x * x).mean(-1, keepdim=True) + 1e-5).sqrt()",
    ),
    "top_k": (
        "return logits.topk(k).values",
        "return logits.masked_fill(logits < logits.topk(k).values[-1], -torch.inf)",
    ),
    "block_parameters": ("return 12 * width**2", "return 12 * width**2 + 13 * width"),
}


def cells_of(chapter, steps):
    """Each exercise comes three times: as it is, answered wrongly, and answered."""
    source = (ROOT / "app" / "notebooks" / f"{chapter}.py").read_text("utf-8")
    source = re.sub(r"^STEPS = \d+", f"STEPS = {steps}", source, flags=re.M).replace("int = 200", "int = 5")
    cells = []
    for cell in re.findall(r"^# %%\n(.*?)(?=^# %%|\Z)", source, re.M | re.S):
        answers = ANSWERS[re.match(r"def (\w+)", cell)[1]] if STUB in cell else ()
        cells += [cell, *(cell.replace(STUB, f"    {answer}\n") for answer in answers)]
    return cells


def verdicts(printed):
    return re.findall(r"Exercise \d: (waiting|not yet|right)", printed)


def losses(printed):
    return [float(loss) for loss in re.findall(r"loss[a-z ]*: (\d\.\d{4})", printed)]
