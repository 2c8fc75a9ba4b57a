"""Drawing the next token."""

from chalklm.ops.elementwise import where
from chalklm.ops.sources import arange
from chalklm.ops.tensor import Tensor, definition, record


def sample(chances: Tensor, settings: Tensor) -> Tensor:
    """Draw an id from a row of probabilities. `settings` is (top-k, top-p, a random number in [0, 1)).

    An id stays in the draw if fewer than top-k ids are likelier and their chances add up to less than top-p.
    The likeliest always stays. Those that stay share [0, 1) in the order of their ids.
    """
    return record("sample", [chances, settings], (1,))


@definition("sample")
def _sample_definition(chances: Tensor, settings: Tensor) -> Tensor:
    top_k, top_p, draw = settings[0], settings[1], settings[2]
    ids = arange(chances.size)
    likelier = chances > chances[:, None]  # row i: the ids that beat i
    rank, mass = likelier.sum(-1), (likelier * chances).sum(-1)
    kept = chances * where(rank < 1, 1.0, (rank < top_k) * where(top_p < 1, mass < top_p, 1.0))
    before = ((ids < ids[:, None]) * kept).sum(-1)
    return (ids * (kept > 0) * (before <= draw * kept.sum())).max(keepdims=True)
