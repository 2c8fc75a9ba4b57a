"""LoRA adapters as the `peft` library keeps them, for the class that `transformers` has for the model."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.adapters import Entry, SavedAdapter, check_tokens
from chalklm.files.archive import Archive
from chalklm.files.checkpoint import SMALL_JSON_BYTES
from chalklm.files.contents import finite, plain_name
from chalklm.files.foreign.layout import Part, Tensors
from chalklm.files.foreign.tokeniser_files import TOKENIZER, read_tokeniser
from chalklm.files.foreign.tokenizers import tokenizer_files
from chalklm.files.foreign.transformers import GPT2, table_rows, transformers_architecture, transformers_layout
from chalklm.files.streaming import Files, json_files
from chalklm.graph import Array, Shape
from chalklm.models import Adapter, LanguageModel
from chalklm.models.adapters import LONGEST_NAME
from chalklm.records import known_fields
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.training.run import Run

CONFIG, WEIGHTS, PICKLED = "adapter_config.json", "adapter_model.safetensors", "adapter_model.bin"
_PREFIX, _HEAD = "base_model.model.", "lm_head"
# Options that, when set, make an adapter more than A @ B added to the base's own matrices.
_UNSUPPORTED = {
    "lora_bias",
    "modules_to_save",
    "trainable_token_indices",
    "alpha_pattern",
    "layer_replication",
    "target_parameters",
    "alora_invocation_tokens",
}
_HARMLESS = ("use_rslora", "eva_config", "runtime_config", "velora_config")  # any other use_* or *_config is a variant
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")  # the rest change the base's weights


@dataclass(frozen=True)
class _Config:
    peft_type: str
    lora_alpha: float = 8.0
    use_rslora: bool = False
    base_model_name_or_path: str | None = None


@dataclass(frozen=True)
class _Module:
    """A layer that `peft` can adapt. Its weight, as the file holds it, changes by left @ right."""

    name: str
    part: Part
    shape: Shape
    left: str  # the names of the two factors
    right: str
    flipped: bool  # whether they are stored transposed

    @property
    def copies(self) -> set[str]:
        """The names under which `peft` may save the layer's own weight beside the adapter."""
        return {f"{_PREFIX}{self.name}{inner}.weight" for inner in ("", ".base_layer")}


class _Change(NamedTuple):
    part: Part
    left: Array  # (the part's rows, rank)
    right: Array  # (rank, its columns)


def _modules(model: LanguageModel, tokens: int) -> list[_Module]:
    """A tied table is two layers there: the embedding and the head."""
    layout, weights = dict(transformers_layout(model.config, tokens)), model.parameters()
    if model.config.tied:
        layout[f"{_HEAD}.weight"] = Part("embedding", rows=slice(tokens))
    modules = []
    for key, part in layout.items():
        if isinstance(part, Part) and len(shape := part.shape(weights[part.weight].shape)) == 2:
            name = key.removesuffix(".weight")
            looks_up = part.weight in ("embedding", "positions") and name != _HEAD
            flipped = not part.transposed and name != _HEAD  # a table, or a layer of GPT-2's
            a, b = (_PREFIX + name + (f".lora_embedding_{x}" if looks_up else f".lora_{x}.weight") for x in "AB")
            modules.append(_Module(name, part, shape, *((a, b) if flipped else (b, a)), flipped))
    return modules


def adapter_to_export(run: Run) -> Adapter:
    """The attached adapter, or an error that says why `peft` cannot have it."""
    transformers_architecture(run.model.config)
    if (adapter := run.model.adapters.active) is None:
        raise ChalkError("No adapter is attached to this model. Fine-tune it with LoRA, or attach one.")
    if run.tokeniser.size > run.base_tokeniser.size:
        raise ChalkError(
            "This adapter has added tokens to its model, which a PEFT adapter cannot do. "
            "Export for transformers, which merges it in."
        )
    return adapter


async def peft_files(run: Run, half: bool) -> Files:
    adapter, config = adapter_to_export(run), run.model.config
    factors, tensors, targets = await adapter.read_weights(), dict[str, Array](), list[str]()
    for module in _modules(run.model, table_rows(config, run.base_tokeniser)):
        if (weight := module.part.weight) in adapter.pairs:
            a, b = factors[f"{weight}.A"], factors[f"{weight}.B"]
            left, right = (b.T, a.T) if module.part.transposed else (a, b)
            for name, factor in (module.left, left[module.part.rows]), (module.right, right):
                tensors[name] = factor.T if module.flipped else factor
            targets.append(module.name)
    settings = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": run.name,
        "r": adapter.rank,
        "lora_alpha": adapter.alpha,
        "target_modules": targets,
        "fan_in_fan_out": transformers_architecture(config) is GPT2,
    }
    records = {CONFIG: settings} | tokenizer_files(run.tokeniser, config.context)
    return {**json_files(records), WEIGHTS: Tensors(run.model, tensors).safetensors(half, {"format": "pt"})}


