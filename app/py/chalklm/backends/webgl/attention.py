"""Attention as products of matrices, since fragments cannot share their work. Blocks of zeros are skipped."""

from chalklm.backends.webgl.device import Adapter
from chalklm.compiler.rewriting import reduction, reshape
from chalklm.graph import Node

_SWAP = (0, 2, 1, 3)  # time and heads


class Attention:
    """A rewrite. It keeps the forward pass's weights for the backward pass."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._weights: dict[tuple[Node, Node], Node] = {}

    def forward(self, node: Node) -> Node:
        q, k, v, *key = node.inputs
        kept = _dropped(self.weights(q, k), node, key)
        return _by_time(_product(kept, _by_head(v), "left"), node)

    def backward(self, node: Node) -> Node:
        g, y, q, k, v, *key = node.inputs
        weights = self.weights(q, k)
        expected = _spread(_by_head(reduction("sum", _apply("mul", g, y), 3)), weights)
        arriving = _dropped(_product(_by_head(g), _by_head(v), "result", flip_b=True), node, key)
        scores = _apply("mul", _apply("mul", weights, _apply("sub", arriving, expected)), q.shape[-1] ** -0.5)
        parts = [
            _product(scores, _by_head(k), "left"),
            _product(scores, _by_head(q), "left", flip_a=True),
            _product(_dropped(weights, node, key), _by_head(g), "left", flip_a=True),
        ]
        return Node("concat", [reshape(_by_time(part, y), 1, *y.shape) for part in parts], node.shape, axis=0)

    def weights(self, q: Node, k: Node) -> Node:
        """(batch * heads, time, time)"""
        if (q, k) not in self._weights:
            time, products = q.shape[1], _product(_by_head(q), _by_head(k), "result", flip_b=True)
            position = Node("arange", (), (time,))
            query, key = (_spread(reshape(position, 1, *shape), products) for shape in [(time, 1), (1, time)])
            scores = _apply("where", _apply("less", query, key), -3e38, _apply("mul", products, q.shape[-1] ** -0.5))
            if self.adapter.repeats_rows(scores.size, time):
                self._weights[q, k] = _apply("softmax", scores)
            else:
                normalisers = _spread(reduction("logsumexp", scores, 2), scores)
                self._weights[q, k] = _apply("exp", _apply("sub", scores, normalisers))
        return self._weights[q, k]


def _apply(op: str, first: Node, *others: Node | float) -> Node:
    nodes = [x if isinstance(x, Node) else Node("fill", (), first.shape, value=x) for x in others]
    return Node(op, [first, *nodes], first.shape)


def _spread(x: Node, like: Node) -> Node:
    return Node("broadcast", [x], like.shape)


def _by_head(x: Node) -> Node:
    batch, time, heads, size = x.shape
    return reshape(Node("permute", [x], (batch, heads, time, size), order=_SWAP), batch * heads, time, size)


def _by_time(x: Node, like: Node) -> Node:
    batch, time, heads, size = like.shape
    return Node("permute", [reshape(x, batch, heads, time, size)], like.shape, order=_SWAP)


def _product(a: Node, b: Node, triangle: str, flip_a: bool = False, flip_b: bool = False) -> Node:
    """`triangle` names the matrix of which nothing above the diagonal counts."""
    shape = (a.shape[0], a.shape[2 if flip_a else 1], b.shape[1 if flip_b else 2])
    return Node("matmul", [a, b], shape, flip_a=flip_a, flip_b=flip_b, triangle=triangle)


def _dropped(x: Node, attention: Node, key: list[Node]) -> Node:
    if not key:
        return x
    rate, uniform = attention.attrs["rate"], Node("random", key, x.shape, draw=attention.attrs["draw"])
    return _apply("mul", x, _apply("where", _apply("less", uniform, rate), 0.0, 1 / (1 - rate)))
