"""Plans that ask a model about a text. They are apart from generation, which pays nothing for them."""

import math
from dataclasses import dataclass

from chalklm.generation.sampling import UNLIKELY
from chalklm.graph.graph import ancestry
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, exp, logsumexp, where


@dataclass(frozen=True)
class TokenDetail:
    """The model's own view of a token, before temperature, top-k and top-p."""

    id: int
    probability: float
    loss: float  # -log(probability)
    confidence: float  # 1 if the model was sure what would come, 0 if all tokens were equally likely
    draw: float | None  # the random number that chose it, if it is known

    @classmethod
    def of(cls, token: int, loss: float, entropy: float, choices: int, draw: float | None) -> "TokenDetail":
        confidence = 1 - entropy / math.log(choices) if choices > 1 else 1.0
        return cls(token, min(math.exp(-loss), 1.0), max(loss, 0.0), min(max(confidence, 0.0), 1.0), draw)


# Each of these takes the logits (time, vocabulary) that have just been traced, and gives a plan's results.


def details(logits: Tensor, targets: Tensor, allowed: Tensor) -> dict[str, Tensor]:
    logits = where(allowed, logits, UNLIKELY)
    logs = logits - logsumexp(logits)
    return {"loss": cross_entropy(logits, targets), "entropy": -(exp(logs) * logs).sum(-1)}


def embedding(logits: Tensor, mask: Tensor, model: LanguageModel) -> dict[str, Tensor]:
    """The mean over time of what the model makes its logits from, or of the logits if there is no such thing."""
    states = logits
    weights = {parameter.node for parameter in model.parameters().values()}
    for node in ancestry([logits.node]):
        if node.op == "matmul" and node.shape == logits.shape and node.inputs[1] in weights:
            states = Tensor(node.inputs[0])
    return {"embedding": (states * mask[:, None]).sum(0) / mask.sum()}
