"""Milliseconds a training step with no GPU: WebAssembly beside NumPy, PyTorch on one thread, and the peer."""

from bench.lab import Lab
from bench.report import Result, ratio
from bench.suites.step import cell, finite_ms

PEERS = ("peer-software", "peer-software-webgl")  # at tiny alone, since small takes them minutes
CONTENDERS = ("ours-wasm-one", "ours-wasm", "ours-numpy", "pytorch-one", *PEERS)


def measure(lab: Lab, name: str, size: str) -> Result:
    if name not in PEERS:
        return lab.measure("step", name, size, timeout=120)
    return lab.measure("step", name, size, timeout=120, log_every=1) if size == "tiny" else {}


def run(lab: Lab) -> None:
    sizes, contenders, target = lab.sizes("tiny", "small"), lab.contenders(*CONTENDERS), lab.report.target
    results = {size: {name: measure(lab, name, size) for name in contenders} for size in sizes}
    rows = [[name, *(cell(results[size][name]) for size in sizes)] for name in contenders]
    lab.report.table("Milliseconds a training step with no GPU", ["", *sizes], rows)
    for size, row in results.items():
        ms = {name: finite_ms(result) for name, result in row.items() if result}
        one = ms.get("ours-wasm-one")
        if "ours-numpy" in ms:
            target(f"{size}: NumPy / WebAssembly on one thread", ratio(ms["ours-numpy"], one), ">=", 6)
        if "pytorch-one" in ms:
            target(f"{size}: WebAssembly / PyTorch, each on one thread", ratio(one, ms["pytorch-one"]), "<=", 2.5)
        if not ms.keys().isdisjoint(PEERS):
            best = min(filter(None, map(ms.get, PEERS)), default=None)
            target(f"{size}: the peer's best / WebAssembly", ratio(best, ms.get("ours-wasm")), ">=", 15)
