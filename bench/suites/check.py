"""Every op and ten training steps against PyTorch, then every kernel variant. Needs NumPy and PyTorch."""

import itertools
import sys
from typing import Any

from bench.lab import Lab
from bench.paths import SOURCE
from bench.report import Result

Runs = dict[str, tuple[str | None, list[str]]]  # by name: a variant, and its cases


async def run_all(job: Any, runs: Runs) -> Result:
    """In the worker."""
    from bench.checks.batch import run_cases
    from bench.checks.decoding import decoding_faults

    backend = await job.backend()
    outcomes = {name: await run_cases(backend, cases, variant) for name, (variant, cases) in runs.items()}
    in_f32 = {name: variant for name, (variant, _) in runs.items() if variant is None or " f32 " in variant}
    faults = {name: await decoding_faults(backend, variant, bool(variant)) for name, variant in in_f32.items()}
    return {"runs": outcomes, "faults": [f"{name}: {fault}" for name in faults for fault in faults[name]]}


def check(lab: Lab, label: str, contender: str, runs: Runs) -> Result:
    from bench.checks.judging import failures

    def judge(result: Result) -> Result:
        outcomes = result.pop("runs")
        lines = [f"{name}: {line}" for name, (variant, _) in runs.items() for line in failures(outcomes[name], variant)]
        lines += result.pop("faults")
        result |= {"cases": sum(map(len, outcomes.values())), "wrong": len(lines)}
        return result | {"error": "\n    ".join([f"{len(lines)} wrong", *lines[:20]])} if lines else result

    return lab.ours(label, f"{__name__}:run_all", contender, timeout=150, texts=(), digest=judge, runs=runs)


def run(lab: Lab) -> None:
    sys.path.append(str(SOURCE))
    from bench.checks.op_cases import OP_CASES
    from bench.checks.trajectories import TRAJECTORIES
    from bench.checks.variants import HALF_CASES, MATRIX_VARIANTS, MIXED, MORE_HALF_CASES, VARIANTS

    contenders, everything = lab.contenders("ours", "ours-webgl", "ours-wasm"), [*OP_CASES, *TRAJECTORIES]
    results = {name: check(lab, f"all on {name}", name, {"as opened": (None, everything)}) for name in contenders}
    if "ours-webgl" in contenders:
        mixed: Runs = {MIXED: (MIXED, [*HALF_CASES, *MORE_HALF_CASES, "default recipe"])}
        results["WebGL2, mixed"] = check(lab, "mixed on WebGL2", "ours-webgl", mixed)
    variants = [variant for variant in VARIANTS.values() if not (variant.f16 and lab.options.software)]
    for family, group in itertools.groupby(variants if "ours" in contenders else (), lambda variant: variant.family):
        runs: Runs = {
            variant.name: (variant.name, list(variant.quick_cases if lab.options.software else variant.cases))
            for variant in group
        }
        results[f"{family} tiles"] = check(lab, f"{family} tiles", "ours", runs)
    if "ours" in contenders and not lab.options.software:
        runs = {name: (name, list(variant.cases)) for name, variant in MATRIX_VARIANTS.items()}
        results["subgroup matrices"] = check(lab, "subgroup matrices", "ours-matrices", runs)
    results = {name: result for name, result in results.items() if result}
    rows = [[name, result.get("cases"), result.get("wrong")] for name, result in results.items()]
    lab.report.table("Cases checked against PyTorch", ["", "cases", "wrong"], rows)
    lab.report.target("groups that failed", sum("error" in result for result in results.values()), "<=", 0)
