"""The loss of a table that counts which token follows which."""

from pathlib import Path

import numpy as np

from bench.report import Result
from bench.worker.job import Job
from chalklm.data import Corpus, build_corpus, read_files, texts_of
from chalklm.tokenisers import CharTokeniser


def counting_loss(corpus: Corpus, smoothing: float) -> float:
    """The validation loss of guessing from counts of pairs alone."""
    seen, unseen = corpus.train.tokens.astype(int), corpus.validation.tokens.astype(int)
    pairs = np.full((max(seen.max(), unseen.max()) + 1,) * 2, smoothing)
    np.add.at(pairs, (seen[:-1], seen[1:]), 1)
    following = pairs / pairs.sum(1, keepdims=True)
    return float(-np.log(following[unseen[:-1], unseen[1:]]).mean())


async def score(job: Job) -> Result:
    """On the page's own split of the starter names, with whichever smoothing scores best."""
    documents = read_files([("names.txt", Path("starter-names.txt").read_bytes())]).documents
    tokeniser = CharTokeniser.train(texts_of(documents))
    corpus = build_corpus(documents, tokeniser)
    return {"loss": min(counting_loss(corpus, smoothing) for smoothing in (0.01, 0.03, 0.1, 0.3, 1.0))}
