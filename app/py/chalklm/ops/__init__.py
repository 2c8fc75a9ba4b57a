"""Tensors and their ops. Each op keeps its shape rule, its gradient and, if fused, its definition together."""

from chalklm.ops.tensor import ShapeError, Tensor  # first: it loads the modules behind its methods

# isort: split
from chalklm.ops.activations import dropout, gelu, relu, relu2, sigmoid
from chalklm.ops.attending import attention_weights, causal_attention
from chalklm.ops.autodiff import gradients
from chalklm.ops.elementwise import (
    absolute,
    cos,
    detach,
    exp,
    floor,
    is_finite,
    log,
    maximum,
    minimum,
    sin,
    sqrt,
    tanh,
    where,
)
from chalklm.ops.movement import broadcast, concat, gather, pad, permute, scatter, split, stack
from chalklm.ops.positions import rope
from chalklm.ops.rows import cross_entropy, layer_norm, logsumexp, one_hot, pick, rms_norm, softmax
from chalklm.ops.sources import arange, constant, feed, full, random
from chalklm.ops.state import State, make_graph, read_all

__all__ = [
    "ShapeError",
    "State",
    "Tensor",
    "absolute",
    "arange",
    "attention_weights",
    "broadcast",
    "causal_attention",
    "concat",
    "constant",
    "cos",
    "cross_entropy",
    "detach",
    "dropout",
    "exp",
    "feed",
    "floor",
    "full",
    "gather",
    "gelu",
    "gradients",
    "is_finite",
    "layer_norm",
    "log",
    "logsumexp",
    "make_graph",
    "maximum",
    "minimum",
    "one_hot",
    "pad",
    "permute",
    "pick",
    "random",
    "read_all",
    "relu",
    "relu2",
    "rms_norm",
    "rope",
    "scatter",
    "sigmoid",
    "sin",
    "softmax",
    "split",
    "sqrt",
    "stack",
    "tanh",
    "where",
]
