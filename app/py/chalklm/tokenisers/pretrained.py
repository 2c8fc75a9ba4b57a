"""The BPE tokeniser that came with a model from Hugging Face, with that model's own ids and chat template."""

import functools
import re
import time
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chalklm.errors import ChalkError
from chalklm.records import from_json, known_fields
from chalklm.tokenisers import described as steps
from chalklm.tokenisers.base import Ids, Tokeniser, to_bytes
from chalklm.tokenisers.gpt2 import END_OF_TEXT, hidden, visible
from chalklm.tokenisers.merging import Merger
from chalklm.tokenisers.specials import BOS, SPECIALS, Framing

MOST_TOKENS, MOST_ADDED, LONGEST_ADDED = 1 << 20, 10_000, 1000
NAMED = "bos_token", "eos_token", "unk_token", "pad_token"
TRAINING_DAY = time.gmtime(1735689600)  # some templates print the date, and a run's tokens must not change overnight

# For a model that has no template: the form of SmolLM2 and Qwen if it has their tokens, and otherwise plain words.
CHATML_MARKS = "<|im_start|>", "<|im_end|>"
CHATML = (
    "{% for turn in messages %}{{ '<|im_start|>' + turn.role + '\\n' + turn.content + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
PLAIN = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role.capitalize() + ': ' + turn.content }}"
    "{{ eos_token if turn.role == 'assistant' }}{{ '\\n' }}{% endfor %}{{ 'Assistant:' if add_generation_prompt }}"
)


@dataclass(frozen=True)
class Added:
    """A token that is looked for in a text before the text is cut into words."""

    id: int
    content: str
    special: bool = False
    single_word: bool = False
    lstrip: bool = False  # whether it swallows the spaces on its left
    rstrip: bool = False
    normalized: bool = False  # whether it is looked for after the normaliser has run


def _in_word(character: str) -> bool:
    return bool(re.match("L|M|Nd|Nl|Pc", unicodedata.category(character)))


class _Finder:
    def __init__(self, added: dict[str, Added]) -> None:
        self._added = added
        self.pattern = re.compile("|".join(map(re.escape, sorted(added, key=len, reverse=True))) or "(?!)")

    def parts(self, text: str) -> list[str | int]:
        """The ids of the added tokens, and the texts between them."""
        parts: list[str | int] = []
        at = 0
        for found in self.pattern.finditer(text):
            token, (start, end) = self._added[found[0]], found.span()
            if start < at or (token.single_word and any(map(_in_word, text[start - 1 : start] + text[end : end + 1]))):
                continue
            parts += [text[at:start].rstrip() if token.lstrip else text[at:start], token.id]
            at = re.compile(r"\s*").match(text, end).end() if token.rstrip else end  # type: ignore[union-attr]
        return [part for part in [*parts, text[at:]] if part != ""]


