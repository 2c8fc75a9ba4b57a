"""Orthogonal gradients (Prieto and others, 2025)."""

from collections.abc import Mapping

from chalklm.ops import Tensor, sqrt
from chalklm.optimisers.base import Updates, Wrapped


class Orthogonal(Wrapped):
    """Hands another optimiser each gradient at right angles to its weight, and as long as before."""

    def update(self, gradients: Mapping[str, Tensor], rate: Tensor, step: Tensor) -> Updates:
        turned = {}
        for name, weight in self.parameters.items():
            gradient = gradients[name]
            rest = gradient - weight * ((gradient * weight).sum() / ((weight * weight).sum() + 1e-30))
            turned[name] = rest * (sqrt((gradient * gradient).sum()) / (sqrt((rest * rest).sum()) + 1e-15))
        return self.inner.update(turned, rate, step)
