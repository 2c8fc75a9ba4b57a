"""A flat map of the embedding table, by principal components."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chalklm.errors import ChalkError
from chalklm.generation import Generator
from chalklm.graph import Array
from chalklm.inspection.anatomy import Anatomy, ids_behind
from chalklm.inspection.distribution import Token
from chalklm.ops import Tensor
from chalklm.tokenisers import Tokeniser

MOST_POINTS = 128
NEIGHBOURS = 6

Family = Literal["vowel", "consonant", "capital", "digit", "mark", "word"]


@dataclass(frozen=True)
class Point(Token):
    family: Family
    x: float
    y: float
    neighbours: list[tuple[int, float]]  # ids on the map, and the cosine between the whole rows


@dataclass(frozen=True)
class EmbeddingMap:
    points: list[Point]
    width: int
    kept: float  # the share of the variance that two dimensions show


async def embedding_rows(generator: Generator, ids: Sequence[int]) -> Array:
    """The rows of the first table in which the model looks its tokens up."""

    def trace(logits: Tensor, rows: Tensor) -> dict[str, Tensor]:
        weights = {weight.node for weight in generator.model.parameters().values()}
        lookup = Anatomy(ids_behind(logits.node), logits.node, weights).lookup
        if lookup is None:
            raise ChalkError("This model looks its tokens up in no table, so there are no embeddings to map.")
        return {"rows": Tensor(lookup.inputs[0])[rows]}

    async with generator.plan("embedding rows", trace, 1, rows=(MOST_POINTS,)) as (program, _):
        return (await program.once(rows=np.resize(ids, MOST_POINTS)))["rows"][: len(ids)]


def draw_map(rows: Array, ids: Sequence[int], tokeniser: Tokeniser, earlier: Sequence[Point] = ()) -> EmbeddingMap:
    """It is turned to match the `earlier` map, so that it holds still while the model learns."""
    if not np.isfinite(rows).all():
        raise ChalkError("The embeddings are not numbers. Train the model again with a lower learning rate.")
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-20)
    cosines = np.einsum("ai,bi->ab", unit, unit).astype(np.float64)
    centred = cosines - cosines.mean(0) - cosines.mean(1, keepdims=True) + cosines.mean()
    variances, directions = np.linalg.eigh(np.pad(centred, (0, 1)))  # the padding leaves two even for one token
    variances = variances.clip(min=0)
    places = directions[:-1, :-3:-1] * variances[:-3:-1] ** 0.5
    old = {point.id: (point.x, point.y) for point in earlier}
    if old:
        left, _, right = np.linalg.svd(places.T @ np.array([old.get(token, (0, 0)) for token in ids]))
        places = places @ left @ right
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argsort(-cosines, 1)[:, : min(NEIGHBOURS, len(ids) - 1)].tolist()
    points = []
    for n, (token, (x, y)) in enumerate(zip(ids, places.tolist(), strict=True)):
        label, neighbours = tokeniser.label(token), [(ids[m], float(cosines[n, m])) for m in nearest[n]]
        points.append(Point(token, label, "mark" if token in tokeniser.specials else _family(label), x, y, neighbours))
    return EmbeddingMap(points, rows.shape[1], float(variances[-2:].sum() / max(variances.sum(), 1e-20)))


def _family(label: str) -> Family:
    text = re.sub(r"\\x..", "", label).strip()
    if text.isdigit():
        return "digit"
    if not any(character.isalpha() for character in text):
        return "mark"
    if text[0].isupper():
        return "capital"
    if len(label) > 1 or not unicodedata.name(text, "").startswith("LATIN"):
        return "word"
    return "vowel" if unicodedata.normalize("NFD", text)[0] in "aeiouyæøœ" else "consonant"
