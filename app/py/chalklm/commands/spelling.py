"""Respells a prompt with the characters that a model has, since a keyboard's are not a word processor's."""

import unicodedata
from dataclasses import dataclass

from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.data.dataset import tidy
from chalklm.tokenisers import Tokeniser

ALIKE = ["'’‘`´", '"”“„', "-–—", " \n\t"]


@dataclass(frozen=True)
class StandIn:
    typed: str
    read: str  # empty if it is left out


@command
async def stand_ins(session: Session, text: str) -> list[StandIn]:
    return [StandIn(*pair) for pair in _stand_ins(tidy(text), session.need_model().tokeniser).items()]


def respelt(text: str, tokeniser: Tokeniser) -> str:
    return text.translate(str.maketrans(_stand_ins(text, tokeniser)))


def _stand_ins(text: str, tokeniser: Tokeniser) -> dict[str, str]:
    """For each character that has no token: a like mark, the other case, the letter without its accent, or nothing."""
    found = {}
    for character in tokeniser.unknown(text):
        marks = next((group for group in ALIKE if character in group), "")
        plain = "".join(part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))
        options = [*marks, character.swapcase(), plain, plain.swapcase()]
        found[character] = next((option for option in options if not tokeniser.unknown(option)), "")
    return found
