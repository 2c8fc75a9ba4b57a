"""Which other tools can hold a run's model, and its files for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from chalklm.errors import ChalkError
from chalklm.files.foreign.llama_cpp import gguf_architecture, gguf_model
from chalklm.files.foreign.peer_export import peer_architecture, peer_files
from chalklm.files.foreign.peft import adapter_to_export, peft_files
from chalklm.files.foreign.pytorch import pytorch_architecture, pytorch_files
from chalklm.files.foreign.transformers import transformers_files, whole_architecture
from chalklm.files.streaming import Files, Streamed
from chalklm.models import source_of
from chalklm.training.run import Run

Format = Literal["gguf", "transformers", "peft", "genai", "pytorch"]


@dataclass(frozen=True)
class Way:
    format: Format
    architecture: str | None  # what the other tool calls this model
    obstacle: str | None  # or why it cannot hold it


def way_to(format: Format, run: Run) -> Way:
    try:
        return Way(format, architecture_for(run, format), None)
    except ChalkError as error:
        return Way(format, None, str(error))


def architecture_for(run: Run, format: Format) -> str:
    config = run.model.config
    if format not in get_args(Format):
        raise ChalkError(f"There is no format called {format!r:.40}. Choose from {', '.join(get_args(Format))}.")
    if source_of(run.model) is not None:
        raise ChalkError("This model runs on edited code, which other tools cannot run. Save it as a checkpoint.")
    if format == "gguf":
        return gguf_architecture(config, run.tokeniser)
    if format == "pytorch":
        return pytorch_architecture(config)
    if format == "genai":
        return peer_architecture(config, run.tokeniser)
    if format == "peft":
        adapter_to_export(run)
    return whole_architecture(config, run.tokeniser).name


async def exported(run: Run, format: Format, half: bool, warn: Callable[[str], None]) -> Files | Streamed:
    """One file for GGUF, and otherwise several. The weights are read as they are written, so the run must be paused."""
    architecture_for(run, format)
    model, tokeniser = run.model, run.tokeniser
    if others := [name for name in model.adapters if name != model.adapters.attached]:
        warn(f"Only the attached adapter is exported. Left out: {', '.join(others)}.")
    if format == "gguf":
        return gguf_model(model, tokeniser, run.name, half)
    if format == "peft":
        if model.config.tied and "embedding" in adapter_to_export(run).pairs:
            warn(
                "This adapter changes a table that is both the embedding and the head. peft runs it rightly, but its "
                "merge_and_unload adds the change twice. For a merged model, export for transformers."
            )
        return await peft_files(run, half)
    if format == "pytorch":
        return pytorch_files(model, tokeniser, half)
    if format == "transformers":
        return transformers_files(model, tokeniser, half)
    if tokeniser.kind.endswith("char") and max(tokeniser.byte_lengths()) > 3:
        warn("@genai-fi/nanogpt can write this model's emoji, but reads them as unknown.")
    return peer_files(model, tokeniser, run.name, half)
