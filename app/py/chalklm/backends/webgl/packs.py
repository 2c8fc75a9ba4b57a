"""Takes packs apart. A draw writes whole textures, so each gradient stays in its own and is never copied into one."""

import itertools

from chalklm.compiler.rewriting import reduction
from chalklm.graph import Node
from chalklm.graph.kinds import POINTWISE

SUMMED_TOGETHER = 12  # parts that one draw reads


def through_pack(node: Node) -> Node:
    """The same op done on the parts of a pack, if it has one for an input and can be."""
    pack = next((source for source in node.inputs if source.op == "pack"), None)
    if pack is None:
        return node
    if node.op in POINTWISE:
        parts = []
        for part, start in zip(pack.inputs, _starts(pack), strict=False):
            inputs = [part if source is pack else _stretch(source, start, part.size) for source in node.inputs]
            parts.append(node.with_inputs(inputs, part.shape))
        return _packed(parts)
    if node.op == "slice" and node.attrs["step"] == 1:
        return _stretch(pack, node.attrs["start"], node.size)
    if node.op == "sum":
        groups = [pack.inputs[at : at + SUMMED_TOGETHER] for at in range(0, len(pack.inputs), SUMMED_TOGETHER)]
        sums = [reduction("sum", _packed(list(group)), 0) for group in groups]
        return sums[0] if len(sums) == 1 else through_pack(reduction("sum", _packed(sums), 0))
    return node


def _packed(parts: list[Node]) -> Node:
    return Node("pack", parts, (sum(part.size for part in parts),))


def _starts(pack: Node) -> list[int]:
    return list(itertools.accumulate((part.size for part in pack.inputs), initial=0))


def _stretch(x: Node, start: int, length: int) -> Node:
    if x.op == "broadcast":  # of one number
        return x.with_inputs(x.inputs, (length,))
    if x.op == "pack":
        starts = _starts(x)
        touched = [n for n in range(len(x.inputs)) if starts[n] < start + length and starts[n + 1] > start]
        x = x.inputs[touched[0]] if len(touched) == 1 else _packed([x.inputs[n] for n in touched])
        start -= starts[touched[0]]
    return x if length == x.size else Node("slice", [x], (length,), axis=0, start=start, step=1)
