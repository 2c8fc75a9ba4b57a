"""The loss of a table that counts which token follows which."""

from pathlib import Path

import numpy as np

from bench.report import Result
from bench.worker.job import Job
from chalklm.data import build_corpus, read_files, texts_of
from chalklm.tokenisers import CharTokeniser


async def score(job: Job) -> Result:
    """On the page's own split of the starter names, with whichever smoothing scores best."""
    documents = read_files([("names.txt", Path("starter-names.txt").read_bytes())]).documents
    tokeniser = CharTokeniser.train(texts_of(documents))
    corpus = build_corpus(documents, tokeniser)
    train, held_out = corpus.train.tokens, corpus.validation.tokens
    counts = np.zeros((tokeniser.size, tokeniser.size))
    np.add.at(counts, (train[:-1], train[1:]), 1)

    def loss(smoothing: float) -> float:
        chances = (counts + smoothing) / (counts + smoothing).sum(1, keepdims=True)
        return float(-np.log(chances[held_out[:-1], held_out[1:]]).mean())

    return {"loss": min(map(loss, (0.01, 0.03, 0.1, 0.3, 1.0)))}
