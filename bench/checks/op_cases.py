"""A case for every op. Sizes that are written out reach a kernel's wide, tiled or split path."""

from typing import Any

from bench.checks.op_case import Formula, OpCase
from chalklm.ops.activations import erf

SAMPLE_DRAWS = (0.0, 0.37, 0.99)
ROW_LIMITS = (1, 1.0), (9, 1.0), (1300, 0.6)  # top-k and top-p
CACHE_STARTS = 0, 65, 7


def functional(torch: Any) -> Any:
    return torch.nn.functional


def attention(torch: Any, *qkv: Any) -> Any:
    q, k, v = (x.transpose(1, 2) for x in qkv)
    return functional(torch).scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True).transpose(1, 2)


def attention_weights(torch: Any, q: Any, k: Any) -> Any:
    scores = torch.einsum("bqhd,bkhd->bhqk", q, k) / q.shape[-1] ** 0.5
    return scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf).softmax(-1)


def attention_with_dropout(torch: Any, q: Any, k: Any, v: Any, draws: Any) -> Any:
    return torch.einsum("bhqk,bkhd->bqhd", attention_weights(torch, q, k) * (draws >= 0.25) / 0.75, v)


def rope(torch: Any, x: Any) -> Any:
    size = x.shape[-1]
    even = size - size % 2
    angles = torch.arange(x.shape[1])[:, None, None] * 1e4 ** (-torch.arange(0, even, 2).double() / even)
    turned = torch.complex(x[..., 0:even:2], x[..., 1:even:2]) * torch.exp(1j * angles)
    return torch.cat([torch.view_as_real(turned).flatten(-2), x[..., even:]], -1)


def rope_by_halves(torch: Any, x: Any, frequencies: Any, scale: float = 1.0) -> Any:
    angles = torch.arange(x.shape[1])[:, None, None] * torch.tensor(frequencies, dtype=torch.float64)
    turned = torch.complex(*x.chunk(2, -1)) * scale * torch.exp(1j * angles)
    return torch.cat([turned.real, turned.imag], -1)


def rms_norm(torch: Any, x: Any) -> Any:
    return functional(torch).rms_norm(x, x.shape[-1:], eps=1e-8)


def silu(torch: Any, x: Any) -> Any:
    return functional(torch).silu(x)


def cross_entropy(smoothing: float = 0.0) -> Formula:
    return lambda torch, logits, targets: functional(torch).cross_entropy(
        logits.movedim(-1, 1), targets, reduction="none", label_smoothing=smoothing
    )


def users_layer(m: Any, x: Any, gate: Any, up: Any, down: Any, bias: Any) -> Any:
    """A gated MLP behind a hand-made norm, with a shift along time: general ops alone."""
    centred = x - x.mean(-1, keepdims=True)
    normed = centred / m.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
    shifted = m.concat([normed[:, :1] * 0.0, normed[:, :-1]], 1)
    opening = shifted @ gate * 0.3
    return x + (opening / (1.0 + m.exp(-opening)) * m.tanh(normed @ up * 0.3)) @ down + bias


def sample(m: Any, scores: Any, settings: tuple[float, float]) -> Any:
    from chalklm.ops.sampling import sample

    return m.concat([sample(m.softmax(scores), m.constant([*settings, draw])) for draw in SAMPLE_DRAWS])


def sample_rows(m: Any, scores: Any) -> Any:
    from chalklm.ops.sampling import sample_rows

    settings = [[*limits, draw, 1.0] for limits, draw in zip(ROW_LIMITS, SAMPLE_DRAWS, strict=True)]
    return sample_rows(m.softmax(scores), m.constant(settings))


def cached_attention(m: Any, q: Any, k: Any, v: Any, earlier: Any) -> Any:
    """Each row takes in the same number of tokens, at a position of its own."""
    from chalklm.ops.caching import attend_to_cache, remember

    q, k, v, earlier = map(m.detach, (q, k, v, earlier))
    start = m.constant(CACHE_STARTS)
    return attend_to_cache(q, remember(earlier, k, v, start), start)


