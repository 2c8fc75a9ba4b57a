"""Undoes what printing does to a text: running heads, page numbers, and words split at the end of a line."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from chalklm.data.dataset import Dataset, Source

EDGE_LINES = 3  # at most, at the top of a page and at its foot
LONGEST_HEAD = 200
NUMBER = re.compile(r"\d{1,5}")
PAGE_NUMBER = re.compile(
    r"\W*(?:(?:page|p|s|seite|sivu|sida|side|página|pagina|strona|стр)\W*)?(\d{1,5})(?:\s*(?:/|\w{2,3}|\()\s*\d+)?\W*",
    re.I,
)
ROMAN = re.compile(r"\W*(?=[ivx])x{0,3}(?:i[vx]|v?i{0,3})\W*")
HEADING = re.compile(
    r"(?:chapter|part|poem|story|lesson|question|day|week|chapitre|kapitel|cap[íi]t[ou]lo|luku) \d", re.I
)
WORD = r"[^\W\d_]++"
SPLIT = re.compile(rf"(?<![^\W\d_])({WORD})([-‐\xad]) ?\n({WORD})(\S*+)[ \n]?")
HYPHENATED = re.compile(rf"(?<![^\W\d_])(?=({WORD}-{WORD}))")
ALWAYS_HYPHENATED = {"well", "self", "half"}


def without_running_lines(texts: list[str], source: Source, dataset: Dataset) -> list[str]:
    """Peels from each page's edges what its neighbours have there too, but for a number that counts with the page."""
    pages = [text.split("\n") for text in texts]
    for edge in (0, -1):
        for _ in range(EDGE_LINES):
            for page in pages:
                while page and not page[edge].strip():
                    del page[edge]
            for number in _running([page[edge].strip() if page else "" for page in pages]):
                if len(pages[number]) > 1 or PAGE_NUMBER.fullmatch(pages[number][edge]):
                    dataset.leave_out(source, "running heads and page numbers", example=pages[number].pop(edge))
    return ["\n".join(page).strip() for page in pages]


def joined(text: str, source: Source, dataset: Dataset) -> str:
    """A word keeps its hyphen if it has one elsewhere in the text, or goes on with a capital or a further hyphen."""
    hyphenated = {found[1].lower() for found in HYPHENATED.finditer(text)} if "-" in text else set()

    def join(split: re.Match[str]) -> str:
        left, mark, right, rest = split.groups()
        compound = f"{left}-{right}".lower() in hyphenated or left.lower() in ALWAYS_HYPHENATED
        chained = text[split.start() - 1 : split.start()] == "-" and left.islower() and len(left) <= 3
        capital = right[0].isupper() and not (left.isupper() and right.isupper())
        if mark != "\xad" and (compound or chained or capital or rest.startswith("-")):
            return f"{left}{mark}{right}{rest}\n"
        dataset.leave_out(source, "hyphens at the ends of lines", example=f"{left}- {right}")
        return f"{left}{right}{rest}\n"

    return SPLIT.sub(join, text).rstrip("\n")


def _running(lines: list[str]) -> list[int]:
    """The pages whose line recurs: on three near each other, or two in a short document. Left and right may differ."""
    pages_of: dict[Hashable, list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        for form in _forms(line, number):
            pages_of[form].append(number)
    least, running = 2 if len(lines) <= 5 else 3, set()
    for numbers in pages_of.values():
        for at in range(len(numbers) - least + 1):
            if numbers[at + least - 1] - numbers[at] <= 2 * (least - 1):
                running.update(numbers[at : at + least])
    # A chapter's first page often has its number in another place than the pages around it.
    short = {number: line for number, line in enumerate(lines) if len(line) <= LONGEST_HEAD}
    ahead = {number: int(found[1]) - number for number, line in short.items() if (found := PAGE_NUMBER.fullmatch(line))}
    counts = Counter(ahead.values())
    return sorted(running.union(number for number, offset in ahead.items() if offset == 1 or counts[offset] > 1))


def _forms(line: str, page: int) -> Iterator[Hashable]:
    if line and len(line) <= LONGEST_HEAD:
        yield "roman" if ROMAN.fullmatch(line) else (line,)
        for found in () if HEADING.match(line) else NUMBER.finditer(line):
            yield line[: found.start()], int(found[0]) - page, line[found.end() :]
