"""Reads and writes the models of @genai-fi/nanogpt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.files.checkpoint import CONFIG, TOKENISER, WEIGHTS
from chalklm.files.foreign.peer_run import read_run
from chalklm.files.foreign.settings import Demands, claimed_config, obstacles
from chalklm.files.foreign.weights import Foreign, entries_of
from chalklm.files.members import Members
from chalklm.graph import Array
from chalklm.models import GPT, GPTConfig, Parameter
from chalklm.records import known_fields
from chalklm.tokenisers import CharTokeniser, Tokeniser
from chalklm.tokenisers.peer import PeerBPETokeniser, PeerCharTokeniser
from chalklm.tokenisers.specials import FIRST_ORDINARY, PAD, SPECIALS, UNKNOWN

META, VERSION = "meta.json", 2
V1, V2 = "GenAI_NanoGPT_v1", "GenAI_NanoGPT_v2"
LOOSE_FILES = (TOKENISER, META, WEIGHTS)  # beside config.json

_SHARED: Demands = {
    "position": ("rope",),
    "norm": ("rms",),
    "norm_epsilon": (1e-8,),
    "bias": (False,),
    "embedding_norm": (False,),
    "tied": (True,),
    "soft_cap": (0,),
}
_ARCHITECTURES: dict[str, dict[str, Any]] = {
    V2: {"norm_gain": False, "activation": "relu2", "qk_norm": True},
    V1: {"norm_gain": True, "activation": "gelu", "qk_norm": False},
}
_NAMES = {
    "embedding": "token_embedding",
    "final_norm.gain": "final_rms_norm",
    "attention_norm.gain": "rms1",
    "attention.qkv.weight": "cAttn",
    "attention.out.weight": "cProj",
    "mlp_norm.gain": "rms2",
    "mlp.up.weight": "mlpHidden",
    "mlp.down.weight": "mlpOut",
}
_SPECIALS = [name if number != UNKNOWN else "" for number, name in enumerate(SPECIALS)]


class NeedsBaseError(ChalkError):
    """The file holds only changes to a model that lies at another address."""

    def __init__(self, name: str, address: str) -> None:
        super().__init__(
            f"{name} holds only changes to the model at {address!r:.200}. If you trust that address, "
            "allow its download with --follow-reference (in Python, follow_reference=True)."
        )
        self.address = address


@dataclass(frozen=True)
class _Adapter:
    rank: int
    alpha: float
    variables: list[str]


@dataclass(frozen=True)
class _Config:
    model_type: str
    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    block_size: int
    mlpFactor: int
    useRope: bool = True
    loraConfig: dict[str, Any] | None = None
    loraName: str | None = None


@dataclass(frozen=True)
class _Meta:
    version: int = 0
    name: str | None = None
    mode: str | None = None
    reference: str | None = None


@dataclass(frozen=True)
class _Vocabulary:
    vocab: list[str]
    type: Literal["char", "bpe"] = "char"
    merges: list[tuple[str, str]] = field(default_factory=list)


def peer_name(name: str) -> str:
    """The peer's name for one of our weights."""
    block = re.fullmatch(r"blocks\.(\d+)\.(.*)", name)
    return f"block_{block[1]}_{_NAMES[block[2]]}" if block else _NAMES[name]


def read_peer(archives: Sequence[Archive]) -> Foreign:
    """The first archive is the model. Each later one is the base that the one before refers to."""
    archive, metas = archives[0], [_read_meta(archive) for archive in archives]
    stored = known_fields(_Config, archive.json(CONFIG), CONFIG)
    learned = stored.model_type == V1 and not stored.useRope
    model = GPT(
        claimed_config(
            stored.vocab_size,
            stored.block_size,
            stored.num_hidden_layers,
            stored.num_attention_heads,
            stored.hidden_size,
            stored.mlpFactor,
            position="learned" if learned else "rope",
            **_ARCHITECTURES[stored.model_type],
        )
    )
    names = {peer_name(name): name for name in model.parameters() if name != "positions"}
    parameters, found = model.parameters(), entries_of(archives)
    targets = {theirs: parameters[ours] for theirs, ours in names.items()}
    if metas[-1].reference and not targets.keys() <= found.keys():
        raise NeedsBaseError(archives[-1].name, metas[-1].reference)
    tokeniser = _read_tokeniser(archive).framed("conversations" if metas[0].mode == "conversational" else "documents")
    if tokeniser.size != stored.vocab_size:
        raise ValueError(f"its tokeniser has {tokeniser.size:,} tokens and its model {stored.vocab_size:,}")
    name = metas[0].name or archive.name.removesuffix(".zip")
    Foreign(model, tokeniser, name, archives, targets)  # checks the shapes before adapters take memory by them
    for adapter, settings in (stored.loraConfig or {}).items():
        targets |= _add_adapter(model, adapter, known_fields(_Adapter, settings, "loraConfig"), names, found)
    if stored.loraName:
        model.adapters.attach(stored.loraName)
    foreign = Foreign(model, tokeniser, name, archives, targets)
    for stray in sorted(found.keys() - targets.keys()):
        if not stray.endswith(("_loraA", "_loraB")):
            raise ValueError(f"{CONFIG} has no place for the weight {stray!r:.60}")
    if found.keys() - targets.keys():
        foreign.warnings.append(f"{archive.name} holds an adapter that its {CONFIG} does not list. It was left out.")
    if learned:
        foreign.warnings.append(
            f"{archive.name} is missing its position table, which @genai-fi/nanogpt does not save, so it cannot "
            "write as it was trained to. The table starts at zero: train on to learn it again."
        )
    if not stored.loraName:
        foreign.run = read_run(archive, model, names)
    return foreign


