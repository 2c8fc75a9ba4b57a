"""Questions and answers as rows of tokens, for the loops that learn from preferences and from rewards.

A model that chats gets each question as a chat. Any other goes on from the question, as it would from a prompt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalklm.data import Conversation, Corpus, Document, Split, Turn, encode_chat_prompt, encode_conversation
from chalklm.errors import ChalkError
from chalklm.graph import Array
from chalklm.tokenisers import Tokeniser


class Exchange(NamedTuple):
    question: str  # the last thing that was asked
    prompt: list[int]  # all that comes before the answer
    answer: str | None = None
    ids: Sequence[int] = ()  # the answer's, with the token that ends it


@dataclass(frozen=True, eq=False)
class Exchanges(Corpus):
    """Nothing is held out. The tokens of `train` are the exchanges' end to end."""

    rows: list[Exchange]

    @classmethod
    def of(cls, documents: Sequence[Document], tokeniser: Tokeniser) -> "Exchanges":
        rows = [exchange_of(document, tokeniser) for document in documents]
        tokens = np.fromiter((token for row in rows for part in (row.prompt, row.ids) for token in part), np.uint32)
        return cls(Split(tokens), Split(tokens[:0]), rows)


def exchange_of(document: Document, tokeniser: Tokeniser) -> Exchange:
    """A text is a question. A conversation may end with its answer."""
    turns: Conversation = (Turn("user", document),) if isinstance(document, str) else document
    asked, answer = (turns[:-1], turns[-1].content) if turns[-1].role == "assistant" else (turns, None)
    question = asked[-1].content if asked else ""
    if tokeniser.framing != "conversations":
        prompt = tokeniser.encode_prompt("\n\n".join(turn.content for turn in asked))
        ids = [] if answer is None else [*tokeniser.encode(answer).tolist(), *tokeniser.stop_ids()[:1]]
    elif not asked:
        raise ChalkError(f"The answer {answer!r:.40} has no question before it. Add one, or remove the answer.")
    else:
        prompt, ids = encode_chat_prompt(asked, tokeniser), []
        if answer is not None:
            tokens, mask = encode_conversation(turns, tokeniser)
            end = int(np.flatnonzero(mask)[-1]) + 1
            start = int(np.flatnonzero(~mask[:end])[-1]) + 1
            prompt, ids = tokens[:start].tolist(), tokens[start:end].tolist()
    return Exchange(question, prompt, answer, ids)


def as_batch(rows: Sequence[tuple[Sequence[int], Sequence[int]]], window: int) -> tuple[Array, Array, Array]:
    """Inputs, targets and mask, each (rows, window), from prompts and answers. The mask is 1 on the answers."""
    tokens, mask = np.zeros((len(rows), window + 1), np.int32), np.zeros((len(rows), window + 1), np.float32)
    for n, (prompt, answer) in enumerate(rows):
        ids = [*prompt, *answer][: window + 1]
        tokens[n, : len(ids)], mask[n, len(prompt) : len(ids)] = ids, 1
    return tokens[:, :-1], tokens[:, 1:], mask[:, 1:]


class Order:
    """Which of `count` things each step sees. Each pass visits them all, in an order that the seed decides."""

    def __init__(self, count: int, size: int, seed: int) -> None:
        self.count, self.size, self.seed = count, size, seed
        self._pass: tuple[int, list[int]] = (-1, [])

    def at(self, step: int) -> list[int]:
        found = []
        for position in range(step * self.size, (step + 1) * self.size):
            number, place = divmod(position, self.count)
            if self._pass[0] != number:
                self._pass = number, np.random.RandomState([self.seed, number]).permutation(self.count).tolist()
            found.append(self._pass[1][place])
        return found
