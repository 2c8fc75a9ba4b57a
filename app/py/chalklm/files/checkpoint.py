"""The checkpoint: a versioned zip of JSON and safetensors. docs/formats.md describes it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from chalklm.files.adapters import ADAPTER_MEMBERS, SavedAdapter, adapter_members, read_adapters
from chalklm.files.archive import MAX_JSON_BYTES, Archive, open_archive
from chalklm.files.manifest import MANIFEST, Format
from chalklm.files.members import Members
from chalklm.files.safetensors import Entry
from chalklm.graph import Array
from chalklm.models import GPT, GPTConfig
from chalklm.models.code import MAX_BYTES as MAX_CODE_BYTES
from chalklm.models.mistakes import FILE as CODE
from chalklm.records import from_json
from chalklm.tokenisers import Tokeniser, tokeniser_from_json
from chalklm.training import History, TrainerState, TrainSettings

EDITED = "code"
FORMAT = Format("checkpoint", version=1, features=frozenset({EDITED}))
CHECKED_JSON_BYTES = 128 << 10  # parsed JSON can take 25 times its size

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


@dataclass
class Checkpoint:
    config: GPTConfig
    tokeniser: Tokeniser
    weights: dict[str, Array]
    name: str = "model"
    run: Run | None = None
    extras: dict[str, bytes] = field(default_factory=dict)  # other members, by path; they are kept as they are
    requires: list[str] = field(default_factory=list)  # features without which a reader would give wrong outputs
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
    requires, others = checkpoint.requires, checkpoint.extras
    if checkpoint.code is not None:
        requires, others = [*requires, EDITED], others | {CODE: checkpoint.code.encode()}
    step = checkpoint.run.state.record["step"] if checkpoint.run else 0
    records = {
        MANIFEST: FORMAT.manifest(name=checkpoint.name, requires=requires, step=step),
        CONFIG: checkpoint.config,
        TOKENISER: checkpoint.tokeniser.to_json(),
    } | adapter_records
    tensors = {WEIGHTS: checkpoint.weights} | adapter_tensors
    if run := checkpoint.run:
        records[RUN] = {"settings": run.settings, "source": run.source, "samples": run.samples} | run.state.record
        tensors[OPTIMISER] = run.state.arrays
    Members(records, tensors, others).write_zip(stream)


def check_checkpoint(stream: IO[bytes], name: str) -> Summary:
    """For a server: it takes a few MB whatever the file holds, and runs nothing.

    It checks every checksum, and the weights' shapes. The tokeniser, the run and adapters are not parsed.
    """
    with open_archive(stream, name) as archive:
        manifest = FORMAT.read_manifest(archive)
        edited = EDITED in manifest.requires
        config = archive.json(CONFIG, GPTConfig, CHECKED_JSON_BYTES)
        entries = archive.tensors(WEIGHTS, CHECKED_JSON_BYTES).entries
        archive.require(TOKENISER, MAX_JSON_BYTES)
        if edited:
            archive.require(CODE, MAX_CODE_BYTES)
        else:
            _check_fit(entries, config)
        archive.verify()
    return Summary(edited, sum(math.prod(entry.shape) for entry in entries.values()), manifest.step)


def read_checkpoint(stream: IO[bytes], name: str) -> Checkpoint:
    """`name` is what an error calls the file."""
    with open_archive(stream, name) as archive:
        return checkpoint_in(archive)


def checkpoint_in(archive: Archive) -> Checkpoint:
    checkpoint = _read_outline(archive)
    checkpoint.weights = _read_floats(archive, WEIGHTS)
    checkpoint.adapters = read_adapters(archive, {name: w.shape for name, w in checkpoint.weights.items()})
    if RUN in archive.sizes:
        checkpoint.run = _read_run(archive)
    others = archive.sizes.keys() - {MANIFEST, CONFIG, TOKENISER, WEIGHTS, RUN, OPTIMISER, *ADAPTER_MEMBERS}
    others -= set() if checkpoint.code is None else {CODE}
    checkpoint.extras = {member: archive.read(member) for member in sorted(others)}
    return checkpoint


def _read_outline(archive: Archive) -> Checkpoint:
    """A checkpoint whose weights have not been read. They are known to fit, unless only its own code could tell."""
    manifest = FORMAT.read_manifest(archive)
    config, tokeniser = archive.json(CONFIG, GPTConfig), tokeniser_from_json(archive.json(TOKENISER))
    if tokeniser.size > config.vocab_size:
        raise ValueError(f"its tokeniser has {tokeniser.size:,} tokens and its model only {config.vocab_size:,}")
    code = archive.read(CODE, MAX_CODE_BYTES).decode() if EDITED in manifest.requires else None
    if code is None:
        _check_fit(archive.tensors(WEIGHTS).entries, config)
    return Checkpoint(config, tokeniser, {}, manifest.name, code=code)


def _check_fit(entries: Mapping[str, Entry], config: GPTConfig) -> None:
    found = {weight: entry.shape for weight, entry in entries.items()}
    wanted = {weight: parameter.shape for weight, parameter in GPT(config).parameters().items()}
    for weight in sorted(found.keys() | wanted.keys()):
        if found.get(weight) != wanted.get(weight):
            has, needs = found.get(weight, "missing"), wanted.get(weight, "no such weight")
            raise ValueError(f"the weight {weight!r:.60} is {has}, and {CONFIG} calls for {needs}")


def _read_floats(archive: Archive, member: str) -> dict[str, Array]:
    arrays = {name: array.astype(np.float32, copy=False) for name, array in archive.tensors(member)}
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"{name!r:.60} in {member} holds values that are not numbers")
    return arrays


def _read_run(archive: Archive) -> Run:
    record = archive.json(RUN, dict[str, Any])
    settings = from_json(TrainSettings, record.pop("settings", None), "the run's settings")
    source = from_json(Source, record.pop("source", None), "the run's source")
    samples = from_json(list[Sample], record.pop("samples", []), "the run's samples")
    try:
        History.from_json(record["history"])
    except (KeyError, TypeError) as error:
        raise ValueError("its history cannot be read") from error
    return Run(settings, source, TrainerState(_read_floats(archive, OPTIMISER), record), samples)
