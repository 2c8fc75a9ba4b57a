"""A LoRA step of DistilGPT-2's shape beside PyTorch f32 eager, and the Python heap that it takes."""

from dataclasses import asdict

from bench.lab import Lab
from bench.report import Result, ratio
from bench.sizes import SIZES, Size
from bench.suites.step import cell, finite_ms

DISTILGPT2 = Size(layers=6, heads=12, width=768, context=512, batch=1, vocab_size=50257)


def run(lab: Lab) -> None:
    size = SIZES[lab.options.sizes[0]] if lab.options.sizes else DISTILGPT2
    job: Result = {"size": asdict(size), "rank": 8, "seconds": lab.options.seconds}
    device = "cpu" if lab.options.software else "cuda"
    results = {
        name: lab.case(name, lambda: lab.python("bench.pytorch.lora", job | {"device": device}, 90))
        if name == "pytorch"
        else lab.ours(name, "bench.worker.lora:step", name, timeout=90, texts=(), **job)
        for name in lab.contenders("ours", "ours-mixed", "pytorch")
    }
    rows = [[name, cell(result), result.get("heap_mb"), result.get("open_s")] for name, result in results.items()]
    lab.report.table("A LoRA step, rank 8 on every block's matrices", ["", "ms", "heap MB", "s to open"], rows)
    if "ours" in results:
        lab.report.target("Python heap, MB", results["ours"].get("heap_mb"), "<", 1000)
    if results.keys() >= {"ours", "pytorch"}:
        lab.report.target("f32 / PyTorch", ratio(finite_ms(results["ours"]), finite_ms(results["pytorch"])), "<=", 1.5)
