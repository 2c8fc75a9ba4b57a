"""Modules that only call a function with their settings: activations, dropout, pooling and losses."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from chalklm.torch.functions.shaping import flatten, unflatten
from chalklm.torch.handle import Tensor, sizes_of
from chalklm.torch.nn import functional as F
from chalklm.torch.nn.module import Module


class Identity(Module):
    def __init__(self, *unused: Any, **also_unused: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Dropout(Module):
    _shown = "p={p}, inplace={inplace}"

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        if not 0 <= p <= 1:
            raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")
        self.p, self.inplace = p, inplace

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.training, self.inplace)


class MaxPool1d(Module):
    _shown = "kernel_size={kernel_size}, stride={stride}, padding={padding}, dilation={dilation}, ceil_mode=False"

    def __init__(self, kernel_size: Any, stride: Any = None, padding: Any = 0, dilation: Any = 1) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding, self.dilation = (
            kernel_size,
            stride or kernel_size,
            padding,
            dilation,
        )

    def forward(self, input: Tensor) -> Any:
        return F.max_pool1d(input, self.kernel_size, self.stride, self.padding, self.dilation)


class AvgPool1d(Module):
    _shown = "kernel_size={kernel_size}, stride={stride}, padding={padding}"

    def __init__(self, kernel_size: Any, stride: Any = None, padding: Any = 0) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.padding = (
            sizes_of([x]) for x in (kernel_size, stride or kernel_size, padding)
        )

    def forward(self, input: Tensor) -> Any:
        return F.avg_pool1d(input, self.kernel_size, self.stride, self.padding)


def _wrapping(name: str, function: Callable[..., Tensor], shown: str = "", inputs: int = 1) -> type[Module]:
    """The module's settings are the function's arguments after its inputs."""
    signature = inspect.Signature(list(inspect.signature(function).parameters.values())[inputs:])
    names = list(signature.parameters)

    def __init__(self: Module, *given: Any, **named: Any) -> None:
        Module.__init__(self)
        (settings := signature.bind(*given, **named)).apply_defaults()
        for setting, value in settings.arguments.items():
            (self.register_buffer if isinstance(value, Tensor) else self.__setattr__)(setting, value)

    def forward(self: Module, *given: Tensor, **named: Tensor) -> Tensor:
        return function(*given, **named, **{setting: getattr(self, setting) for setting in names})

    def extra_repr(self: Module) -> str:
        return ", ".join(filter(None, [Module.extra_repr(self), "inplace=True" * vars(self).get("inplace", False)]))

    return type(name, (Module,), {"__init__": __init__, "forward": forward, "extra_repr": extra_repr, "_shown": shown})


_ON_ONE: list[tuple[Any, ...]] = [
    ("ReLU", F.relu),
    ("ReLU6", F.relu6),
    ("LeakyReLU", F.leaky_relu, "negative_slope={negative_slope}"),
    ("ELU", F.elu, "alpha={alpha}"),
    ("SELU", F.selu),
    ("GELU", F.gelu, "approximate={approximate!r}"),
    ("SiLU", F.silu),
    ("Mish", F.mish),
    ("GLU", F.glu, "dim={dim}"),
    ("Tanh", F.tanh),
    ("Hardtanh", F.hardtanh, "min_val={min_val}, max_val={max_val}"),
    ("Sigmoid", F.sigmoid),
    ("LogSigmoid", F.logsigmoid),
    ("Softplus", F.softplus, "beta={beta}, threshold={threshold}"),
    ("Softmax", F.softmax, "dim={dim}"),
    ("LogSoftmax", F.log_softmax, "dim={dim}"),
    (
        "Flatten",
        lambda x, start_dim=1, end_dim=-1: flatten(x, start_dim, end_dim),
        "start_dim={start_dim}, end_dim={end_dim}",
    ),
    ("AdaptiveAvgPool1d", F.adaptive_avg_pool1d, "output_size={output_size}"),
    ("AdaptiveMaxPool1d", F.adaptive_max_pool1d, "output_size={output_size}"),
    ("Unflatten", lambda x, dim, unflattened_size: unflatten(x, dim, unflattened_size)),
]
_ON_TWO: dict[str, Callable[..., Tensor]] = {
    "CrossEntropyLoss": F.cross_entropy,
    "NLLLoss": F.nll_loss,
    "MSELoss": F.mse_loss,
    "L1Loss": F.l1_loss,
    "SmoothL1Loss": F.smooth_l1_loss,
    "HuberLoss": F.huber_loss,
    "BCELoss": F.binary_cross_entropy,
    "BCEWithLogitsLoss": F.binary_cross_entropy_with_logits,
    "KLDivLoss": F.kl_div,
    "CosineSimilarity": F.cosine_similarity,
}
WRAPPERS = {each[0]: _wrapping(*each) for each in _ON_ONE}
WRAPPERS |= {name: _wrapping(name, function, inputs=2) for name, function in _ON_TWO.items()}