async def read_peft(archive: Archive, run: Run) -> tuple[SavedAdapter, str | None]:
    """The adapter, and the name that it gives its base. The fit is checked before a tensor is read."""
    stored, model = _checked_config(archive), run.model
    if WEIGHTS not in archive.sizes and PICKLED in archive.sizes:
        raise ChalkError(
            f"{archive.name} has its weights only as {PICKLED}, a format that can run code as it is read. "
            "Save it again with save_pretrained in peft."
        )
    if WEIGHTS not in archive.sizes:
        raise _half_chosen()
    reader, weights = archive.tensors(WEIGHTS), model.parameters()
    modules = _modules(model, table_rows(model.config, run.base_tokeniser))
    _check_fit(modules, reader.shapes, archive.name, stored)
    tensors = {name: finite(name, array) for name, array in reader}
    changes: dict[str, list[_Change]] = defaultdict(list)
    for module in modules:
        part = module.part
        for copy in tensors.keys() & module.copies:
            if not np.allclose(tensors[copy], part.cut(await weights[part.weight].read()), rtol=0.01, atol=1e-4):
                raise _more_than_lora(archive.name, f"other weights for {module.name}")
        if module.left in tensors:
            left, right = (tensors[x].T if module.flipped else tensors[x] for x in (module.left, module.right))
            changes[part.weight].append(_Change(part, left, right))
    if model.config.tied and "embedding" in changes:
        *lookups, head = changes["embedding"]
        if not (lookups and all(map(np.array_equal, lookups[0][1:], head[1:]))):
            raise _more_than_lora(archive.name, "different changes for the embedding and the head, which are one table")
        changes["embedding"] = lookups
    name = plain_name(archive.name).removesuffix(".zip").removesuffix(".peft").strip()[:LONGEST_NAME] or "peft"
    saved = _joined(name, changes, {weight: weights[weight].shape for weight in changes}, stored)
    if TOKENIZER in archive.sizes:  # it may say that the adapter has learnt to chat
        check_tokens(archive.name, run.base_tokeniser, tokeniser := read_tokeniser(archive))
        if tokeniser.size == run.base_tokeniser.size and _manner(tokeniser) != _manner(run.base_tokeniser):
            saved = replace(saved, tokeniser=tokeniser)
    return saved, stored.base_model_name_or_path


def _manner(tokeniser: Tokeniser) -> tuple[object, ...]:
    """What fine-tuning can change of a tokeniser, besides its size."""
    if isinstance(tokeniser, PretrainedTokeniser):
        return tokeniser.framing, tokeniser.template
    return tokeniser.framing, tokeniser.follows_up, tokeniser.allowed().tobytes()


def _checked_config(archive: Archive) -> _Config:
    if CONFIG not in archive.sizes:
        raise _half_chosen()
    record = archive.json(CONFIG, dict[str, Any], SMALL_JSON_BYTES)
    stored = known_fields(_Config, record, CONFIG)
    if stored.peft_type != "LORA":
        raise ChalkError(f"{archive.name} is an adapter of type {stored.peft_type!r:.40}. Choose a LoRA adapter.")
    for option, value in record.items():
        variant = re.fullmatch(r"use_\w+|\w+_config", option) and option not in _HARMLESS
        if (
            (value and (variant or option in _UNSUPPORTED))
            or (option == "bias" and value != "none")
            or (option == "init_lora_weights" and value not in _PLAIN_STARTS)
        ):
            raise _more_than_lora(archive.name, "DoRA" if option == "use_dora" else f"{option:.40}={value!r:.40}")
    return stored


def _half_chosen() -> ChalkError:
    return ChalkError(f"A PEFT adapter is two files, {CONFIG} and {WEIGHTS}. Choose both together.")


def _more_than_lora(name: str, what: str) -> ChalkError:
    return ChalkError(
        f"The adapter in {name} uses {what}, and ChalkLM has only plain LoRA. "
        "Merge it with merge_and_unload in peft, and open the merged model."
    )


def _check_fit(modules: list[_Module], found: Mapping[str, Shape], name: str, stored: _Config) -> None:
    wanted = {copy: module.shape for module in modules for copy in found.keys() & module.copies}
    for module in modules:
        if found.keys() & {module.left, module.right}:
            order = -1 if module.flipped else 1
            rank = max(found.get(module.right, ())[::order][:1], default=0) or 1
            wanted |= {module.left: (module.shape[0], rank)[::order], module.right: (rank, module.shape[1])[::order]}
    for key in sorted(found.keys() | wanted.keys()):
        if found.get(key) != wanted.get(key):
            part, base = key.removeprefix(_PREFIX), stored.base_model_name_or_path or "?"
            raise ChalkError(
                f"The adapter in {name} was made for another model: its {part!r:.80} does not fit. "
                f"Open the model that it was trained on, which it calls {base!r:.80}."
            )
    if not any(module.left in found for module in modules):
        raise ValueError("it changes no weight")


def _joined(
    name: str, changes: Mapping[str, list[_Change]], shapes: Mapping[str, Shape], stored: _Config
) -> SavedAdapter:
    """Where one of our weights is several of theirs, its A and B hold their factors side by side, so ranks add up."""
    power, first = 0.5 if stored.use_rslora else 1, len(next(iter(changes.values()))[0].right)
    pairs = {}
    for weight, parts in changes.items():
        transposed = parts[0].part.transposed
        lefts: dict[bytes, tuple[Array, Array]] = {}  # parts that have the same right factor go on sharing it
        for part, left, right in parts:
            blank = np.zeros((shapes[weight][transposed], len(right)), np.float32)
            lefts.setdefault(right.tobytes(), (blank, right))[0][part.rows] = left * (first / len(right)) ** power
        left, right = np.hstack([pair[0] for pair in lefts.values()]), np.vstack([pair[1] for pair in lefts.values()])
        pairs[weight] = (right.T, left.T) if transposed else (left, right)
    rank = max(len(b) for _, b in pairs.values())
    factors = {f"{weight}.{x}": factor for weight, pair in pairs.items() for x, factor in zip("AB", pair, strict=True)}
    return SavedAdapter(Entry(name, rank, stored.lora_alpha * rank / first**power, list(pairs), True), factors)