def _read_meta(archive: Archive) -> _Meta:
    meta = known_fields(_Meta, archive.json(META) if META in archive.sizes else {}, META)
    if meta.version > VERSION:
        raise ChalkError(
            f"{archive.name} is in version {meta.version} of the format of @genai-fi/nanogpt, newer than the "
            f"version {VERSION} that this ChalkLM reads. Upgrade to open it."
        )
    return meta


def _read_tokeniser(archive: Archive) -> Tokeniser:
    stored = known_fields(_Vocabulary, archive.json(TOKENISER), TOKENISER)
    specials, tokens = stored.vocab[:FIRST_ORDINARY], stored.vocab[FIRST_ORDINARY:]
    if specials not in (_SPECIALS, [*_SPECIALS[:PAD], "", *_SPECIALS[PAD + 1 :]]):  # a second save blanks <pad>
        raise ValueError(f"{TOKENISER} does not begin with the ten special tokens")
    if stored.type == "bpe":
        return PeerBPETokeniser(tokens, stored.merges)
    if any(len(token) > 1 for token in tokens):
        raise ValueError(f"{TOKENISER} is for characters and holds a longer token")
    return PeerCharTokeniser(tokens)


def _add_adapter(
    model: GPT, name: str, stored: _Adapter, names: Mapping[str, str], found: Mapping[str, Any]
) -> dict[str, Parameter]:
    """Gives the adapter's parameters that the files hold. The peer saves none for one that was never trained."""
    saved = [weight for weight in names if f"{weight}_{name}_loraA" in found]
    for weight in saved:
        if (shape := found[f"{weight}_{name}_loraA"].shape)[1:] != (stored.rank,):
            raise ValueError(f"the adapter {name!r:.60} has shape {shape}, and its rank is {stored.rank}")
    covered = saved or [weight for weight in names if any(fnmatchcase(weight, glob) for glob in stored.variables)]
    rank = stored.rank if saved else min(stored.rank, model.config.width)
    adapter = model.adapters.create(name, rank, stored.alpha, [names[weight] for weight in covered] or None)
    return {
        f"{weight}_{name}_lora{letter}": parameter
        for weight in saved
        for letter, parameter in zip("AB", adapter.pairs.get(names[weight], ()), strict=True)
    }


def peer_architecture(config: GPTConfig, tokeniser: Tokeniser) -> str:
    """The peer's name for this architecture, or an error that names what stands in the way."""
    ways = {
        kind: obstacles(config, {**_SHARED, **{option: (value,) for option, value in options.items()}})
        for kind, options in _ARCHITECTURES.items()
    }
    kind = min(ways, key=lambda kind: len(ways[kind]))
    if not isinstance(tokeniser, CharTokeniser | PeerBPETokeniser):
        ways[kind].append(f"the tokeniser is {tokeniser.kind}, which works on bytes (it needs char)")
    if ways[kind]:
        raise ChalkError(
            f"@genai-fi/nanogpt cannot hold this model: {'; '.join(ways[kind])}. "
            "Train with the v2 recipe and the char tokeniser to export."
        )
    return kind


def peer_members(config: GPTConfig, tokeniser: Tokeniser, weights: Mapping[str, Array], name: str) -> Members:
    kind = peer_architecture(config, tokeniser)
    tokens = [piece.decode("utf-8", "surrogatepass") for piece in tokeniser.pieces[FIRST_ORDINARY:]]
    if isinstance(tokeniser, PeerBPETokeniser):
        vocabulary = _Vocabulary(_SPECIALS + tokens, "bpe", tokeniser.merges)
    else:
        vocabulary = _Vocabulary(_SPECIALS + tokens + [""] * (config.vocab_size - tokeniser.size))
    size = len(vocabulary.vocab)
    stored = _Config(kind, size, config.width, config.layers, config.heads, config.context, config.mlp_factor)
    mode = "conversational" if tokeniser.framing == "conversations" else "completion"
    tensors = {peer_name(ours): array[:size] if ours == "embedding" else array for ours, array in weights.items()}
    return Members(
        {
            CONFIG: {option: value for option, value in vars(stored).items() if value is not None},
            TOKENISER: vocabulary,
            META: {"version": VERSION, "application": "@genai-fi/nanogpt", "name": name, "mode": mode},
        },
        {WEIGHTS: tensors},
    )
