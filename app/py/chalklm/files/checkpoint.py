"""The checkpoint: a versioned zip of JSON and safetensors. docs/formats.md describes it."""

import asyncio
import glob
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import IO, Any, Self

from chalklm.aliases import current_names, released_names
from chalklm.files.adapters import ADAPTER_MEMBERS, SavedAdapter, adapter_members, read_adapters
from chalklm.files.archive import MAX_JSON_BYTES, Archive, open_archive
from chalklm.files.changes import Base
from chalklm.files.contents import check_shapes, check_vocabulary, finite, finite_held, plain_name
from chalklm.files.manifest import MANIFEST, Format
from chalklm.files.members import Members
from chalklm.graph import Array, Held, Packed, Shape
from chalklm.models import GPTConfig, LanguageModel, make_model, source_of
from chalklm.models.code import MAX_BYTES as MAX_CODE_BYTES
from chalklm.models.code import NeedsConsentError
from chalklm.models.mistakes import FILES
from chalklm.models.module import states_of
from chalklm.records import from_json
from chalklm.tokenisers import Tokeniser, tokeniser_from_json
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.tokenisers.stored import tokeniser_to_json
from chalklm.training import TrainSettings
from chalklm.training.history import Sample
from chalklm.training.loop import Loop
from chalklm.training.reward import Reward
from chalklm.training.run import Run
from chalklm.training.state import Saved, Source

# What a reader must know of: an edited model file, an edited loop file, and adapters with tokenisers of their own.
EDITED, LOOP, RETOKENISED = "code", "loop", "adapter-tokenisers"
OPTIONS = "options-2"  # llama.py, and the activations that came with it
REWARD = "reward"  # the reward file of reinforcement learning
PACKED = "packed"  # weights of 16 or 8 bits
FORMAT = Format("checkpoint", version=1, features=frozenset({EDITED, LOOP, REWARD, RETOKENISED, OPTIONS, PACKED}))
CHANGES = replace(FORMAT, name="changes")  # see changes.py
CODE = {EDITED: FILES["model"], LOOP: FILES["loop"], REWARD: FILES["reward"]}
SMALL_JSON_BYTES = 128 << 10  # for what a server parses, which can take 25 times its size
MAX_RUN_BYTES = 128 << 20  # the longest run has ten million losses

CONFIG, TOKENISER, WEIGHTS = "config.json", "tokeniser.json", "model.safetensors"
RUN, OPTIMISER = "run.json", "optimiser.safetensors"


