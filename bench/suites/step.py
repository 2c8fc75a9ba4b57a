"""Milliseconds a training step: v2 with AdamW on every side."""

from bench.lab import Lab
from bench.report import Result, ratio

OURS = ("ours", "ours-mixed", "ours-matrices", "ours-plain", "ours-webgl-mixed")
RIVALS = ("peer", "peer-mixed", "peer-webgl", "pytorch", "pytorch-tf32", "pytorch-bf16", "pytorch-compiled")
MOST_MS = {"ours-mixed": {"base": 3.5, "baby": 20}, "ours-matrices": {"base": 2.8, "baby": 11}}  # on an H100
TOO_SLOW_TO_TIME = {("baby", "peer-webgl"), ("baby", "ours-webgl"), ("baby", "ours-webgl-mixed")}
WEBGL_LEADS = {"tiny": 5, "small": 5, "base": 5}
SOFTWARE_WEBGL_LEADS = {"tiny": 2}


def finite_ms(result: Result) -> float | None:
    """A step's time counts only if the loss stayed finite."""
    return None if result.get("loss") is None else result["ms"]


def cell(result: Result) -> float | str | None:
    if "error" in result:
        return "fails"
    return f"{result['ms']:.4g} (NaN)" if result and result["loss"] is None else result.get("ms")


def judge(lab: Lab, size: str, ms: dict[str, float | None]) -> None:
    """Judges each target for which both sides were run."""

    def fastest(*names: str) -> float | None:
        return min(filter(None, map(ms.get, names)), default=None)

    def ran(*names: str) -> bool:
        return all(name in ms for name in names)

    target = lab.report.target
    if ran("ours", "peer"):
        target(f"{size}: f32 / the peer's f32", ratio(ms["ours"], ms["peer"]), "<", 1)
        lead = ratio(fastest("peer", "peer-mixed", "peer-webgl"), fastest("ours", "ours-mixed"))
        target(f"{size}: the peer's fastest finite mode / ours", lead, ">=", 2.5)
    if ran("ours", "pytorch"):
        target(f"{size}: f32 / PyTorch", ratio(ms["ours"], ms["pytorch"]), "<=", 1.25)
    if ran("ours-mixed", "pytorch") and size in ("base", "baby"):
        target(f"{size}: mixed / PyTorch", ratio(ms["ours-mixed"], ms["pytorch"]), "<", 1)
    for name, most in MOST_MS.items():
        if ran(name) and size in most:
            target(f"{size}: {name}, ms", ms[name], "<=", most[size])
    leads = SOFTWARE_WEBGL_LEADS if lab.options.software else WEBGL_LEADS
    if ran("peer-webgl") and (ran("ours-webgl") or ran("ours-webgl-mixed")) and size in leads:
        lead = ratio(ms["peer-webgl"], fastest("ours-webgl", "ours-webgl-mixed"))
        target(f"{size}: the peer's WebGL / ours", lead, ">=", leads[size])


def run(lab: Lab) -> None:
    sizes, contenders = lab.sizes("tiny", "small", "base", "baby"), lab.contenders(*OURS, *RIVALS)
    results = {
        size: {
            name: lab.measure("step", name, size, timeout=150 if name == "pytorch-compiled" else 45)
            for name in contenders
            if (size, name) not in TOO_SLOW_TO_TIME
        }
        for size in sizes
    }
    rows = [[name, *(cell(results[size].get(name, {})) for size in sizes)] for name in contenders]
    lab.report.table("Milliseconds a training step", ["", *sizes], rows)
    for size, row in results.items():
        judge(lab, size, {name: finite_ms(result) for name, result in row.items() if result})
