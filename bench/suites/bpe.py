"""Seconds to train a 2,000-token BPE on Tiny Shakespeare and encode it, beside the peer."""

from functools import partial
from statistics import median

from bench.lab import Lab
from bench.report import Result, ratio

SIZE = 2000
ROUNDS = 5  # each in a fresh browser, as a user meets it, and by turns
FIGURES = ("train_s", "total_s", "tokens")


def run(lab: Lab) -> None:
    results: dict[str, list[Result]] = {"ours": [], "peer": []}
    peer = partial(lab.page, "peer_bpe", "numpy", {"text": "/texts/shakespeare.txt", "size": SIZE}, 60)
    for number in range(1, ROUNDS + 1):
        results["ours"].append(
            lab.ours(f"ours {number}", "bench.worker.texts:bpe", "ours-numpy", timeout=60, size=SIZE)
        )
        results["peer"].append(lab.case(f"peer {number}", peer))
    rows = {
        name: [median(r[figure] for r in rounds) if all(figure in r for r in rounds) else None for figure in FIGURES]
        for name, rounds in results.items()
    }
    header = ["", "s to train", "s with encoding", "tokens"]
    lab.report.table(f"BPE, median of {ROUNDS}", header, [[name, *row] for name, row in rows.items()])
    lab.report.target("ours / the peer", ratio(rows["ours"][1], rows["peer"][1]), "<=", 1)
