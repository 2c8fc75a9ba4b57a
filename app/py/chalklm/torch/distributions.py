"""torch.distributions: only the one that a next token has."""

import math
from typing import Any

from chalklm.torch import dtypes
from chalklm.torch.errors import missing_from
from chalklm.torch.functions.drawing import multinomial
from chalklm.torch.functions.shaping import broadcast_tensors
from chalklm.torch.handle import Tensor

__getattr__ = missing_from("torch.distributions")


class Categorical:
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        if (probs is None) == (logits is None):
            raise ValueError("Either `probs` or `logits` must be specified, but not both.")
        if probs is None:
            self.probs, self.logits = logits.softmax(-1), logits.log_softmax(-1)
        else:
            self.probs, least = probs / probs.sum(-1, keepdim=True), dtypes.finfo(probs.dtype).eps
            self.logits = self.probs.clamp(least, 1 - least).log()

    def sample(self, sample_shape: tuple[int, ...] = ()) -> Any:
        *batch, count = self.probs.shape
        drawn = multinomial(self.probs.reshape(-1, count), math.prod(sample_shape), True)
        return drawn.T.reshape(*sample_shape, *batch)

    def log_prob(self, value: Tensor) -> Any:
        ids, logits = broadcast_tensors(value.long().unsqueeze(-1), self.logits)
        return logits.gather(-1, ids[..., :1]).squeeze(-1)

    def entropy(self) -> Any:
        return -(self.logits.clamp_min(dtypes.finfo(self.logits.dtype).min) * self.probs).sum(-1)
