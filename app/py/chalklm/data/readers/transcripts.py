"""Conversations written out as one text, with a mark before each turn."""

import re
from itertools import chain

from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source
from chalklm.data.documents import Conversation, Turn
from chalklm.jobs import Job, Step
from chalklm.tokenisers.specials import Role

LONGEST_PREAMBLE = 600
# Guanaco's, Alpaca's, Anthropic's and ChatML. A text uses one, so that a heading in an answer is not taken for another.
STYLES = [
    re.compile(r"###\s?(human|user|assistant|system|response)\s?:", re.IGNORECASE),
    re.compile(r"###\s?(instruction|input|context|response|system)\s?:", re.IGNORECASE),
    re.compile(r"(?:\A\n?|\n\n)(Human|Assistant):"),
    re.compile(r"<\|im_start\|>(system|user|assistant)\b"),
]
ROLES: dict[str, Role] = {"assistant": "assistant", "response": "assistant", "system": "system"}  # the rest are user
ASKING = re.compile(r"(?i:###\s?(?:human|user|instruction)\s?:)|Human:|<\|im_start\|>")
CLOSERS = ("<|im_end|>", "</s>", "<|endoftext|>")
# In a file, a conversation begins at a system turn, or on a line that holds a question and its answer.
OWN_SYSTEM = re.compile(r"###\s?system\s?:|<\|im_start\|>system", re.I)
OPENING = re.compile(rf"^(?={OWN_SYSTEM.pattern}|###\s?(?:human|user)\s?:.*###\s?assistant\s?:)", re.I | re.M)


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    if not from_transcript(text[:100_000].lstrip()):
        raise OtherFormat
    start, waiting = 0, ""  # a system turn may stand on a line of its own, above its conversation
    for end in chain((found.start() for found in OPENING.finditer(text)), [len(text)]):
        piece, start = text[start:end].lstrip(), end
        if turns := from_transcript(piece if OWN_SYSTEM.match(piece) else waiting + piece):
            dataset.add(source, turns)
        if waiting and (not turns or OWN_SYSTEM.match(piece)):
            dataset.leave_out(source, "turns with no answer after them", example=waiting)
        waiting = "" if turns else piece
        yield Step("reading", end / len(text))
    dataset.leave_out(source, "turns with no answer after them", bool(waiting), waiting)


def from_transcript(text: str, *, answered: bool = True) -> Conversation | None:
    """None if the text is not one. What stands before the first mark is the system's."""
    if not (asking := ASKING.search(text, 0, LONGEST_PREAMBLE)):
        return None
    for style in STYLES:
        if not style.search(text, max(asking.start() - 2, 0), asking.end() + len("assistant")):
            continue
        preamble, *parts = style.split(text)
        turns = [Turn("system", _bare(preamble))]
        for mark, said in zip(parts[::2], map(_bare, parts[1::2]), strict=True):
            if mark.lower() in ("input", "context") and turns[-1].role == "user" and len(turns) <= 3:
                turns[-1] = Turn("user", f"{turns[-1].content}\n\n{said}".strip())
            else:
                turns.append(Turn(ROLES.get(mark.lower(), "user"), said))
        if not answered or any(turn.role == "assistant" for turn in turns):
            return tuple(turn for turn in turns if turn.content) or None
    return None


def _bare(said: str) -> str:
    said = said.strip().removeprefix("<s>")
    for closer in CLOSERS:
        said = said.removesuffix(closer).rstrip()
    return said
