"""The verdict on a batch of cases."""

from bench.checks.batch import unpack
from bench.checks.reference import disagreements
from bench.checks.variants import ALL_VARIANTS, MIXED


def failures(outcomes: dict[str, dict[str, str]], variant: str | None = None, seed: int = 0) -> list[str]:
    """A line for each error, and for each result that is not PyTorch's."""
    half = variant is not None and (variant == MIXED or ALL_VARIANTS[variant].half)
    return [
        f"{name}: {line}"
        for name, outcome in outcomes.items()
        for line in ([outcome["error"]] if "error" in outcome else disagreements(name, unpack(outcome), seed, half))
    ]
