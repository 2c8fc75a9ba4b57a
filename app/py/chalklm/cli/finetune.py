"""chalklm finetune"""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from chalklm.cli._reading import Column, Encoding, Header, Lines
from chalklm.cli._shared import BackendName, FollowReference, ModelFile, RunCode, open_session
from chalklm.cli._training import Changes, KeepBest, check_writable, parse_change, training
from chalklm.commands import data, tune
from chalklm.data.dataset import ReadOptions
from chalklm.training import Tuning


def run(
    model: ModelFile,
    files: Annotated[list[Path], Argument(help="Conversations or text to learn from.", metavar="FILE...")],
    out: Annotated[Path, Option(dir_okay=False, help="Where to save the checkpoint.")],
    mode: Annotated[str, Option(help="lora, last-layer or full.")] = Tuning.mode,
    adapter: Annotated[str, Option(help="The LoRA adapter to make, or to train further.")] = Tuning.adapter,
    rank: int = Tuning.rank,
    alpha: float = Tuning.alpha,
    steps: Annotated[int | None, Option(min=1, show_default="300")] = None,
    rate: Annotated[float | None, Option(show_default="by the model's width")] = None,
    seed: Annotated[int | None, Option(show_default="0")] = None,
    unknown: Annotated[str, Option(help="For characters that the model lacks: refuse, grow or drop.")] = "refuse",
    changes: Changes = None,
    keep_best: KeepBest = False,
    backend: BackendName = "auto",
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
    column: Column = None,
    encoding: Encoding = None,
    header: Header = None,
    lines: Lines = None,
) -> None:
    """Fine-tune a model and save the result. Ctrl+C stops early and still saves."""
    given = {"steps": steps, "rate": rate, "seed": seed, "keep_best": keep_best or None}
    changed = dict(map(parse_change, changes or [])) | {name: x for name, x in given.items() if x is not None}
    words: list[Any] = [mode, unknown]  # the records check them
    request = tune.Request(Tuning(words[0], adapter, rank, alpha), None, words[1], changed)
    check_writable(out)

    async def work() -> None:
        session = await open_session(backend, model, follow_reference, run_code)
        await data.load_files(session, files, ReadOptions(encoding, column, header, lines))
        async with training(session, out, keep_best):
            await tune.start(session, request, samples=False)

    asyncio.run(work())
