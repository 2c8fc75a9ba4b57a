"""Makes a tokeniser again from what `Tokeniser.to_json` gave."""

from chalklm.errors import ChalkError
from chalklm.tokenisers.base import FORMAT_VERSION, Tokeniser
from chalklm.tokenisers.bpe import BPETokeniser
from chalklm.tokenisers.characters import CharTokeniser
from chalklm.tokenisers.gpt2 import GPT2Tokeniser
from chalklm.tokenisers.peer import PeerBPETokeniser, PeerCharTokeniser
from chalklm.tokenisers.specials import STOP_IDS

KINDS: dict[str, type[Tokeniser]] = {
    kind.kind: kind for kind in (CharTokeniser, BPETokeniser, PeerCharTokeniser, PeerBPETokeniser, GPT2Tokeniser)
}


def tokeniser_from_json(stored: object) -> Tokeniser:
    try:
        if not isinstance(stored, dict):
            raise TypeError("it is not a JSON object")
        if type(stored["version"]) is not int or stored["version"] < 1:
            raise ValueError("its version is impossible")
        if stored["version"] > FORMAT_VERSION or stored["kind"] not in KINDS:
            raise ChalkError("This tokeniser comes from a newer ChalkLM. Upgrade to open it.")
        if stored["framing"] not in STOP_IDS:
            raise ValueError("its framing is unknown")
        tokeniser = KINDS[stored["kind"]].from_fields(stored)
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise ChalkError(f"The tokeniser is damaged ({cause!s:.100}). Use another copy.") from error
    return tokeniser.framed(stored["framing"])
