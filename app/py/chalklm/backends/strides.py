"""How a view's element numbers map to those of its input."""

import math

from chalklm.graph import Node


def view_strides(node: Node) -> tuple[int, list[tuple[int, int]]]:
    """For a permute, broadcast or slice: an offset, and (length, stride) for each axis. Axes that can are merged."""
    source, offset = node.inputs[0].shape, 0
    strides = [math.prod(source[axis + 1 :]) for axis in range(len(source))]
    if node.op == "permute":
        strides = [strides[axis] for axis in node.attrs["order"]]
    elif node.op == "broadcast":
        strides = [stride * (length > 1) for stride, length in zip(strides, source, strict=True)]
    else:
        offset = node.attrs["start"] * strides[node.attrs["axis"]]
        strides[node.attrs["axis"]] *= node.attrs["step"]
    axes: list[tuple[int, int]] = []
    for length, stride in zip(node.shape, strides, strict=True):
        if axes and axes[-1][1] == length * stride:
            axes[-1] = axes[-1][0] * length, stride
        elif length > 1:
            axes.append((length, stride))
    return offset, axes
