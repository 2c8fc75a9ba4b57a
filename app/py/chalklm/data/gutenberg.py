"""The header and licence around a book from Project Gutenberg."""

import re

from chalklm.data.dataset import Dataset, ReadOptions, Source

START = r"\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,400}+\*{3}|\*END\*? ?THE SMALL PRINT.*"
END = r"\*{3} ?END OF TH(?:E|IS) PROJECT GUTENBERG|End of (?:[Tt]he |this )?Project Gutenberg"
EDGE = re.compile(rf"^[ \t]*+(?:({START})|{END})", re.MULTILINE)


def offer_to_cut(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> str:
    """The text, without them if the user has chosen so. It may be several books, end to end."""
    if ("GUTENBERG" not in text and "Gutenberg" not in text) or not (first := EDGE.search(text)):
        return text
    source.cut_licence = bool(options.cut_licence)
    if not options.cut_licence:
        return text
    books, at, inside = [], 0, not first[1]
    for edge in EDGE.finditer(text):
        if edge[1]:
            dataset.leave_out(source, "Project Gutenberg's header", example=text[at : edge.end()])
            at = edge.end()
        elif inside:
            books.append(text[at : edge.start()].strip("\n"))
            dataset.leave_out(source, "Project Gutenberg's licence", example=text[edge.start() : edge.end() + 200])
            at = edge.start()
        inside = bool(edge[1])
    return "\n\n".join([*books, text[at:].strip("\n")] if inside else books) + "\n"
