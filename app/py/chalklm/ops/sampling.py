"""Drawing the next token."""

from chalklm.ops.elementwise import where
from chalklm.ops.movement import concat
from chalklm.ops.sources import arange
from chalklm.ops.tensor import Tensor, definition, record


def sample(probabilities: Tensor, settings: Tensor) -> Tensor:
    """Draw an id from a row of probabilities. `settings` is (top-k, top-p, a random number in [0, 1)).

    An id stays in the draw if fewer than top-k ids are likelier and their probabilities add up to less than top-p.
    The likeliest always stays. Those that stay share [0, 1) in the order of their ids.
    """
    return record("sample", [probabilities, settings], (1,))


@definition("sample")
def _sample_definition(probabilities: Tensor, settings: Tensor) -> Tensor:
    top_k, top_p, draw = settings[0], settings[1], settings[2]
    ids = arange(probabilities.size)
    likelier = probabilities > probabilities[:, None]  # row i: the ids that beat i
    rank, mass = likelier.sum(-1), (likelier * probabilities).sum(-1)
    kept = probabilities * where(rank < 1, 1.0, (rank < top_k) * where(top_p < 1, mass < top_p, 1.0))
    before = ((ids < ids[:, None]) * kept).sum(-1)
    return (ids * (kept > 0) * (before <= draw * kept.sum())).max(keepdims=True)


def sample_rows(probabilities: Tensor, settings: Tensor) -> Tensor:
    """As `sample`, for each row: (rows, vocabulary) and (rows, 4) give (rows,)."""
    return record("sample_rows", [probabilities, settings], probabilities.shape[:1])


@definition("sample_rows")
def _sample_rows_definition(probabilities: Tensor, settings: Tensor) -> Tensor:
    return concat([sample(probabilities[row], settings[row]) for row in range(probabilities.shape[0])])
