"""What the trainer and the generator need of a model."""

from chalklm.errors import ChalkError
from chalklm.models.adapters import Adapters
from chalklm.models.config import GPTConfig
from chalklm.models.module import Module
from chalklm.ops import Tensor


class LanguageModel(Module):
    """Turns token ids (batch, time) into scores for each next token (batch, time, vocabulary)."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        self.adapters = Adapters(self)

    def logits(self, ids: Tensor) -> Tensor:
        """Trace the model and its attached adapter, with each node marked by the module that made it."""
        for name, member in self.members():
            if isinstance(member, Module):
                vars(member)["_scope"] = name
        logits = self(ids)
        wanted = (*ids.shape, self.config.vocab_size)
        if not isinstance(logits, Tensor) or logits.shape != wanted:
            raise ChalkError(f"The model must return a tensor of shape {wanted}, a score for each token, not {logits}.")
        return self.adapters.apply(logits)
