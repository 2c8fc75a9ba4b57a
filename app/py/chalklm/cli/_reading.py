"""The options that say how files are read, and the account of how they were."""

import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Option

from chalklm.commands.model import ModelInfo
from chalklm.commands.session import Session
from chalklm.commands.watching import Scored
from chalklm.data.dataset import Source
from chalklm.data.summary import DataSummary
from chalklm.tokenisers.training import shortfall

Column = Annotated[str | None, Option(help="The column or key that holds the text: a name, or a number from 1.")]
Encoding = Annotated[str | None, Option(help="The files' encoding, such as cp1252.", show_default="detected")]
Header = Annotated[bool | None, Option(help="Whether a table begins with a header.", show_default="detected")]
Lines = Annotated[
    bool | None, Option("--lines/--whole", help="A document is each line, or the whole text.", show_default="detected")
]
Plain = Annotated[bool, Option("--plain", help="Take each file's text as it stands, with any markup or time stamps.")]
Assistant = Annotated[str | None, Option(metavar="NAME", help="Who in a chat export plays the assistant.")]
CutLicence = Annotated[bool, Option("--cut-licence", help="Cut a Project Gutenberg header and licence.")]

PRIVATE = "A model that learns from a chat can repeat other people's messages. Ask them before you share it."


def tell_reading(summary: DataSummary) -> None:
    for source in summary.sources:
        facts = [
            source.format,
            source.encoding,
            source.column and f"column {source.column!r}",
            source.header is False and "no header",
            source.lines and "by line",
            f"{source.documents:,} document{'s' * (source.documents != 1)}",
        ]
        print(f"{source.name}: {', '.join(fact for fact in facts if fact)}", file=sys.stderr)
        for note in (*source.notes, *_offers(source)):
            print(f"{source.name}: {note}", file=sys.stderr)
    for omission in summary.left_out:
        example = f", such as {omission.examples[0]!r}" if omission.examples else ""
        print(f"{omission.file}: left out {omission.why} ({omission.count:,}){example}", file=sys.stderr)
    if summary.private:
        print(PRIVATE, file=sys.stderr)


def _offers(source: Source) -> Iterator[str]:
    if source.cut_licence is False:
        yield "It has a Project Gutenberg header or licence, which --cut-licence leaves out."
    if source.speakers and source.lines is not None:  # it was read as a text
        names = ", ".join(map(repr, source.speakers[:5]))
        yield f"For conversations, name one speaker with --assistant: {names}."


def tell_of_data(session: Session, summary: DataSummary, vocabulary: int | None) -> None:
    """Speaks once a run has begun, so that a refusal is still the only line. `vocabulary` is None if resumed."""

    def listen(event: object) -> None:
        if isinstance(event, ModelInfo) and vocabulary is not None:
            tell_reading(summary)
            if note := shortfall(session.need_run().tokeniser, vocabulary):
                print(note, file=sys.stderr)
        if isinstance(event, Scored):
            print(f"step {event.step:>6}  exactly right on {event.right} of {event.total} unseen", file=sys.stderr)

    session.listeners.append(listen)