def attention_after(torch: Any, q: Any, k: Any, v: Any, earlier: Any) -> Any:
    rows = []
    for row, start in enumerate(CACHE_STARTS):
        queries = functional(torch).pad(q[row], (0, 0, 0, 0, start, 0))
        keys, values = (torch.cat([earlier[row, :start, n], x[row]]) for n, x in enumerate((k, v)))
        rows.append(attention(torch, queries[None], keys[None], values[None])[0, start:])
    return torch.stack(rows).detach()


def sorted_sample(torch: Any, scores: Any, top_k: int, top_p: float) -> Any:
    probabilities, order = scores.detach().softmax(-1).sort(descending=True)
    stays = (torch.arange(len(order)) < top_k) & (probabilities.cumsum(0) - probabilities < top_p)
    edges = (probabilities * stays)[order.argsort()].cumsum(0)
    return torch.searchsorted(edges, torch.tensor(SAMPLE_DRAWS) * edges[-1], right=True).double()


def attention_case(name: str, shape: str) -> OpCase:
    return OpCase(name, f"{shape}, {shape}, {shape}", lambda m, *qkv: m.causal_attention(*qkv), attention)


def loss_case(name: str, inputs: str, smoothing: float = 0.0) -> OpCase:
    return OpCase(name, inputs, lambda m, x, ids: m.cross_entropy(x, ids, smoothing), cross_entropy(smoothing))


def gelu_case(name: str, inputs: str) -> OpCase:
    return OpCase(name, inputs, lambda m, x: m.gelu(x), lambda t, x: functional(t).gelu(x, approximate="tanh"))


ELEMENTWISE = [
    OpCase("arithmetic", "a b c, b 1, positive: c", lambda m, x, y, z: (x + y) * (2.0 - x) / z - y + 1.0 / z),
    OpCase("arithmetic by fours", "6 20 8, 8, 6 1 1", lambda m, x, y, z: x * y + z),
    OpCase("scalar", ", a", lambda m, x, y: -x * y),
    OpCase("power", "a b, positive: a b", lambda m, x, y: x**3 + y**-2 + y**0.7 + 2.0**x + y ** (0.5 * x)),
    OpCase("exp log sqrt", "a b, positive: a b", lambda m, x, y: m.exp(x) + m.log(y) + m.sqrt(y)),
    OpCase("tanh sigmoid", "a b, a b", lambda m, x, y: m.tanh(x) + m.sigmoid(y)),
    OpCase("tanh of large numbers", "large: 30 20", lambda m, x: m.tanh(x)),
    OpCase("sin cos", "a b, large: a b", lambda m, x, y: m.sin(x) + m.cos(y)),
    OpCase("maximum minimum relu", "a b, b", lambda m, x, y: m.maximum(x, y) * m.minimum(x, y * 0.5) + m.relu(x)),
    OpCase("absolute floor", "a b", lambda m, x: m.absolute(x) * m.floor(x)),
    OpCase("detach", "a b", lambda m, x: x * m.detach(x)),
    OpCase("where", "a b, b, a 1", lambda m, x, y, z: m.where(x > y, x, z)),
    OpCase(
        "comparisons",
        "whole: a b, whole: a b",
        lambda m, x, y: x * (1 * (x < y) + 2 * (x <= y) + 4 * (x > y) + 8 * (x >= y) + 16 * (x == y) + 32 * (x != y)),
    ),
    OpCase(
        "is_finite",
        "whole: a b",
        lambda m, x: x + m.is_finite(m.exp(200.0 * x)),
        lambda t, x: x + t.isfinite(t.exp(200.0 * x.float())),
    ),
    OpCase("relu2", "a b c", lambda m, x: m.relu2(x), lambda t, x: x.relu().square()),
    OpCase("erf", "a b c", lambda m, x: erf(x), lambda t, x: x.erf()),
    OpCase("silu", "a b, large: a b", lambda m, x, y: m.silu(x) + m.silu(y), lambda t, x, y: silu(t, x) + silu(t, y)),
    OpCase("exact gelu", "a b", lambda m, x: m.gelu(x, exact=True), lambda t, x: functional(t).gelu(x)),
    gelu_case("gelu", "a b c"),
    gelu_case("gelu of large numbers", "large: a b"),
    OpCase(
        "full arange constant",
        "a 3",
        lambda m, x: x * m.arange(3) + m.full((3,), 1.5) * m.constant([4.0, -1.0, 0.25]),
        lambda t, x: x * t.arange(3) + 1.5 * t.tensor([4.0, -1.0, 0.25]),
    ),
    OpCase("random", "a b", lambda m, x: x * m.random(x.shape), lambda t, x, u: x * u, draws="a b"),
    OpCase("dropout", "a b 8", lambda m, x: m.dropout(x, 0.25), lambda t, x, u: x * (u >= 0.25) / 0.75, draws="a b 8"),
]

