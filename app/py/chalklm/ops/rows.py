"""Fused ops over the last axis: norms, softmax and the loss."""

from chalklm.graph import Node, marked
from chalklm.ops.elementwise import exp, log, sqrt
from chalklm.ops.primitives import ShapeError
from chalklm.ops.sources import arange
from chalklm.ops.tensor import Gradients, Tensor, as_tensor, definition, gradient, record


def rms_norm(x: Tensor, epsilon: float = 1e-8) -> Tensor:
    """Scale each row so that its mean square is 1."""
    return record("rms_norm", [x], x.shape, epsilon=epsilon)


@definition("rms_norm")
def _rms_norm_definition(x: Tensor, epsilon: float) -> Tensor:
    return x * (1.0 / sqrt((x * x).mean(-1, keepdims=True) + epsilon))


@gradient("rms_norm")
def _rms_norm_gradient(g: Tensor, y: Tensor, x: Tensor, epsilon: float) -> Gradients:
    return (record("rms_norm_gradient", [x, g], x.shape, epsilon=epsilon),)


@definition("rms_norm_gradient")
def _rms_norm_gradient_definition(x: Tensor, g: Tensor, epsilon: float) -> Tensor:
    square = (x * x).mean(-1, keepdims=True) + epsilon
    return (g - x * ((g * x).mean(-1, keepdims=True) / square)) * (1.0 / sqrt(square))


def layer_norm(x: Tensor, epsilon: float = 1e-5) -> Tensor:
    """Shift and scale each row to mean 0 and variance 1."""
    return rms_norm(x - x.mean(-1, keepdims=True), epsilon)


def softmax(x: Tensor) -> Tensor:
    """Turn each row of logits into probabilities."""
    return record("softmax", [x], x.shape)


@definition("softmax")
def _softmax_definition(x: Tensor) -> Tensor:
    weights = exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@gradient("softmax")
def _softmax_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (y * (g - (g * y).sum(-1, keepdims=True)),)


def logsumexp(x: Tensor) -> Tensor:
    """log(sum(exp(row))) without overflow. The last axis stays, with size 1."""
    return record("logsumexp", [x], (*x.shape[:-1], 1))


@definition("logsumexp")
def _logsumexp_definition(x: Tensor) -> Tensor:
    top = x.max(-1, keepdims=True)
    return top + log(exp(x - top).sum(-1, keepdims=True))


@gradient("logsumexp")
def _logsumexp_gradient(g: Tensor, y: Tensor, x: Tensor) -> Gradients:
    return (g * exp(x - y),)


def pick(x: Tensor, ids: Tensor) -> Tensor:
    """From each row of x, the element that its id names."""
    if x.shape[:-1] != ids.shape:
        raise ShapeError(f"Logits of shape {x.shape} need one id a row, shape {x.shape[:-1]}, not {ids.shape}.")
    return x.moved(Node("pick", [x.node, as_tensor(ids).node], ids.shape))


def one_hot(ids: Tensor, count: int) -> Tensor:
    """For each id, `count` zeros with a one at that id."""
    return as_tensor(ids)[..., None] == arange(count)


@definition("pick")
def _pick_definition(x: Tensor, ids: Tensor) -> Tensor:
    return (x * one_hot(ids, x.shape[-1])).sum(-1)


@gradient("pick")
def _pick_gradient(g: Tensor, y: Tensor, x: Tensor, ids: Tensor) -> Gradients:
    return g[..., None] * one_hot(ids, x.shape[-1]), None


def cross_entropy(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    """How surprising each target is, in nats: (..., vocabulary) and (...) give (...)."""
    with marked(relaxed=logits.node.relaxed):  # its gradient is as large as the logits, and is kept as they are
        logit = pick(logits, targets)
        if smoothing:
            logit = (1 - smoothing) * logit + smoothing * logits.mean(-1)
        return logsumexp(logits)[..., 0] - logit
