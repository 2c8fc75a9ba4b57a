"""Makes a tokeniser again from what `Tokeniser.to_json` gave."""

import copy
from typing import Any

from chalklm.errors import ChalkError
from chalklm.tokenisers.base import FORMAT_VERSION, Tokeniser
from chalklm.tokenisers.bpe import BPETokeniser, LlamaBPETokeniser
from chalklm.tokenisers.characters import CharTokeniser
from chalklm.tokenisers.gpt2 import GPT2Tokeniser
from chalklm.tokenisers.peer import PeerBPETokeniser, PeerCharTokeniser
from chalklm.tokenisers.pretrained import PretrainedTokeniser
from chalklm.tokenisers.specials import STOP_IDS

KINDS: dict[str, type[Tokeniser]] = {
    kind.kind: kind
    for kind in (
        CharTokeniser,
        BPETokeniser,
        LlamaBPETokeniser,
        PeerCharTokeniser,
        PeerBPETokeniser,
        GPT2Tokeniser,
        PretrainedTokeniser,
    )
}


SAME = "same"  # in place of a kind: it is the tokeniser beside which it is stored, apart from its framing


def tokeniser_to_json(tokeniser: Tokeniser, beside: Tokeniser | None) -> dict[str, Any]:
    """Another tool's takes megabytes, and training changes only its framing, so one copy of it is enough."""
    came_whole = isinstance(tokeniser, PretrainedTokeniser | GPT2Tokeniser)
    if came_whole and beside and beside.kind == tokeniser.kind and beside.pieces is tokeniser.pieces:
        return tokeniser.header() | {"kind": SAME}
    return tokeniser.to_json()


def tokeniser_from_json(stored: object, beside: Tokeniser | None = None) -> Tokeniser:
    try:
        if not isinstance(stored, dict):
            raise TypeError("it is not a JSON object")
        if type(stored["version"]) is not int or stored["version"] < 1:
            raise ValueError("its version is impossible")
        if stored["version"] > FORMAT_VERSION or stored["kind"] not in (*KINDS, *[SAME] * bool(beside)):
            raise ChalkError("This tokeniser comes from a newer ChalkLM. Upgrade to open it.")
        if stored["framing"] not in STOP_IDS:
            raise ValueError("its framing is unknown")
        tokeniser = (
            copy.copy(beside) if beside and stored["kind"] == SAME else KINDS[stored["kind"]].from_fields(stored)
        )
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ChalkError(f"The tokeniser is damaged ({cause!s:.100}). Use another copy.") from error
    return tokeniser.framed(stored["framing"], stored.get("follows_up") is not False)