@dataclass
class Checkpoint:
    config: GPTConfig
    tokeniser: Tokeniser  # with no adapter attached
    weights: Mapping[str, Held]
    name: str = "model"
    run: Saved | None = None
    extras: dict[str, bytes] = field(default_factory=dict)  # other members, by path; they are kept as they are
    adapters: list[SavedAdapter] = field(default_factory=list)
    code: str | None = None  # the edited model file. Reading a checkpoint never runs it
    id: str = ""
    parent: str | None = None
    origin: dict[str, Any] | None = None
    loop: str | None = None  # the edited train.py
    private: bool = False
    reward: str | None = None  # the text of reward.py

    @classmethod
    async def of(cls, run: Run, base: Base | None = None) -> Self:
        """Safe to call while the run trains. It leaves out the weights that are still those of `base`."""
        model = run.model
        async with run.paused():
            left_out = base.unchanged(model) if base else ()
            variables = {name: state.variable for name, state in states_of(model).items() if name not in left_out}
            held = await asyncio.gather(*(variable.held() for variable in variables.values()))
            weights, saved = dict(zip(variables, held, strict=True)), await run.saved()
            adapters = [await SavedAdapter.of(model, name) for name in model.adapters]
        shared = {name: getattr(run, name) for name in _AS_THE_RUNS}
        shared |= {"code": source_of(model), "loop": run.loop.source}
        shared["reward"] = run.loop.reward and run.loop.reward.source
        return cls(model.config, run.base_tokeniser, weights, run=saved, adapters=adapters, **shared)

    @property
    def sources(self) -> dict[str, str]:
        """The Python files that it holds, by feature."""
        files = {EDITED: self.code, LOOP: self.loop, REWARD: self.reward}
        return {feature: source for feature, source in files.items() if source is not None}

    @property
    def python(self) -> str | None:
        """All the code in it, for a person to read before agreeing to run it."""
        if self.sources.keys() <= {EDITED}:
            return self.code
        return "\n\n".join(f"# ---- {CODE[feature]} ----\n{source}" for feature, source in self.sources.items())

    def restored(self, run_code: bool = False, file: str = "This model", base: LanguageModel | None = None) -> Run:
        """It takes over the weights of `base`, if it holds only its changes to them."""
        if self.python is not None and not run_code:
            raise NeedsConsentError(file, self.python)
        model = make_model(self.config, self.code)
        came = states_of(base) if base else {}
        for name, state in states_of(model).items():
            if name in came and came[name].shape == state.shape:
                state.variable = came[name].variable
        # The first release overlooked state, and parameters in dictionaries. They stayed as they started.
        model.write_weights(self.weights, partly=self.code is not None or base is not None)
        for adapter in self.adapters:
            adapter.add_to(model)
        rewarded = self.reward is not None and self.run is not None
        loop = Loop(self.loop, "reinforce", Reward(self.reward)) if rewarded else Loop(self.loop)
        run = Run(model, self.tokeniser, loop=loop, **{name: getattr(self, name) for name in _AS_THE_RUNS})
        run.id = self.id or f"{zlib.crc32(b''.join(map(_beginning, self.weights.values()))):08x}"
        if self.run:
            run.restore(self.run)
            if model.parameters().keys() - self.weights.keys() - came.keys() and not run.adapter:
                found = model.matching(run.settings.trainable or ["*"]).keys() & self.weights.keys()
                run.settings = replace(run.settings, trainable=tuple(map(glob.escape, sorted(found))))
        return run


def _beginning(held: Held) -> bytes:
    return (held.bits if isinstance(held, Packed) else held).flat[:1024].tobytes()


_AS_THE_RUNS = "name", "id", "parent", "origin", "extras", "private"


@dataclass(frozen=True)
class Summary:
    edited: bool  # whether it holds code
    parameters: int
    step: int  # 0 if it holds no run


def write_checkpoint(stream: IO[bytes], checkpoint: Checkpoint, base: Base | None = None) -> None:
    """The same checkpoint always gives the same bytes."""
    shared = base or isinstance(checkpoint.tokeniser, PretrainedTokeniser)  # the first release could read neither
    adapter_records, adapter_tensors = adapter_members(checkpoint.adapters, checkpoint.tokeniser if shared else None)
    sources = checkpoint.sources
    code = {CODE[feature]: source.encode() for feature, source in sources.items()}
    requires = [*sources, *[RETOKENISED] * any(adapter.tokeniser for adapter in checkpoint.adapters)]
    requires += [OPTIONS] * (checkpoint.config.activation not in ("relu2", "gelu"))
    requires += [PACKED] * any(isinstance(held, Packed) for held in checkpoint.weights.values())
    step = checkpoint.run.record["step"] if checkpoint.run else 0
    records = {
        MANIFEST: (CHANGES if base else FORMAT).manifest(
            base=base.name if base else "",
            name=checkpoint.name,
            requires=requires,
            step=step,
            id=checkpoint.id,
            parent=checkpoint.parent,
            origin=checkpoint.origin,
            private=checkpoint.private,
        ),
        CONFIG: checkpoint.config.stored(),
        TOKENISER: tokeniser_to_json(checkpoint.tokeniser, base.tokeniser if base else None),
    } | adapter_records
    tensors = {WEIGHTS: checkpoint.weights} | adapter_tensors
    if run := checkpoint.run:
        records[RUN] = {
            "settings": released_names(vars(run.settings)),
            "source": run.source,
            "samples": run.samples,
        } | run.record
        tensors[OPTIMISER] = run.arrays
    Members(records, tensors, checkpoint.extras | code).write_zip(stream)


