"""Layers with weights. Their first values are drawn as PyTorch draws them."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np

from chalklm.torch import dtypes
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.creation import arange, ones, zeros
from chalklm.torch.handle import Tensor, array_of, from_array, sizes_of
from chalklm.torch.nn import functional as F
from chalklm.torch.nn import init
from chalklm.torch.nn.module import Module, Parameter

__all__ = ["BatchNorm1d", "Conv1d", "Embedding", "EmbeddingBag", "GroupNorm", "LayerNorm", "Linear", "RMSNorm"]


class _Weighted(Module):
    weight: Any
    bias: Any

    def _make(self, weight: Any, bias: Any, dtype: Any) -> None:
        """Each is a shape, or None."""
        for name, shape in (("weight", weight), ("bias", bias)):
            self.register_parameter(name, None if shape is None else Parameter(zeros(shape, dtype=dtype)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.kaiming_uniform_(self.weight, a=math.sqrt(5))
        if self.bias is not None:
            bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]) or math.inf)
            init.uniform_(self.bias, -bound, bound)


class Linear(_Weighted):
    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        self._make((out_features, in_features), (out_features,) if bias else None, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, bias={self.bias is not None}"


class Conv1d(_Weighted):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if padding_mode != "zeros":
            raise NotCoveredError(f"Conv1d with padding_mode={padding_mode!r}", "Use F.pad first.")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = (sizes_of([x]) for x in (kernel_size, stride, dilation))
        self.padding = padding if isinstance(padding, str) else sizes_of([padding])
        self._make((out_channels, in_channels // groups, *self.kernel_size), (out_channels,) if bias else None, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return F.conv1d(input, self.weight, self.bias, self.stride, self.padding, self.dilation, self.groups)

    def extra_repr(self) -> str:
        text = f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}"
        usual = {"padding": (0,), "dilation": (1,), "groups": 1}
        text += "".join(f", {name}={getattr(self, name)}" for name in usual if getattr(self, name) != usual[name])
        return text + ", bias=False" * (self.bias is None)


class Embedding(Module):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        _weight: Tensor | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = None if padding_idx is None else padding_idx % num_embeddings
        self.weight = Parameter(zeros(num_embeddings, embedding_dim, dtype=dtype) if _weight is None else _weight)
        if _weight is None:
            self.reset_parameters()

    @classmethod
    def from_pretrained(cls, embeddings: Tensor, freeze: bool = True, padding_idx: int | None = None) -> Self:
        rows, width = embeddings.shape
        return cls(rows, width, padding_idx, _weight=embeddings).requires_grad_(not freeze)

    def reset_parameters(self) -> None:
        table = init.normal_(self.weight.new_empty(self.weight.shape))
        if self.padding_idx is not None:
            table[self.padding_idx] = 0
        init.constant_(self.weight, table)

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, self.padding_idx)

    def extra_repr(self) -> str:
        padding = "" if self.padding_idx is None else f", padding_idx={self.padding_idx}"
        return f"{self.num_embeddings}, {self.embedding_dim}{padding}"


class EmbeddingBag(Embedding):
    """A bag is a row of the input, or a stretch of a flat one that begins at an offset."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, padding_idx: None = None, *, mode: str = "mean", **options: Any
    ) -> None:
        if mode not in ("mean", "sum") or padding_idx is not None or options.pop("sparse", False):
            raise NotCoveredError("An EmbeddingBag that is sparse, has padding or takes the max", "Use nn.Embedding.")
        super().__init__(num_embeddings, embedding_dim, **options)
        self.mode = mode

    def forward(self, input: Tensor, offsets: Tensor | None = None) -> Any:
        rows = super().forward(input)
        if (input.ndim, offsets is None) not in ((2, True), (1, False)):
            raise ValueError("EmbeddingBag takes a 2D input, or a 1D input with offsets")
        if offsets is None:
            return getattr(rows, self.mode)(1)
        counts = from_array(np.diff(array_of(offsets), append=len(input)))
        sums = rows.new_zeros(len(counts), self.embedding_dim).index_add(
            0, arange(len(counts)).repeat_interleave(counts), rows
        )
        return sums if self.mode == "sum" else sums / counts.clamp_min(1)[:, None]

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, mode={self.mode!r}"


class _Norm(_Weighted):
    def reset_parameters(self) -> None:
        for parameter, value in ((self.weight, 1), (self.bias, 0)):
            if parameter is not None:
                init.constant_(parameter, value)

    def extra_repr(self) -> str:
        return self._shown.format(**vars(self), biased=self.bias is not None)


class LayerNorm(_Norm):
    _shown = "{normalized_shape}, eps={eps}, elementwise_affine={elementwise_affine}, bias={biased}"

    def __init__(
        self,
        normalized_shape: Any,
        eps: Any = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.eps, self.elementwise_affine = sizes_of([normalized_shape]), eps, elementwise_affine
        shape = self.normalized_shape if elementwise_affine else None
        self._make(shape, shape if bias else None, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(LayerNorm):
    _shown = "{normalized_shape}, eps={eps}, elementwise_affine={elementwise_affine}"

    def __init__(self, normalized_shape: Any, eps: Any = None, elementwise_affine: bool = True, **options: Any) -> None:
        super().__init__(normalized_shape, eps, elementwise_affine, False, **options)

    def forward(self, input: Tensor) -> Tensor:
        return F.rms_norm(input, self.normalized_shape, self.weight, self.eps)


class GroupNorm(_Norm):
    _shown = "{num_groups}, {num_channels}, eps={eps}, affine={affine}, bias={biased}"

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.num_groups, self.num_channels, self.eps, self.affine = num_groups, num_channels, eps, affine
        self._make(shape := (num_channels,) if affine else None, shape, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


class BatchNorm1d(_Norm):
    _shown = (
        "{num_features}, eps={eps}, momentum={momentum}, affine={affine}, bias={biased}, "
        "track_running_stats={track_running_stats}"
    )

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum, self.affine = num_features, eps, momentum, affine
        self.track_running_stats = tracks = track_running_stats
        self._make(shape := (num_features,) if affine else None, shape, dtype)
        self.register_buffer("running_mean", zeros(num_features, dtype=dtype) if tracks else None)
        self.register_buffer("running_var", ones(num_features, dtype=dtype) if tracks else None)
        self.register_buffer("num_batches_tracked", zeros((), dtype=dtypes.int64) if tracks else None)

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in (2, 3):
            raise ValueError(f"expected 2D or 3D input (got {input.ndim}D input)")
        momentum = self.momentum or 0.0
        if self.training and self.track_running_stats:
            self.num_batches_tracked.add_(1)
            momentum = 1 / int(self.num_batches_tracked) if self.momentum is None else momentum
        own_figures = self.training or self.running_mean is None
        return F.batch_norm(
            input, self.running_mean, self.running_var, self.weight, self.bias, own_figures, momentum, self.eps
        )
