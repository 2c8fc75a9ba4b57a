"""Plans that ask a model about a text. They are apart from generation, which pays nothing for them."""

import math
import re
from dataclasses import dataclass

from chalklm.graph import Array, Graph, current_trace
from chalklm.graph.graph import ancestry
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, attention_weights, cross_entropy, exp, feed, logsumexp, make_graph, where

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


@dataclass(frozen=True)
class Inside:
    """What the model computed at the last token of a text."""

    logits: Array  # (vocabulary,)
    hidden: dict[str, Array]  # each block's result, by its name
    attention: list[Array]  # for each attention in turn, (heads, tokens)


# Each of these takes the logits (time, vocabulary) that have just been traced.


def logits_graph(logits: Tensor) -> Graph:
    return make_graph({"logits": logits})


def details_graph(logits: Tensor, allowed: Tensor) -> Graph:
    logits = where(allowed, logits, UNLIKELY)
    logs = logits - logsumexp(logits)
    loss = cross_entropy(logits, feed("targets", logits.shape[:1]))
    return make_graph({"loss": loss, "entropy": -(exp(logs) * logs).sum(-1)})


def inside_graph(logits: Tensor) -> Graph:
    time, last = logits.shape[0], feed("position", (1,))
    outputs = {"logits": logits[last][0]}
    for scope, node in current_trace().results.items():
        if re.fullmatch(r"\w+\.\d+", scope) and node.shape[:2] == (1, time):
            outputs[f"hidden/{scope}"] = Tensor(node)[0][last][0]
    for n, node in enumerate(node for node in ancestry([logits.node]) if node.op == "attention"):
        if node.shape[1] == time:
            weights = attention_weights(*map(Tensor, node.inputs[:2]))[0]  # (heads, time, time)
            outputs[f"attention/{n}"] = weights.transpose(0, 1)[last][0]
    return make_graph(outputs)


def embedding_graph(logits: Tensor, model: LanguageModel) -> Graph:
    """A weighted sum over time of what the model scores its tokens from, or of the scores if there is no such thing."""
    states = logits
    weights = {parameter.node for parameter in model.parameters().values()}
    for node in ancestry([logits.node]):
        if node.op == "matmul" and node.shape == logits.shape and node.inputs[1] in weights:
            states = Tensor(node.inputs[0])
    return make_graph({"embedding": (states * feed("shares", logits.shape[:1])[:, None]).sum(0)})
