"""torch.utils.tensorboard. There is no TensorBoard here, so figures go to a table that a spreadsheet can open."""

import csv
from pathlib import Path
from typing import Any

from chalklm.torch.errors import missing_from


class SummaryWriter:
    """Writes scalars.csv in its folder."""

    def __init__(self, log_dir: str | Path = "runs") -> None:
        self.log_dir = log_dir
        Path(log_dir).mkdir(parents=True, exist_ok=True)

    def add_scalar(self, tag: str, scalar_value: Any, global_step: int | None = None) -> None:
        with Path(self.log_dir, "scalars.csv").open("a", encoding="utf-8", newline="") as file:
            text = f"'{tag}" if tag.startswith(("=", "+", "-", "@")) else tag  # which a spreadsheet would run
            csv.writer(file).writerow([text, global_step, float(scalar_value)])

    def flush(self) -> None:
        """Each row is written at once."""

    close = flush

    def __getattr__(self, name: str) -> Any:
        return missing_from("SummaryWriter")(name)