MOVEMENT = [
    OpCase("reshape transpose", "a b c", lambda m, x: x.transpose(0, 2).reshape(x.shape[1], -1)),
    OpCase("permute", "a 3 b c", lambda m, x: m.permute(x, (2, 0, 3, 1))),
    OpCase("broadcast", "a 1", lambda m, x: m.broadcast(x, (3, x.shape[0], 5)), lambda t, x: x.expand(3, -1, 5)),
    OpCase("index", "5 a 11", lambda m, x: x[1:4, None, ..., 2::3] * x[-1, :, 7:10]),
    OpCase("concat", "a b c, a d c", lambda m, x, y: m.concat([x, y, x, y * 2.0, y, x], 1)),
    OpCase("stack", "a b, a b", lambda m, x, y: m.stack([x, y, x * y])),
    OpCase(
        "split",
        "a b 12",
        lambda m, x: m.concat(m.split(x, 3)[::-1], 0),
        lambda t, x: t.concat(x.chunk(3, -1)[::-1], 0),
    ),
    OpCase("pad", "a 5 b", lambda m, x: m.pad(x, 1, 2, 10), lambda t, x: functional(t).pad(x, (0, 0, 2, 3))),
    OpCase(
        "pack",
        "3 5, 8, 2",
        lambda m, *parts: m.movement.pack(parts),
        lambda t, *parts: t.concat([functional(t).pad(x.detach().flatten(), (0, -x.numel() % 4)) for x in parts]),
    ),
    OpCase("gather", "65 a, below 65: b c", lambda m, table, ids: table[ids]),
    OpCase("gather with many repeats", "5 48, below 5: 4 300", lambda m, table, ids: table[ids]),
    OpCase("gather from 50257", "50257 4, below 50257: 1 a", lambda m, table, ids: table[ids]),
    OpCase(
        "scatter",
        "a b, below 7: a",
        lambda m, x, ids: m.scatter(x, ids, 7),
        lambda t, x, ids: x.new_zeros(7, x.shape[1]).index_add(0, ids, x),
    ),
]

REDUCTIONS = [
    OpCase("sum", "a b c", lambda m, x: x.sum(1) + x.sum((0, 1)) + x.sum(-1).sum(-1, keepdims=True)),
    OpCase("mean of axes apart", "a b c", lambda m, x: x.mean((0, 2))),
    OpCase("sum of everything", "positive: 70001", lambda m, x: x.sum()),
    OpCase("sum of long columns", "2100 12", lambda m, x: x.sum(0)),
    OpCase("max", "a b c", lambda m, x: x.max(1) * x.max(), lambda t, x: x.amax(1) * x.amax()),
    OpCase("max with ties", "whole: a 300", lambda m, x: (x - 9.0).max(-1), lambda t, x: (x - 9.0).amax(-1)),
]

