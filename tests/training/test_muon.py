import numpy as np
import pytest

from chalklm import ops
from chalklm.optimisers.muon import orthogonalise

SHAPES = {"wide": (2, 48, 144), "tall": (3, 192, 48), "square": (1, 48, 48), "other side": (2, 16, 48)}


def by_singular_values(x):
    """The iteration as its polynomial acts on each singular value, in f64."""
    u, s, v = np.linalg.svd(x.astype(np.float64), full_matrices=False)
    s /= np.linalg.norm(s, axis=-1, keepdims=True) + 1e-12
    for _ in range(5):
        s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
    return u * s[:, None] @ v


@pytest.mark.anyio
@pytest.mark.parametrize("scale", [0, 1e-9, 1, 1e9])
@pytest.mark.parametrize("fall", [1, 0.8, 0], ids=["level", "steep", "rank one"])
async def test_working_on_gram_matrices_loses_nothing(backend, scale, fall):
    stacks = {}
    for name, shape in SHAPES.items():
        u, s, v = np.linalg.svd(np.random.default_rng(0).standard_normal(shape), full_matrices=False)
        stacks[name] = (scale * u * fall ** np.arange(s.shape[-1]) @ v).astype(np.float32)
    found = await backend.once(ops.graph_of(lambda **given: orthogonalise(given), **SHAPES), **stacks)
    for name, x in stacks.items():
        assert (
            np.linalg.norm(found[name] - by_singular_values(x), 2, (1, 2)).max() < 0.005
        )  # of a singular value near 1
