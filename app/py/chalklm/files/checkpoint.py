"""The checkpoint: a versioned zip of JSON and safetensors. docs/formats.md describes it."""

import math
from dataclasses import dataclass, field
from typing import IO, Any

from chalklm.files.adapters import ADAPTER_MEMBERS, SavedAdapter, adapter_members, read_adapters
from chalklm.files.archive import MAX_JSON_BYTES, Archive, open_archive
from chalklm.files.contents import check_shapes, check_vocabulary, finite, plain_name
from chalklm.files.manifest import MANIFEST, Format
from chalklm.files.members import Members
from chalklm.graph import Array, Shape
from chalklm.models import GPT, GPTConfig
from chalklm.models.code import MAX_BYTES as MAX_CODE_BYTES
from chalklm.models.mistakes import FILE as CODE
from chalklm.records import from_json, known_fields
from chalklm.tokenisers import Tokeniser, tokeniser_from_json
from chalklm.training import History, TrainerState, TrainSettings

EDITED = "code"
FORMAT = Format("checkpoint", version=1, features=frozenset({EDITED}))
SMALL_JSON_BYTES = 128 << 10  # for what a server parses, which can take 25 times its size
MAX_RUN_BYTES = 128 << 20  # the longest run has ten million losses

CONFIG, TOKENISER, WEIGHTS = "config.json", "tokeniser.json", "model.safetensors"
RUN, OPTIMISER = "run.json", "optimiser.safetensors"


@dataclass(frozen=True)
class Source:
    """Which text a run learns from."""

    name: str
    fingerprint: str  # empty for another tool's run, which goes on with any text


@dataclass(frozen=True)
class Sample:
    step: int
    text: str


@dataclass(frozen=True)
class Run:
    """With the weights, all that training needs to go on as if it had never stopped."""

    settings: TrainSettings
    source: Source
    state: TrainerState
    samples: list[Sample]


@dataclass(frozen=True)
class _Progress:
    """What is shown of a run, or counted on from, in the trainer's record. The trainer checks the rest."""

    step: int
    position: int
    seconds: float
    loss_scale_level: float
    history: dict[str, Any]
    best_windows: int | None = None

    def check(self) -> None:
        try:
            steps = len(History.from_json(self.history).losses)
        except (KeyError, TypeError) as error:
            raise ValueError("its history cannot be read") from error
        for name in self.history.keys() - {"losses"}:
            from_json(list[tuple[int, float]], self.history[name], f"the history's {name!r:.40}")
        counts = self.position, self.seconds, self.best_windows or 0
        if steps != self.step or not all(0 <= count < 2**48 for count in counts) or abs(self.loss_scale_level) > 100:
            raise ValueError(f"the counts in {RUN} are impossible")


@dataclass
class Checkpoint:
    config: GPTConfig
    tokeniser: Tokeniser
    weights: dict[str, Array]
    name: str = "model"
    run: Run | None = None
    extras: dict[str, bytes] = field(default_factory=dict)  # other members, by path; they are kept as they are
    adapters: list[SavedAdapter] = field(default_factory=list)
    code: str | None = None  # the edited model file. Reading a checkpoint never runs it


@dataclass(frozen=True)
class Summary:
    edited: bool  # whether it holds code
    parameters: int
    step: int  # 0 if it holds no run


def write_checkpoint(stream: IO[bytes], checkpoint: Checkpoint) -> None:
    """The same checkpoint always gives the same bytes."""
    adapter_records, adapter_tensors = adapter_members(checkpoint.adapters)
    code = {} if checkpoint.code is None else {CODE: checkpoint.code.encode()}
    step = checkpoint.run.state.record["step"] if checkpoint.run else 0
    records = {
        MANIFEST: FORMAT.manifest(name=checkpoint.name, requires=[EDITED] * len(code), step=step),
        CONFIG: checkpoint.config,
        TOKENISER: checkpoint.tokeniser.to_json(),
    } | adapter_records
    tensors = {WEIGHTS: checkpoint.weights} | adapter_tensors
    if run := checkpoint.run:
        records[RUN] = {"settings": run.settings, "source": run.source, "samples": run.samples} | run.state.record
        tensors[OPTIMISER] = run.state.arrays
    Members(records, tensors, checkpoint.extras | code).write_zip(stream)


def check_checkpoint(stream: IO[bytes], name: str) -> Summary:
    """For a server: it takes a few MB whatever the file holds, and runs nothing.

    It checks every checksum, and the weights' shapes. The tokeniser, the run and adapters are not parsed.
    """
    with open_archive(stream, name) as archive:
        manifest = FORMAT.read_manifest(archive)
        edited = EDITED in manifest.requires
        config = archive.json(CONFIG, GPTConfig, SMALL_JSON_BYTES)
        shapes = archive.tensors(WEIGHTS, SMALL_JSON_BYTES).shapes
        archive.require(TOKENISER, MAX_JSON_BYTES)
        if edited:
            archive.require(CODE, MAX_CODE_BYTES)
        else:
            check_shapes(shapes, _shapes_of(config))
        archive.verify()
    return Summary(edited, sum(map(math.prod, shapes.values())), manifest.step)


def read_checkpoint(stream: IO[bytes], name: str) -> Checkpoint:
    """`name` is what an error calls the file."""
    with open_archive(stream, name) as archive:
        return checkpoint_in(archive)


def checkpoint_in(archive: Archive) -> Checkpoint:
    """No tensor is read until the weights are known to fit, unless only the checkpoint's own code could tell."""
    manifest = FORMAT.read_manifest(archive)
    config = archive.json(CONFIG, GPTConfig, SMALL_JSON_BYTES)
    tokeniser = tokeniser_from_json(archive.json(TOKENISER))
    check_vocabulary(tokeniser.size, config.vocab_size)
    code = archive.read(CODE, MAX_CODE_BYTES).decode() if EDITED in manifest.requires else None
    shapes = archive.tensors(WEIGHTS).shapes
    if code is None:
        check_shapes(shapes, _shapes_of(config))
    known = {MANIFEST, CONFIG, TOKENISER, WEIGHTS, RUN, OPTIMISER, *ADAPTER_MEMBERS, CODE}
    return Checkpoint(
        config,
        tokeniser,
        _read_floats(archive, WEIGHTS),
        plain_name(manifest.name),
        _read_run(archive) if RUN in archive.sizes else None,
        {member: archive.read(member) for member in sorted(archive.sizes.keys() - known)},
        read_adapters(archive, shapes),
        code,
    )


def _shapes_of(config: GPTConfig) -> dict[str, Shape]:
    return {name: parameter.shape for name, parameter in GPT(config).parameters().items()}


def _read_floats(archive: Archive, member: str) -> dict[str, Array]:
    return {name: finite(name, array) for name, array in archive.tensors(member)}


def _read_run(archive: Archive) -> Run:
    record = archive.json(RUN, dict[str, Any], MAX_RUN_BYTES)
    settings = from_json(TrainSettings, record.pop("settings", None), "the run's settings")
    source = from_json(Source, record.pop("source", None), "the run's source")
    samples = from_json(list[Sample], record.pop("samples", []), "the run's samples")
    known_fields(_Progress, record, RUN).check()
    state = TrainerState(_read_floats(archive, OPTIMISER), record)
    return Run(settings, Source(plain_name(source.name), source.fingerprint), state, samples)