def check_checkpoint(stream: IO[bytes], name: str) -> Summary:
    """For a server: it takes a few MB whatever the file holds, and runs nothing.

    It checks every checksum, and the weights' shapes. The tokeniser, the run and adapters are not parsed.
    """
    with open_archive(stream, name) as archive:
        manifest = FORMAT.read_manifest(archive)
        edited = EDITED in manifest.requires
        config = archive.json(CONFIG, GPTConfig, SMALL_JSON_BYTES)
        weights = archive.tensors(WEIGHTS, SMALL_JSON_BYTES)
        weights.require_floats()
        shapes = weights.shapes
        archive.require(TOKENISER, MAX_JSON_BYTES)
        for feature in CODE.keys() & set(manifest.requires):
            archive.require(CODE[feature], MAX_CODE_BYTES)
        if not edited:
            check_shapes(shapes, _shapes_of(config))
        archive.verify()
    return Summary(not CODE.keys().isdisjoint(manifest.requires), sum(map(math.prod, shapes.values())), manifest.step)


def read_checkpoint(stream: IO[bytes], name: str) -> Checkpoint:
    """`name` is what an error calls the file."""
    with open_archive(stream, name) as archive:
        return checkpoint_in(archive)


def checkpoint_in(archive: Archive, base: Tokeniser | None = None) -> Checkpoint:
    """No tensor is read until the weights are known to fit, unless only the checkpoint's own code could tell.

    With the tokeniser of a base, the archive holds changes to that.
    """
    manifest = (CHANGES if base else FORMAT).read_manifest(archive)
    config = archive.json(CONFIG, GPTConfig, SMALL_JSON_BYTES)
    tokeniser = tokeniser_from_json(archive.json(TOKENISER), base)
    check_vocabulary(tokeniser.size, config.vocab_size)
    code, loop, reward = (
        archive.read(name, MAX_CODE_BYTES).decode() if feature in manifest.requires else None
        for feature, name in CODE.items()
    )
    shapes = archive.tensors(WEIGHTS).shapes
    if base:
        shapes = _shapes_of(config) | shapes
    if code is None:
        check_shapes(shapes, _shapes_of(config))
    known = {
        MANIFEST,
        CONFIG,
        TOKENISER,
        WEIGHTS,
        RUN,
        OPTIMISER,
        *ADAPTER_MEMBERS,
        CODE[EDITED],
        *[CODE[LOOP]] * (loop is not None),
        *[CODE[REWARD]] * (reward is not None),
    }
    return Checkpoint(
        config,
        tokeniser,
        _read_weights(archive) if PACKED in manifest.requires else dict(_read_floats(archive, WEIGHTS)),
        plain_name(manifest.name),
        _read_run(archive) if RUN in archive.sizes else None,
        {member: archive.read(member) for member in sorted(archive.sizes.keys() - known)},
        read_adapters(archive, shapes, config.vocab_size, tokeniser),
        code,
        plain_name(manifest.id),
        manifest.parent,
        manifest.origin,
        loop,
        manifest.private,
        reward,
    )


def _shapes_of(config: GPTConfig) -> dict[str, Shape]:
    return {name: parameter.shape for name, parameter in make_model(config).parameters().items()}


def _read_weights(archive: Archive) -> dict[str, Held]:
    return {name: finite_held(name, held) for name, held in archive.tensors(WEIGHTS).held()}


def _read_floats(archive: Archive, member: str) -> dict[str, Array]:
    return {name: finite(name, array) for name, array in archive.tensors(member)}


def _read_run(archive: Archive) -> Saved:
    record = archive.json(RUN, dict[str, Any], MAX_RUN_BYTES)
    stored = from_json(dict[str, Any], record.pop("settings", None), "the run's settings")
    settings = from_json(TrainSettings, current_names(stored), "the run's settings")
    source = from_json(Source, record.pop("source", None), "the run's source")
    samples = from_json(list[Sample], record.pop("samples", []), "the run's samples")
    saved = Saved(settings, Source(plain_name(source.name), source.fingerprint), samples, {}, record)
    saved.checked()
    return replace(saved, arrays=_read_floats(archive, OPTIMISER))
