"""Every activation of a model on one text, by name: to be read, or to be replaced, as ablation and patching do."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from numpy.typing import ArrayLike

from chalklm.backends import Backend
from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Node
from chalklm.graph.graph import descendants
from chalklm.graph.kinds import VIEWS
from chalklm.models import LanguageModel
from chalklm.ops import Tensor, broadcast, graph_of
from chalklm.ops.context import recording
from chalklm.ops.tensor import as_tensor

Replacements = Mapping[str, ArrayLike | Callable[[Tensor], Tensor]]


def _unbatched(node: Node) -> Tensor:
    return Tensor(node)[0] if node.shape[:1] == (1,) and len(node.shape) > 2 else Tensor(node)


def _named(model: LanguageModel, ids: Tensor) -> tuple[Graph, dict[str, Node]]:
    """A module's result goes by its name, and an op's by "module:op", with a number if the op comes again."""
    model.logits(ids)
    graph = Graph(recording().activations).expand(lambda node: node.op != "attention")
    flow, seen, named = descendants([ids.node], graph.nodes), Counter[str](), {}
    for node in graph.nodes:
        if node in flow and node.inputs and node.op not in VIEWS:
            seen[name := f"{node.scope or 'model'}:{node.op}"] += 1
            named[name if seen[name] == 1 else f"{name}.{seen[name]}"] = node
    return graph, {scope or "logits": node for scope, node in graph.outputs.items()} | named


async def activations(
    model: LanguageModel, backend: Backend, ids: Sequence[int], names: Sequence[str], replace: Replacements
) -> dict[str, Array]:
    """Those of these names, or all if none is named."""

    def read(ids: Tensor) -> dict[str, Tensor]:
        graph, named = _named(model, ids)
        for name in (name for name in [*names, *replace] if name not in named):
            like = ", ".join(get_close_matches(str(name), named, cutoff=0))
            raise ChalkError(f"This model has no activation called {name!r:.60}. The most like it are {like}.")
        changes, new = {named[name]: change for name, change in replace.items()}, dict[Node, Node]()
        for node in graph.nodes:
            now = node.with_inputs([new[source] for source in node.inputs]) if node.inputs else node
            if (change := changes.get(node)) is not None:
                value = as_tensor(change(_unbatched(now)) if callable(change) else change)
                now = broadcast(value, _unbatched(now).shape).reshape(*node.shape).node
            new[node] = now
        return {name: _unbatched(new[named[name]]) for name in names or named}

    return await backend.once(graph_of(read, ids=(1, len(ids))), ids=ids)
