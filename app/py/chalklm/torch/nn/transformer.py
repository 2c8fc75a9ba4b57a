"""Attention as a layer, and the transformer's layers and stacks."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any

from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.creation import full, zeros
from chalklm.torch.handle import Tensor
from chalklm.torch.nn import functional as F
from chalklm.torch.nn import init
from chalklm.torch.nn.containers import ModuleList
from chalklm.torch.nn.functional.attention import attention_weights
from chalklm.torch.nn.layers import LayerNorm, Linear
from chalklm.torch.nn.module import Module, Parameter
from chalklm.torch.nn.wrappers import Dropout

__all__ = [
    "MultiheadAttention",
    "Transformer",
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
]
Mask = Tensor | None


class NonDynamicallyQuantizableLinear(Linear):
    """PyTorch prints this name."""


class MultiheadAttention(Module):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        *,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if add_bias_kv:
            raise NotCoveredError("MultiheadAttention with add_bias_kv=True")
        if embed_dim % num_heads:
            raise AssertionError("embed_dim must be divisible by num_heads")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.dropout, self.batch_first = dropout, batch_first
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        widths = (
            {"in": embed_dim}
            if self.kdim == self.vdim == embed_dim
            else {"q": embed_dim, "k": self.kdim, "v": self.vdim}
        )
        weights = [Parameter(zeros(3 * embed_dim // len(widths), width, dtype=dtype)) for width in widths.values()]
        for name, weight in ({"in": None} | dict(zip(widths, weights, strict=True))).items():
            self.register_parameter(f"{name}_proj_weight", weight)
        self.register_parameter("in_proj_bias", Parameter(zeros(3 * embed_dim, dtype=dtype)) if bias else None)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, dtype=dtype)
        for weight in weights:
            init.xavier_uniform_(weight)
        if bias:
            init.zeros_(self.out_proj.bias)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Mask = None,
        need_weights: bool = True,
        attn_mask: Mask = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        if is_causal and attn_mask is None:
            raise RuntimeError("Need attn_mask if specifying the is_causal hint.")
        if query is key is value:
            parts = F.linear(query, self.in_proj_weight, self.in_proj_bias).chunk(3, -1)
        else:
            biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
            joined = self.in_proj_weight
            apart = [getattr(self, f"{name}_proj_weight") for name in "qkv"] if joined is None else joined.chunk(3)
            parts = map(F.linear, (query, key, value), apart, biases)
        time = int(self.batch_first and query.ndim == 3)
        q, k, v = (x.unflatten(-1, (self.num_heads, -1)).movedim(time, -2) for x in parts)  # (batch, heads, time, size)
        rate, weights = self.dropout * self.training, None
        if is_causal and key_padding_mask is None and not need_weights:
            mixed = F.scaled_dot_product_attention(q, k, v, None, rate, is_causal=True)
        else:
            if attn_mask is not None and attn_mask.ndim == 3:
                attn_mask = attn_mask.unflatten(0, q.shape[:-2])
            padding = None if key_padding_mask is None else key_padding_mask[..., None, None, :]
            weights = attention_weights(q, k, self.head_dim**-0.5, attn_mask, padding, zero_blind=not need_weights)
            weights = F.dropout(weights, rate)
            mixed = weights @ v
            weights = None if not need_weights else weights.mean(-3) if average_attn_weights else weights
        return F.linear(mixed.movedim(-2, time).flatten(-2), self.out_proj.weight, self.out_proj.bias), weights


class _Layer(Module):
    attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = F.relu,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        for name in self.attentions:
            self.add_module(
                name, MultiheadAttention(d_model, nhead, dropout, bias, batch_first=batch_first, dtype=dtype)
            )
        self.linear1 = Linear(d_model, dim_feedforward, bias, dtype=dtype)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, bias, dtype=dtype)
        for n in range(len(self.attentions) + 1):
            self.add_module(f"norm{n + 1}", LayerNorm(d_model, layer_norm_eps, bias=bias, dtype=dtype))
        for n in range(len(self.attentions) + 1):
            self.add_module(f"dropout{n + 1}", Dropout(dropout))
        self.norm_first = norm_first
        self.activation: Any = (
            {"relu": F.relu, "gelu": F.gelu}[activation] if isinstance(activation, str) else activation
        )

    def _feed_forward(self, x: Tensor) -> Any:
        return [self.linear2(self.dropout(self.activation(self.linear1(x))))]

    def _through(self, x: Tensor, *attentions: Callable[[Tensor], Any]) -> Tensor:
        branches: list[Callable[[Tensor], Any]] = [*attentions, self._feed_forward]
        for n, branch in enumerate(branches, 1):
            norm, dropout = getattr(self, f"norm{n}"), getattr(self, f"dropout{n}")
            x = x + dropout(branch(norm(x))[0]) if self.norm_first else norm(x + dropout(branch(x)[0]))
        return x


class TransformerEncoderLayer(_Layer):
    attentions = ("self_attn",)

    def forward(
        self, src: Tensor, src_mask: Mask = None, src_key_padding_mask: Mask = None, is_causal: bool = False
    ) -> Tensor:
        return self._through(
            src, lambda x: self.self_attn(x, x, x, src_key_padding_mask, False, src_mask, True, is_causal)
        )


class TransformerDecoderLayer(_Layer):
    attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Mask = None,
        memory_mask: Mask = None,
        tgt_key_padding_mask: Mask = None,
        memory_key_padding_mask: Mask = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        return self._through(
            tgt,
            lambda x: self.self_attn(x, x, x, tgt_key_padding_mask, False, tgt_mask, True, tgt_is_causal),
            lambda x: self.multihead_attn(
                x, memory, memory, memory_key_padding_mask, False, memory_mask, True, memory_is_causal
            ),
        )


class TransformerDecoder(Module):
    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__()
        self.layers = ModuleList([copy.deepcopy(decoder_layer) for _ in range(num_layers)])
        self.num_layers, self.norm = num_layers, norm

    def forward(self, tgt: Tensor, *given: Any, **named: Any) -> Tensor:
        for layer in self.layers:
            tgt = layer(tgt, *given, **named)
        return tgt if self.norm is None else self.norm(tgt)


class TransformerEncoder(Module):
    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__()
        self.layers = ModuleList([copy.deepcopy(encoder_layer) for _ in range(num_layers)])
        self.num_layers, self.norm = num_layers, norm

    def forward(
        self, src: Tensor, mask: Mask = None, src_key_padding_mask: Mask = None, is_causal: Any = None
    ) -> Tensor:
        for layer in self.layers:
            src = layer(src, mask, src_key_padding_mask, bool(is_causal))
        return src if self.norm is None else self.norm(src)


class Transformer(Module):
    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Any = F.relu,
        **options: Any,
    ) -> None:
        super().__init__()
        sizes = d_model, nhead, dim_feedforward, dropout, activation
        norm = LayerNorm(d_model, options.get("layer_norm_eps", 1e-5), bias=options.get("bias", True))
        self.encoder = TransformerEncoder(TransformerEncoderLayer(*sizes, **options), num_encoder_layers, norm)
        self.decoder = TransformerDecoder(
            TransformerDecoderLayer(*sizes, **options), num_decoder_layers, copy.deepcopy(norm)
        )
        self.d_model, self.nhead = d_model, nhead
        for parameter in self.parameters():
            if parameter.ndim > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Mask = None,
        tgt_mask: Mask = None,
        memory_mask: Mask = None,
        src_key_padding_mask: Mask = None,
        *given: Any,
        src_is_causal: Any = None,
        **named: Any,
    ) -> Tensor:
        memory = self.encoder(src, src_mask, src_key_padding_mask, src_is_causal)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, *given, **named)  # type: ignore[no-any-return]

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Tensor:
        return full((sz, sz), -math.inf, dtype=dtype).triu(1)  # type: ignore[no-any-return]
