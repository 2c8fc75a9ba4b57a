"""Keeps a KV cache in place, for back ends whose kernels can write to part of a tensor."""

from collections import Counter

from chalklm.graph import Graph, Node

LARGEST_HEAD = 256


def cache_in_place(graph: Graph) -> Graph:
    """Joins each `remember` and its `attend_to_cache` into one op, "attend_in_place", of (q, k, v, store, start).

    Its kernel reads the positions before `start` from the store, and the rest from k and v. It writes those to the
    store as its `side`, which therefore must lie in the store's own memory.
    """
    filled = {store: new for store, new in graph.updates.items() if new.op == "remember" and new.inputs[0] is store}
    if not filled:
        return graph
    readers = Counter([source for node in graph.nodes for source in node.inputs] + list(graph.outputs.values()))
    alone = {store for store, new in filled.items() if readers[store] == readers[new] == 1}
    sides: dict[Node, Node] = {}

    def join(node: Node) -> Node:
        if node.op != "attend_to_cache" or node.inputs[1].op != "remember":
            return node
        store, k, v, start = node.inputs[1].inputs
        if store not in alone or start is not node.inputs[2] or node.shape[-1] % 4 or node.shape[-1] > LARGEST_HEAD:
            return node
        joined = Node("attend_in_place", [node.inputs[0], k, v, store, start], node.shape, sides=1)
        sides[store] = Node("side", [joined], store.shape, in_place=True)
        return joined

    graph = graph.rewrite(join)
    return Graph(graph.outputs, {store: sides.get(store, new) for store, new in graph.updates.items()})
