"""A large model as its changes to the files that it was opened from, which is small enough to save every few seconds.

It is a checkpoint that leaves out the weights that are still as they came. Only the page's own store holds one.
"""

import zlib
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from chalklm.graph import Held, Packed, Variable
from chalklm.models import LanguageModel
from chalklm.models.module import states_of
from chalklm.tokenisers import Tokeniser

SAMPLED = 1024  # numbers of each weight that count towards the checksum


@dataclass
class Base:
    """A model as it was opened."""

    tokeniser: Tokeniser
    bits: int | None
    checksum: int = 0
    _came: WeakKeyDictionary[Variable, int] = field(default_factory=WeakKeyDictionary)

    def count(self, held: Held) -> None:
        """Each weight, in the order and the form of its file."""
        flat = held.bits if isinstance(held, Packed) else held.flat
        self.checksum = zlib.crc32(flat[:: max(len(flat) // SAMPLED, 1)].tobytes(), self.checksum)

    def remember(self, model: LanguageModel) -> None:
        self._came.update({state.variable: state.variable.changes for state in states_of(model).values()})

    def unchanged(self, model: LanguageModel) -> set[str]:
        """The weights that a model, such as a fine-tuned copy, still shares with this one."""
        variables = {name: state.variable for name, state in states_of(model).items()}
        return {name for name, variable in variables.items() if self._came.get(variable) == variable.changes}

    @property
    def name(self) -> str:
        return f"{self.checksum:08x} {self.bits}"

    @property
    def in_use(self) -> bool:
        return bool(self._came)
