"""Plans that ask a model about a text. They are apart from generation, which pays nothing for them."""

import math
from dataclasses import dataclass

from chalklm.graph import Graph
from chalklm.graph.graph import ancestry
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, cross_entropy, exp, feed, logsumexp, make_graph, where

UNLIKELY = -1e9  # the score of a token that may not be drawn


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


# Each of these takes the logits (time, vocabulary) that have just been traced.


def logits_graph(logits: Tensor) -> Graph:
    return make_graph({"logits": logits})


def details_graph(logits: Tensor, allowed: Tensor) -> Graph:
    logits = where(allowed, logits, UNLIKELY)
    logs = logits - logsumexp(logits)
    loss = cross_entropy(logits, feed("targets", logits.shape[:1]))
    return make_graph({"loss": loss, "entropy": -(exp(logs) * logs).sum(-1)})


def embedding_graph(logits: Tensor, model: LanguageModel) -> Graph:
    """A weighted sum over time of what the model scores its tokens from, or of the scores if there is no such thing."""
    states = logits
    weights = {parameter.node for parameter in model.parameters().values()}
    for node in ancestry([logits.node]):
        if node.op == "matmul" and node.shape == logits.shape and node.inputs[1] in weights:
            states = Tensor(node.inputs[0])
    return make_graph({"embedding": (states * feed("shares", logits.shape[:1])[:, None]).sum(0)})