class PretrainedTokeniser(Tokeniser):
    """Its special tokens may be typed in a text, as in `transformers`. In a conversation's turns they stay text."""

    kind = "pretrained"

    def __init__(self, described: dict[str, Any], settings: dict[str, Any]) -> None:
        """`described` is tokenizer.json. `settings` may give the NAMED tokens, "chat_template" and "stop_ids"."""
        from chalklm.tokenisers.templates import ChatTemplate  # the page fetches Jinja now, and not in mid-chat

        super().__init__(())
        self.described, self.settings = described, settings
        self._compiled = functools.cache(ChatTemplate)
        try:
            self._read_vocabulary()
            self._read_marks()
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise ValueError("its tokeniser cannot be read") from error
        self.framing = "conversations" if settings.get("chat_template") else "text"

    def _read_vocabulary(self) -> None:
        described, model = self.described, self.described["model"]
        if model.get("type", "BPE") != "BPE":
            steps.refuse("model", model["type"])
        for option in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
            if model.get(option):
                steps.refuse(option, model[option])
        ids = self._ids = model["vocab"]
        self.added = [known_fields(Added, token, "an added token") for token in described.get("added_tokens") or ()]
        if len(self.added) > MOST_ADDED or not all(0 < len(token.content) <= LONGEST_ADDED for token in self.added):
            raise ValueError("its added tokens are too many, too long or empty")
        by_id = dict(zip(ids.values(), ids, strict=True)) | {token.id: token.content for token in self.added}
        if not by_id or not all(type(number) is int and 0 <= number < MOST_TOKENS for number in by_id):
            raise ValueError("its vocabulary does not number the tokens from 0")
        self.tokens: list[str] = [by_id.get(number, "") for number in range(max(by_id) + 1)]
        self._normalise, cutters = steps.normaliser(described), steps.steps_of(described, "pre_tokenizer")
        self.on_bytes = any(step.get("type") == "ByteLevel" for step in cutters)
        if self.on_bytes:
            self._words, self.pieces = steps.byte_level_words(cutters), list(map(hidden, self.tokens))
        elif model.get("byte_fallback"):
            self._words = steps.sentencepiece_words(cutters, ids)
            self.pieces = [to_bytes(token.replace(steps.SPACE_MARK, " ")) for token in self.tokens]
            self._byte_ids = [ids[f"<0x{byte:02X}>"] for byte in range(256)]
            for byte, number in enumerate(self._byte_ids):
                self.pieces[number] = bytes([byte])
        else:
            steps.refuse("byte_fallback", False)
        for token in self.added:
            self.pieces[token.id] = b"" if token.special else to_bytes(token.content)
        self._whole_words = bool(model.get("ignore_merges"))
        self._merger = Merger(((ids[left], ids[right], ids[left + right]) for left, right in self.merges), self._spell)

    def _read_marks(self) -> None:
        self._raw = _Finder({token.content: token for token in self.added if not token.normalized})
        self._normalised = _Finder({self._normalise(token.content): token for token in self.added if token.normalized})
        self._special = _Finder({token.content: token for token in self.added if token.special})
        known = {token.content: token.id for token in self.added}
        bos, eos, unknown, pad = (known.get(name := self.settings.get(key, ""), self._ids.get(name)) for key in NAMED)
        self.opening = steps.opening_ids(self.described)[:4]
        stops = [eos, *from_json(list[int], self.settings.get("stop_ids", []), "eos_token_id"), known.get(END_OF_TEXT)]
        self._chatml = known.keys() >= set(CHATML_MARKS)
        stops += [known[CHATML_MARKS[1]]] if self._chatml else []
        self._stops = tuple(dict.fromkeys(stop for stop in stops if stop is not None and 0 <= stop < self.size))
        if not self._stops or not all(number in range(self.size) for number in self.opening):
            raise ValueError("its tokeniser has no token with which to begin or end a text")
        end = self._stops[0]
        begin = next(each for each in (*self.opening, known.get(END_OF_TEXT), bos, end) if each is not None)
        self.specials = [end, begin, *(end if each is None else each for each in (unknown, pad))]
        self.specials += [end] * (len(SPECIALS) - len(self.specials))  # the template marks the turns

    @property
    def merges(self) -> list[tuple[str, str]]:
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in self.described["model"]["merges"])
        return [(left, right) for left, right in pairs]

    @property
    def template(self) -> str:
        return str(self.settings.get("chat_template") or (CHATML if self._chatml else PLAIN))

    def _spell(self, words: Sequence[str]) -> tuple[Ids, Ids]:
        """A byte that has no token is left out, as the `tokenizers` library leaves it."""
        ids, spelt = self._ids, list[list[int]]()
        for word in (visible(to_bytes(word)) for word in words) if self.on_bytes else words:
            if self._whole_words and word in ids:
                spelt.append([ids[word]])
            elif self.on_bytes:
                spelt.append([ids[c] for c in word if c in ids])
            else:
                spelt.append([n for c in word for n in ([ids[c]] if c in ids else self._bytes_of(c))])
        return np.array([n for word in spelt for n in word], np.int32), np.array(list(map(len, spelt)), np.int32)

    def _bytes_of(self, character: str) -> list[int]:
        return [self._byte_ids[byte] for byte in to_bytes(character)]

    def encode(self, text: str) -> Ids:
        return self.encode_many([text])[0]

    def encode_many(self, texts: Sequence[str], masked: dict[int, str] | None = None) -> tuple[Ids, Ids]:
        """`masked` gives the text that a character stands in for, while added tokens are looked for."""
        stretches: list[list[str]] = []  # of words
        marks: list[tuple[int, int]] = []  # an added token's id, after so many stretches
        edges = [(0, 0)]  # the stretches and marks before each text
        for text in texts:
            for number, part in enumerate(self._parts(text)):
                if isinstance(part, int):
                    marks.append((len(stretches), part))
                else:
                    stretches.append(self._words(part.translate(masked) if masked else part, number == 0))
            edges.append((len(stretches), len(marks)))
        ids, lengths = self._merger.encode(stretches)
        before = np.append(0, np.cumsum(lengths))
        ids = np.insert(ids, before[[place for place, _ in marks]], [token for _, token in marks])
        return ids, np.diff([before[place] + added for place, added in edges]).astype(np.int32)

    def _parts(self, text: str) -> Iterable[str | int]:
        for part in self._raw.parts(text):
            yield from [part] if isinstance(part, int) else self._normalised.parts(self._normalise(part))

    def encode_prompt(self, text: str) -> list[int]:
        ids: list[int] = self.encode(text).tolist()
        opening = [self.specials[BOS]] if self.framing == "documents" or not ids else self.opening
        return ids if ids[: len(opening)] == opening else opening + ids

    def render(self, turns: Iterable[tuple[str, str]], prompting: bool = False, today: bool = True) -> str:
        """Turns, each a role and its words, as the model's template writes them. `prompting` opens an answer."""
        return self._compiled(self.template).render(
            messages=[{"role": role, "content": content} for role, content in turns],
            add_generation_prompt=prompting,
            tools=None,
            documents=None,
            strftime_now=lambda form: time.strftime(re.sub(r"%\W*\d+", "%", form[:40]), *[TRAINING_DAY][today:]),
            **{key: self.settings[key] for key in NAMED if isinstance(self.settings.get(key), str)},
        )

    def encode_chat(self, turns: Sequence[tuple[str, str]]) -> list[int]:
        """The conversation so far, ending where the assistant's reply begins."""
        turns, masked = self._masking(turns)
        ids: list[int] = self.encode_many([self.render(turns, prompting=True)], masked)[0].tolist()
        if not ids:
            raise ChalkError("The model's chat template wrote nothing. Choose another model.")
        return ids

    def encode_conversation(self, turns: Sequence[tuple[str, str]]) -> tuple[Ids, NDArray[np.bool_]]:
        """The ids, and the loss mask: each answer, from where its prompt would end to the token that stops it."""
        turns, masked = self._masking(turns)
        answers = [n for n, (role, _) in enumerate(turns) if role == "assistant"]
        # A template may not take an empty conversation, so an answer that opens one is not learnt.
        texts = [self.render(turns, today=False), *(self.render(turns[:n], True, today=False) for n in answers if n)]
        joined, lengths = self.encode_many(texts, masked)
        ids, *prompts = np.split(joined, np.cumsum(lengths)[:-1])
        starts = [int(np.append(ids[: len(each)] != each[: len(ids)], True).argmax()) for each in prompts]
        mask = np.zeros(len(ids), np.bool_)
        for n, (start, limit) in zip(filter(None, answers), pairwise([*starts, len(ids)]), strict=True):
            stops = np.flatnonzero(np.isin(ids[start:limit], self._stops))
            size = stops[0] + 1 if len(stops) else len(self.encode_many([turns[n][1]], masked)[0])
            mask[start : start + size] = True
        return ids.copy(), mask

    def _masking(self, turns: Sequence[tuple[str, str]]) -> tuple[Sequence[tuple[str, str]], dict[int, str]]:
        """The turns with an unused private character for each special token that is typed in them."""
        pattern = self._special.pattern
        if not (typed := {found for _, content in turns for found in pattern.findall(content)}):
            return turns, {}
        used = set(self.template).union(*(content for _, content in turns))
        stand_ins = dict(zip(typed, (chr(n) for n in count(0xF0000) if chr(n) not in used), strict=False))
        turns = [(role, pattern.sub(lambda found: stand_ins[found[0]], content)) for role, content in turns]
        return turns, {ord(character): text for text, character in stand_ins.items()}

    def record_data(self, framing: Framing, counts: NDArray[np.int64]) -> None:
        """A chat model does not forget how to hold a conversation."""
        if not self.settings.get("chat_template"):
            self.framing = "conversations" if "conversations" in (framing, self.framing) else framing

    def stop_ids(self) -> tuple[int, ...]:
        return self._stops

    def label(self, token: int) -> str:
        return self.pieces[token].decode("utf-8", "backslashreplace") or self.tokens[token]

    def fields(self) -> dict[str, Any]:
        return {"described": self.described, "settings": self.settings}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(*(from_json(dict[str, Any], fields[name], name) for name in ("described", "settings")))
