"""Validation loss against seconds of training."""

from collections.abc import Mapping
from pathlib import Path

from bench.report import Result


def points(result: Result) -> list[Result]:
    """The scores of a run, each with "step", "seconds" and "loss", leaving out those that were not finite."""
    return [point for point in result.get("curve", []) if point["loss"] is not None]


def best_loss(result: Result) -> float | None:
    return min((point["loss"] for point in points(result)), default=None)


def seconds_to(result: Result, goal: float) -> float | None:
    """When the loss first reached the goal, on the straight line between the scores on either side."""
    earlier = None
    for point in points(result):
        if point["loss"] <= goal:
            if earlier is None:
                return float(point["seconds"])
            share = (earlier["loss"] - goal) / (earlier["loss"] - point["loss"])
            return float(earlier["seconds"] + share * (point["seconds"] - earlier["seconds"]))
        earlier = point
    return None


def plot(results: Mapping[str, Result], goal: float, title: str, path: Path) -> None:
    """Draws each result's curve as SVG."""
    from matplotlib.figure import Figure  # only this needs it

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, result in results.items():
        if curve := points(result):
            label = f"{name.replace('ours-default', 'ChalkLM')} ({result['adapter']})"
            axes.plot([point["seconds"] for point in curve], [point["loss"] for point in curve], ".-", label=label)
    axes.axhline(goal, color="grey", linestyle=":", label=f"{goal:.2f}")
    axes.set(title=title, xlabel="seconds of training", ylabel="validation loss", xlim=(0, None))
    axes.legend()
    figure.savefig(path, metadata={"Date": None})
