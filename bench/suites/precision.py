"""Validation loss after the same run in f32 and in mixed precision."""

from bench.curves import best_loss
from bench.lab import Lab
from bench.report import difference


def run(lab: Lab) -> None:
    sizes, contenders = lab.sizes("base", "baby"), lab.contenders("ours", "ours-mixed", "ours-matrices")
    losses = {
        name: {size: best_loss(lab.measure("learn", name, size, timeout=150, seconds=1e9, scores=1)) for size in sizes}
        for name in contenders
    }
    rows = [[name, *row.values()] for name, row in losses.items()]
    lab.report.table("Validation loss at the end of the default run", ["", *sizes], rows)
    for name in (name for name in losses if name != "ours" and "ours" in losses):
        for size in sizes:
            gap = difference(losses[name][size], losses["ours"][size])
            lab.report.target(f"{size}: {name} from f32", gap and abs(gap), "<=", 0.01)
