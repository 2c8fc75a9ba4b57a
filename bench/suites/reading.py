"""Time and Python heap to read and tokenise 5 MB and 50 MB of text."""

from bench.lab import Lab
from bench.report import ratio

FIGURES = {"seconds": "s", "heap_mb": "heap MB", "longest_wait_s": "longest s without a pause"}


def run(lab: Lab) -> None:
    function = "bench.worker.texts:reading"
    for kind in ("char", "bpe"):
        results = {
            mb: lab.ours(f"{kind} {mb} MB", function, "ours-numpy", timeout=180, kind=kind, megabytes=mb)
            for mb in (5, 50)
        }
        rows = [[f"{mb} MB", *map(result.get, FIGURES)] for mb, result in results.items()]
        lab.report.table(f"Reading and tokenising, {kind}", ["", *FIGURES.values()], rows)
        small, large = results.values()
        lab.report.target(f"{kind}: 50 MB / 5 MB", ratio(large.get("seconds"), small.get("seconds")), "<=", 11)
        lab.report.target(f"{kind}: heap MB at 50 MB", large.get("heap_mb"), "<", 600)
