"""Named LoRA adapters (Hu and others, 2021): small changes to a model that are kept apart from its weights."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chalklm.checks import check_fields
from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.models.module import Module, Parameter
from chalklm.ops import Tensor

MOST_ADAPTERS = 64
LONGEST_NAME = 60


@dataclass(frozen=True)
class _Strength:
    rank: int
    alpha: float


class Adapter(Module):
    """Adds A @ B * alpha / rank to each matrix that it covers. Its parameters are "{weight}.A" and "{weight}.B"."""

    def __init__(self, rank: int, alpha: float) -> None:
        check_fields(_Strength(rank, alpha), rank=(1, 1024), alpha=(0, 10**4))
        self.rank, self.alpha = rank, alpha
        self.pairs: dict[str, tuple[Parameter, Parameter]] = {}  # A (rows, rank) and B (rank, columns), by weight
        self.tokeniser: object = None  # that it was trained with, which is the run's to read

    def members(self) -> list[tuple[str, Module | Tensor]]:
        return [(f"{name}.{part}", x) for name, pair in self.pairs.items() for part, x in zip("AB", pair, strict=True)]

    def write_padded(self, weights: Mapping[str, Array]) -> None:
        """They may be for a smaller vocabulary. The adapter then leaves the further tokens as they are."""
        for name, part in self.parameters().items():
            sizes = zip(weights[name].shape, part.shape, strict=True)
            part.write(np.pad(weights[name], [(0, new - old) for old, new in sizes]))

    async def added_to(self, name: str, weight: Array) -> Array:
        """The weight of this name, with the adapter's change if it covers it."""
        if name not in self.pairs:
            return weight
        a, b = [await part.read() for part in self.pairs[name]]
        with np.errstate(over="ignore", invalid="ignore"):  # whatever uses the result says if it is not a number
            scaled = a * np.float32(self.alpha / self.rank)
            total: Array = np.einsum("ir,ro->io", scaled, b)  # faster than @ in Pyodide
            total += weight
        return total


class Adapters(Mapping[str, Adapter]):
    """A model's adapters by name. At most one is attached; a plan uses the one attached when it was traced."""

    def __init__(self, model: Module) -> None:
        self._model = model
        self._named: dict[str, Adapter] = {}
        self.active: Adapter | None = None

    def __getitem__(self, name: str) -> Adapter:
        return self._named[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._named)

    def __len__(self) -> int:
        return len(self._named)

    @property
    def attached(self) -> str | None:
        return next((name for name, adapter in self.items() if adapter is self.active), None)

    def create(
        self, name: str, rank: int = 8, alpha: float = 16.0, weights: Sequence[str] | None = None, seed: int = 0
    ) -> Adapter:
        """Covers the matrices that the globs `weights` name, or else all hidden ones. It starts by changing nothing."""
        self._check_free(name)
        if len(self) >= MOST_ADAPTERS:
            raise ChalkError(f"A model can hold {MOST_ADAPTERS} adapters. Delete or merge one first.")
        adapter = Adapter(rank, alpha)
        for path, weight in self._model.matching(["*"] if weights is None else weights).items():
            if weight.ndim == 2 and (weights is not None or weight.role == "hidden"):
                rows, columns = weight.shape
                std = rows**-0.5 if weight.role == "hidden" else 0.02
                adapter.pairs[path] = Parameter(rows, rank, std=std), Parameter(rank, columns)
        if not adapter.pairs:
            raise ChalkError('An adapter must cover at least one matrix. Name some, such as "blocks.*".')
        self._named[name] = adapter.initialise(seed)
        return adapter

    def rename(self, name: str, new_name: str) -> None:
        self.find(name)
        if new_name != name:
            self._check_free(new_name)
            self._named = {new_name if old == name else old: adapter for old, adapter in self.items()}

    def delete(self, name: str) -> None:
        if self.find(name) is self.active:
            self.detach()
        del self._named[name]

    def attach(self, name: str) -> None:
        self.active = self.find(name)

    def detach(self) -> None:
        self.active = None

    def attaching(self, adapter: Adapter | None) -> "Adapters":
        """The same adapters with this one attached, or none."""
        other = copy.copy(self)
        other.active = adapter
        return other

    async def merge(self, name: str) -> None:
        """Add the adapter's change to the weights for good, and delete it."""
        adapter, parameters = self.find(name), self._model.parameters()
        for path in adapter.pairs:
            parameters[path].write(await adapter.added_to(path, await parameters[path].read()))
        self.delete(name)

    def find(self, name: str) -> Adapter:
        if name not in self._named:
            known = f"Choose one of {', '.join(self)}." if self else "This model has none."
            raise ChalkError(f"There is no adapter called {name!r:.60}. {known}")
        return self._named[name]

    def _check_free(self, name: str) -> None:
        if not isinstance(name, str) or not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
            raise ChalkError(f"An adapter needs a name of 1 to {LONGEST_NAME} characters, on one line.")
        if name in self._named:
            raise ChalkError(f"There is already an adapter called {name!r}. Choose another name.")
