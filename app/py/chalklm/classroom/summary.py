"""How a handed-in model's run went, as its checkpoint tells it."""

import contextlib
import math
from typing import IO

from chalklm.classroom import Record
from chalklm.errors import ChalkError
from chalklm.files.archive import open_archive
from chalklm.files.checkpoint import FORMAT, RUN
from chalklm.files.contents import plain_name
from chalklm.records import from_json
from chalklm.sizes import MB
from chalklm.training.history import Curve, History, Sample

MOST_RUN_BYTES = 4 * MB  # about 400,000 steps. A server parses it, which can take 25 times its size
MOST_POINTS, LONGEST_SAMPLE = 60, 500


def run_summary(stream: IO[bytes], name: str) -> Record:
    """A model with no history, or one that is too long or damaged, has a step and no losses."""
    with open_archive(stream, name) as archive:
        manifest = FORMAT.read_manifest(archive)
        summary: Record = {"id": plain_name(manifest.id)[:40], "step": manifest.step}
        history, samples = History(), []
        with contextlib.suppress(ChalkError, KeyError, ValueError):
            run = archive.json(RUN, Record, MOST_RUN_BYTES)
            history = History.from_json(run["history"])
            samples = from_json(list[Sample], run.get("samples", []), "the run's samples")
    steps = len(history.losses)
    ends = sorted({math.ceil(steps * (n + 1) / MOST_POINTS) for n in range(MOST_POINTS)})
    curve = [(step, loss) for step in ends if (loss := history.loss_at(step)) is not None]
    validation = [(step, loss) for step, loss in history.validation if 0 <= step <= steps]
    return summary | {
        "loss": history.loss and round(history.loss, 4),
        "validation_loss": round(validation[-1][1], 4) if validation else None,
        "curve": _thinned(curve),
        "validation_curve": _thinned(validation),
        "sample": samples[-1].text[:LONGEST_SAMPLE] if samples else "",
    }


def _thinned(curve: Curve) -> Curve:
    """The last point stays."""
    stride = math.ceil(len(curve) / MOST_POINTS) or 1
    return [(step, round(loss, 4)) for step, loss in curve[::-stride][::-1]]