PRODUCTS = [
    OpCase("matmul", "a b c, c d", lambda m, x, y: x @ y),
    OpCase("matmul of one row", "1 48, 48 65", lambda m, x, y: x @ y),
    OpCase("matmul transposed", "b a, c b", lambda m, x, y: x.T @ y.T),
    OpCase("matmul of stacks", "a 1 b c, 3 c d", lambda m, x, y: x @ y),
    OpCase("matmul of transposed stacks", "3 8 12, 3 20 12", lambda m, x, y: x @ y.transpose(1, 2)),
    OpCase("matmul across tiles", "252 124, 124 252", lambda m, x, y: x @ y),
    OpCase("matmul across tiles, odd", "251 59, 123 59", lambda m, x, y: x @ y.T),
    OpCase("matmul in whole tiles", "128 64, 64 128", lambda m, x, y: x @ y),
    OpCase("matmul with a long inner side", "2052 16, 16 12", lambda m, x, y: x @ y),
    OpCase("matmul onto 50257", "3 4, 50257 4", lambda m, x, y: x @ y.T),
    OpCase(
        "matmul between elementwise ops",
        "2 10 16, 16 32, 32 16",
        lambda m, x, up, down: x + m.relu2(m.rms_norm(x) @ up) @ down,
        lambda t, x, up, down: x + (rms_norm(t, x) @ up).relu().square() @ down,
    ),
    OpCase("two matmuls, odd", "7 9, 9 131, 131 5", lambda m, x, y, z: x @ y @ z),
    OpCase("a user's layer", "2 a 13, 13 b, 13 b, b 13, 13", users_layer),
]

ROWS = [
    OpCase("rms_norm", "a b 13", lambda m, x: m.rms_norm(x), rms_norm),
    OpCase("rms_norm with gain", "1 a 192, 192", lambda m, x, g: m.rms_norm(x) * g, lambda t, x, g: rms_norm(t, x) * g),
    OpCase("layer_norm", "a 37", lambda m, x: m.layer_norm(x), lambda t, x: functional(t).layer_norm(x, (37,))),
    OpCase("softmax", "a b c", lambda m, x: m.softmax(x), lambda t, x: x.softmax(-1)),
    OpCase("softmax of large scores", "large: 40 200", lambda m, x: m.softmax(x), lambda t, x: x.softmax(-1)),
    OpCase("logsumexp", "large: a 65", lambda m, x: m.logsumexp(x), lambda t, x: x.logsumexp(-1, keepdim=True)),
    OpCase(
        "pick one_hot",
        "a b, below b: a",
        lambda m, x, ids: m.pick(x, ids)[:, None] + m.one_hot(ids, x.shape[1]),
        lambda t, x, ids: x.gather(1, ids[:, None]) + functional(t).one_hot(ids, x.shape[1]),
    ),
    loss_case("cross_entropy over 65", "a b 65, below 65: a b"),
    loss_case("cross_entropy over 50257", "1 3 50257, below 50257: 1 3"),
    loss_case("cross_entropy with smoothing", "a 128, below 128: a", 0.1),
]

SAMPLING = [
    OpCase("sample with top-k", "65", lambda m, x: sample(m, x, (9, 1.0)), lambda t, x: sorted_sample(t, x, 9, 1.0)),
    OpCase("sample with top-p", "70", lambda m, x: sample(m, x, (70, 0.6)), lambda t, x: sorted_sample(t, x, 70, 0.6)),
    OpCase(
        "sample in rows",
        "3 1300",
        sample_rows,
        lambda t, x: t.stack([sorted_sample(t, x[n], *limits)[n] for n, limits in enumerate(ROW_LIMITS)]),
    ),
]

