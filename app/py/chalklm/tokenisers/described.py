"""Reads the steps of a tokenizer.json, in which the `tokenizers` library describes how a text becomes ids.

A ValueError says how the file is damaged, and an UnknownStepError which step we do not have.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from chalklm.records import from_json
from chalklm.tokenisers.categories import compile_unicode

Step = dict[str, Any]
Cutter = Callable[[str], list[str]]

SPACE_MARK = "▁"  # how SentencePiece writes a space
MOST_STEPS = 8
GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
LLAMA3_WORDS = QWEN_WORDS.replace(r"|\p{N}|", r"|\p{N}{1,3}|")


class UnknownStepError(ValueError):
    """It names the step."""


def refuse(what: str, value: object) -> NoReturn:
    raise UnknownStepError(f"{what} {value!r:.60}")


def steps_of(described: dict[str, Any], part: str) -> list[Step]:
    """A part is nothing, one step, or a sequence of steps."""

    def flat(step: object) -> Iterator[Step]:
        found = from_json(dict[str, Any], step, part)
        if found.get("type") != "Sequence":
            yield found
        else:
            for inner in from_json(list[Any], next((x for x in found.values() if isinstance(x, list)), None), part):
                yield from flat(inner)

    steps = list(flat(described[part])) if described.get(part) else []
    return steps if len(steps) <= MOST_STEPS else refuse(part, [step.get("type") for step in steps])


def normaliser(described: dict[str, Any]) -> Callable[[str], str]:
    def one(step: Step) -> Callable[[str], str]:
        if step.get("type") in ("NFC", "NFKC"):
            return functools.partial(unicodedata.normalize, step["type"])
        if step == {"type": "Prepend", "prepend": SPACE_MARK}:
            return lambda text: text and SPACE_MARK + text
        if step == {"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}:
            return lambda text: text.replace(" ", SPACE_MARK)
        refuse("normalizer", step.get("type"))

    steps = list(map(one, steps_of(described, "normalizer")))
    return lambda text: functools.reduce(lambda done, step: step(done), steps, text)


def _cutter(step: Step) -> Cutter:
    """Only patterns that we know are run: a stranger's could take for ever."""
    kind = step.get("type")
    if kind == "Digits":
        return compile_unicode(r"\p{N}" + "+" * (not step.get("individual_digits")) + r"|[^\p{N}]+").findall
    if kind == "ByteLevel":
        cut: Cutter = compile_unicode(GPT2_WORDS).findall if step.get("use_regex", True) else lambda text: [text]
        return (lambda text: cut(" " + text.removeprefix(" "))) if step.get("add_prefix_space") else cut
    if kind != "Split" or step.get("behavior") != "Isolated" or step.get("invert"):
        refuse("pre_tokenizer", kind)
    if step.get("pattern") not in [{"Regex": known} for known in (GPT2_WORDS, QWEN_WORDS, LLAMA3_WORDS)]:
        refuse("pre_tokenizer", step.get("pattern"))
    return compile_unicode(step["pattern"]["Regex"]).findall


def byte_level_words(steps: list[Step]) -> Callable[[str, bool], list[str]]:
    first, *others = map(_cutter, steps)

    def words(text: str, opens: bool) -> list[str]:
        found = first(text)
        for cut in others:
            found = [word for part in found for word in cut(part)]
        return found

    return words


def sentencepiece_words(steps: list[Step], tokens: Iterable[str]) -> Callable[[str, bool], list[str]]:
    """It merges across a whole text. Cutting that where no token could span gives the same ids, and far sooner."""
    if [(step.get("type"), step.get("replacement")) for step in steps] not in ([], [("Metaspace", SPACE_MARK)]):
        refuse("pre_tokenizer", [step.get("type") for step in steps])
    scheme = steps and steps[0].get("prepend_scheme", "always" if steps[0].get("add_prefix_space", True) else "never")
    joined = {before for token in tokens for before in re.findall(f"(?s)(.)(?={SPACE_MARK})", token)}
    spans = joined and not (steps and steps[0].get("split", True))
    cut = re.compile(f"(?<![{re.escape(''.join(joined))}])" * bool(spans) + f"(?={SPACE_MARK})").split

    def words(text: str, opens: bool) -> list[str]:
        text = text.replace(" ", SPACE_MARK) if steps else text
        if scheme == "always" or (scheme == "first" and opens):
            text = SPACE_MARK + text.removeprefix(SPACE_MARK)
        return cut(text)

    return words


def opening_ids(described: dict[str, Any]) -> list[int]:
    """What is put before every text, such as Llama's <s>."""
    ids: list[int] = []
    for step in steps_of(described, "post_processor"):
        if step.get("type") == "TemplateProcessing":
            for part in step["single"]:
                if "Sequence" in part:
                    break
                ids += step["special_tokens"][part["SpecialToken"]["id"]]["ids"][:1]
        elif step.get("type") != "ByteLevel":
            refuse("post_processor", step.get("type"))
    return ids
