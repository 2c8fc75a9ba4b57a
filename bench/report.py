"""Tables, targets and the JSON record of a suite."""

import json
import operator
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

Result = dict[str, Any]  # what one case measured; a case that failed has only "error"
Cell = str | float | None

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}


def ratio(top: float | None, bottom: float | None) -> float | None:
    """top / bottom, where both were measured."""
    return top / bottom if top is not None and bottom else None


def difference(first: float | None, second: float | None) -> float | None:
    """first - second, where both were measured."""
    return None if first is None or second is None else first - second


def show(cell: Cell) -> str:
    """A table cell as text, with numbers to four figures."""
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"


@dataclass
class Report:
    """What one suite found. It is printed as it comes, so a run cut short still tells something."""

    suite: str
    cases: dict[str, Result] = field(default_factory=dict)
    targets: list[dict[str, Any]] = field(default_factory=list)

    def case(self, label: str, result: Result, seconds: float) -> None:
        """Records a case and prints its single figures, or its error."""
        self.cases[label] = result
        figures = (
            f"{name}={show(value)}"
            for name, value in result.items()
            if name != "adapter" and not isinstance(value, list | dict)
        )
        outcome = f"FAILED: {result['error']}" if "error" in result else " ".join(figures)
        print(f"  {label} ({seconds:.0f} s): {outcome}")

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Prints a table under the names of the adapters that its cases ran on."""
        adapters = sorted({case["adapter"] for case in self.cases.values() if "adapter" in case})
        lines = [list(header), *([show(cell) for cell in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print(f"\n{title}\non {'; '.join(adapters) or 'no adapter'}")
        for first, *rest in lines:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")

    def target(self, name: str, value: float | None, comparison: Literal["<", "<=", ">="], bound: float) -> None:
        """Judges a figure against its target. None stands for a figure that could not be had."""
        verdict = "no figure" if value is None else "met" if COMPARISONS[comparison](value, bound) else "MISSED"
        goal = f"{comparison} {bound:g}"
        self.targets.append({"name": name, "value": value, "goal": goal, "verdict": verdict})
        print(f"{verdict:>9}  {name}: {show(value)} ({goal})")

    def save(self, folder: Path) -> None:
        """Adds this suite to the list in the folder's results.json."""
        path = folder / "results.json"
        earlier = json.loads(path.read_bytes()) if path.exists() else []
        path.write_text(json.dumps([*earlier, asdict(self)], indent=1), encoding="utf-8")