ATTENTION = [
    OpCase("rope", "a b 3 48", lambda m, x: m.rope(x), rope),
    OpCase("rope with an odd head", "1 a 2 7", lambda m, x: m.rope(x), rope),
    OpCase(
        "rope by halves",
        "2 a 3 16",
        lambda m, x: m.rope(x, 256.0, halves=True),
        lambda t, x: rope_by_halves(t, x, [0.5**n for n in range(8)]),
    ),
    OpCase(
        "rope with given frequencies",
        "1 a 2 4",
        lambda m, x: m.rope(x, frequencies=[0.7, 0.02], scale=1.3, halves=True),
        lambda t, x: rope_by_halves(t, x, [0.7, 0.02], 1.3),
    ),
    OpCase("rope then norm", "1 300 2 8", lambda m, x: m.rms_norm(m.rope(x)), lambda t, x: rms_norm(t, rope(t, x))),
    OpCase("attention_weights", "2 a 3 b, 2 a 3 b", lambda m, q, k: m.attention_weights(q, k), attention_weights),
    attention_case("attention with an odd head", "2 a 3 7"),
    attention_case("attention with head size 48", "1 70 2 48"),
    attention_case("attention in whole tiles", "2 128 1 32"),
    OpCase(
        "attention with large scores",
        "whole: 2 40 2 16, whole: 2 40 2 16, 2 40 2 16",
        lambda m, q, k, v: m.causal_attention(8 * q, k, v),
        lambda torch, q, k, v: attention(torch, 8 * q, k, v),
    ),
    OpCase("attention in groups", "2 a 6 8, 2 a 2 8, 2 a 2 8", lambda m, *qkv: m.causal_attention(*qkv), attention),
    OpCase("cache, one token", "3 1 6 8, 3 1 2 8, 3 1 2 8, 3 70 2 2 8", cached_attention, attention_after),
    OpCase("cache, five tokens", "3 5 2 24, 3 5 2 24, 3 5 2 24, 3 70 2 2 24", cached_attention, attention_after),
    attention_case("attention at one position", "1 1 2 8"),
    OpCase(
        "attention with dropout",
        "2 37 2 8, 2 37 2 8, 2 37 2 8",
        lambda m, *qkv: m.causal_attention(*qkv, 0.25),
        attention_with_dropout,
        draws="2 2 37 37",
    ),
]

ORDER = [
    OpCase("argmax with ties", "whole: a b c", lambda m, x: m.argmax(x, 1), lambda t, x: x.argmax(1)),
    OpCase(
        "argsort with ties",
        "whole: a 37",
        lambda m, x: m.argsort(x, descending=True),
        lambda t, x: x.argsort(descending=True, stable=True),
    ),
    OpCase("sort", "a b", lambda m, x: m.sort(x, 0), lambda t, x: x.sort(0).values),
    OpCase("topk", "2 a 13", lambda m, x: m.concat(m.topk(x, 3)), lambda t, x: t.cat(x.topk(3))),
    OpCase("cumsum", "a b", lambda m, x: m.cumsum(x, 0), lambda t, x: x.cumsum(0)),
    OpCase("cumsum in blocks", "2 150", lambda m, x: m.cumsum(x), lambda t, x: x.cumsum(-1)),
]

DTYPES = [
    # Multiplied so that one unit in the last place of an f16 is far beyond the tolerance.
    OpCase(
        "f16",
        "large: a 40",
        lambda m, x: m.detach(x.astype("f16").astype("f32") - x) * 100.0 + x.astype("f16").astype("f32"),
        lambda t, x: (x.half().double() - x).detach() * 101 + x,
    ),
    OpCase(
        "i32 and bool",
        "large: a b",
        lambda m, x: x.astype("i32") + (((x > 9) & (x < 50)) | ~(x > -30)),
        lambda t, x: x.int() + (((x > 9) & (x < 50)) | ~(x > -30)),
    ),
]

FAMILIES = ELEMENTWISE, MOVEMENT, REDUCTIONS, PRODUCTS, ROWS, SAMPLING, ATTENTION, ORDER, DTYPES
OP_CASES = {case.name: case for family in FAMILIES for case in family}
