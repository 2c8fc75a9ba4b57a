"""Tensors and their ops. Each op keeps its shape rule, its gradient and, if fused, its definition together."""

from chalklm.ops.activations import dropout, gelu, relu, relu2, sigmoid, silu
from chalklm.ops.attending import attention_weights, causal_attention
from chalklm.ops.autodiff import global_norm, grad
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
from chalklm.ops.ordering import argmax, argsort, sort, topk
from chalklm.ops.positions import rope
from chalklm.ops.primitives import ShapeError
from chalklm.ops.rows import cross_entropy, layer_norm, logsumexp, one_hot, pick, rms_norm, softmax
from chalklm.ops.sources import arange, constant, full, random
from chalklm.ops.state import State, read_all
from chalklm.ops.sums import cumsum
from chalklm.ops.tensor import Tensor
from chalklm.ops.tracing import graph_of, jit

__all__ = [
    "ShapeError",
    "State",
    "Tensor",
    "absolute",
    "arange",
    "argmax",
    "argsort",
    "attention_weights",
    "broadcast",
    "causal_attention",
    "concat",
    "constant",
    "cos",
    "cross_entropy",
    "cumsum",
    "detach",
    "dropout",
    "exp",
    "floor",
    "full",
    "gather",
    "gelu",
    "global_norm",
    "grad",
    "graph_of",
    "is_finite",
    "jit",
    "layer_norm",
    "log",
    "logsumexp",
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
    "silu",
    "sin",
    "softmax",
    "sort",
    "split",
    "sqrt",
    "stack",
    "tanh",
    "topk",
    "where",
]
