"""Text to ids and back."""

from chalklm.tokenisers.base import Tokeniser
from chalklm.tokenisers.bpe import BPETokeniser
from chalklm.tokenisers.characters import CharTokeniser
from chalklm.tokenisers.stored import tokeniser_from_json

__all__ = ["BPETokeniser", "CharTokeniser", "Tokeniser", "tokeniser_from_json"]
