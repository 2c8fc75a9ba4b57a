"""Writes a model for @genai-fi/nanogpt."""

from chalklm.errors import ChalkError
from chalklm.files.checkpoint import CONFIG, TOKENISER, WEIGHTS
from chalklm.files.foreign.layout import Tensors, whole
from chalklm.files.foreign.peer_format import (
    ARCHITECTURES,
    META,
    PEER_SPECIALS,
    VERSION,
    PeerConfig,
    Vocabulary,
    peer_name,
)
from chalklm.files.foreign.settings import Demands, obstacles
from chalklm.files.streaming import Files, json_files
from chalklm.models import GPTConfig, LanguageModel
from chalklm.tokenisers import CharTokeniser, Tokeniser
from chalklm.tokenisers.peer import PeerBPETokeniser
from chalklm.tokenisers.specials import FIRST_ORDINARY

_SHARED: Demands = {
    "architecture": ("gpt",),
    "position": ("rope",),
    "norm": ("rms",),
    "norm_epsilon": (1e-8,),
    "bias": (False,),
    "embedding_norm": (False,),
    "tied": (True,),
    "soft_cap": (0,),
}


def peer_architecture(config: GPTConfig, tokeniser: Tokeniser) -> str:
    """The peer's name for this architecture, or an error that names what stands in the way."""
    ways = {
        kind: obstacles(config, {**_SHARED, **{option: (value,) for option, value in options.items()}})
        for kind, options in ARCHITECTURES.items()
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


def peer_files(model: LanguageModel, tokeniser: Tokeniser, name: str, half: bool) -> Files:
    config = model.config
    kind = peer_architecture(config, tokeniser)
    tokens = [piece.decode("utf-8", "surrogatepass") for piece in tokeniser.pieces[FIRST_ORDINARY:]]
    if isinstance(tokeniser, PeerBPETokeniser):
        vocabulary = Vocabulary(PEER_SPECIALS + tokens, "bpe", tokeniser.merges)
    else:
        vocabulary = Vocabulary(PEER_SPECIALS + tokens + [""] * (config.vocab_size - tokeniser.size))
    size = len(vocabulary.vocab)
    stored = PeerConfig(kind, size, config.width, config.layers, config.heads, config.context, config.mlp_factor)
    mode = "conversational" if tokeniser.framing == "conversations" else "completion"
    records = {
        CONFIG: {option: value for option, value in vars(stored).items() if value is not None},
        TOKENISER: vocabulary,
        META: {"version": VERSION, "application": "@genai-fi/nanogpt", "name": name, "mode": mode},
    }
    layout = {peer_name(ours): whole(ours, size, outputs_first=False) for ours in model.parameters()}
    return {**json_files(records), WEIGHTS: Tensors(model, layout).safetensors(half)}
