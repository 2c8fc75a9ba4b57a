"""Reads the models of @genai-fi/nanogpt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.files.checkpoint import CONFIG, TOKENISER, WEIGHTS
from chalklm.files.foreign.peer_format import (
    ARCHITECTURES,
    META,
    PEER_SPECIALS,
    V1,
    VERSION,
    PeerConfig,
    Vocabulary,
    peer_name,
)
from chalklm.files.foreign.peer_run import read_run
from chalklm.files.foreign.settings import claimed_config
from chalklm.files.foreign.weights import Foreign, check_targets, shapes_in
from chalklm.graph import Shape
from chalklm.models import GPT, Parameter
from chalklm.records import known_fields
from chalklm.tokenisers import Tokeniser
from chalklm.tokenisers.base import text_tokens
from chalklm.tokenisers.peer import PeerBPETokeniser, PeerCharTokeniser
from chalklm.tokenisers.specials import FIRST_ORDINARY, PAD

LOOSE_FILES = (TOKENISER, META, WEIGHTS)  # beside config.json


class NeedsBaseError(ChalkError):
    """The file holds only changes to a model that lies at another address."""

    def __init__(self, name: str, address: str) -> None:
        super().__init__(
            f"{name} holds only changes to the model at {address!r:.200}. If you trust that address, "
            "allow its download with --follow-reference."
        )
        self.address = address


@dataclass(frozen=True)
class _Adapter:
    rank: int
    alpha: float
    variables: list[str]


@dataclass(frozen=True)
class _Meta:
    version: int = 0
    name: str | None = None
    mode: str | None = None
    reference: str | None = None


def read_peer(archives: Sequence[Archive]) -> Foreign:
    """The first archive is the model. Each later one is the base that the one before refers to."""
    archive, metas = archives[0], [_read_meta(archive) for archive in archives]
    stored = known_fields(PeerConfig, archive.json(CONFIG), CONFIG)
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
            **ARCHITECTURES[stored.model_type],
        )
    )
    names = {peer_name(name): name for name in model.parameters() if name != "positions"}
    parameters, found = model.parameters(), shapes_in(archives)
    targets = {theirs: parameters[ours] for theirs, ours in names.items()}
    if metas[-1].reference and not targets.keys() <= found.keys():
        raise NeedsBaseError(archives[-1].name, metas[-1].reference)
    tokeniser = _read_tokeniser(archive).framed("conversations" if metas[0].mode == "conversational" else "documents")
    if tokeniser.size != stored.vocab_size:
        raise ValueError(f"its tokeniser has {tokeniser.size:,} tokens and its model {stored.vocab_size:,}")
    name = metas[0].name or archive.name.removesuffix(".zip")
    check_targets(found, targets)  # before adapters take memory by them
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
    stored = known_fields(Vocabulary, archive.json(TOKENISER), TOKENISER)
    specials, tokens = stored.vocab[:FIRST_ORDINARY], text_tokens(stored.vocab[FIRST_ORDINARY:])
    blanked = [*PEER_SPECIALS[:PAD], "", *PEER_SPECIALS[PAD + 1 :]]  # by a second save
    if specials not in (PEER_SPECIALS, blanked):
        raise ValueError(f"{TOKENISER} does not begin with the ten special tokens")
    if stored.type == "bpe":
        return PeerBPETokeniser(tokens, stored.merges)
    if any(len(token) > 1 for token in tokens):
        raise ValueError(f"{TOKENISER} is for characters and holds a longer token")
    return PeerCharTokeniser(tokens)


def _add_adapter(
    model: GPT, name: str, stored: _Adapter, names: Mapping[str, str], found: Mapping[str, Shape]
) -> dict[str, Parameter]:
    """Gives the adapter's parameters that the files hold. The peer saves none for one that was never trained."""
    saved = [weight for weight in names if f"{weight}_{name}_loraA" in found]
    for weight in saved:
        if (shape := found[f"{weight}_{name}_loraA"])[1:] != (stored.rank,):
            raise ValueError(f"the adapter {name!r:.60} has shape {shape}, and its rank is {stored.rank}")
    covered = saved or [weight for weight in names if any(fnmatchcase(weight, glob) for glob in stored.variables)]
    rank = stored.rank if saved else min(stored.rank, model.config.width)
    adapter = model.adapters.create(name, rank, stored.alpha, [names[weight] for weight in covered] or None)
    return {
        f"{weight}_{name}_lora{letter}": parameter
        for weight in saved
        for letter, parameter in zip("AB", adapter.pairs.get(names[weight], ()), strict=True)
    }
