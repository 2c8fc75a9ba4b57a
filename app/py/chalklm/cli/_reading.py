"""The options that say how files are read, and the account of how they were."""

import sys
from typing import Annotated

from typer import Option

from chalklm.commands.data import DataSummary
from chalklm.commands.model import ModelInfo
from chalklm.commands.session import Session
from chalklm.commands.tasks import Scored
from chalklm.tokenisers.training import shortfall

Column = Annotated[str | None, Option(help="The column or key that holds the text: a name, or a number from 1.")]
Encoding = Annotated[str | None, Option(help="The files' encoding, such as cp1252.", show_default="detected")]
Header = Annotated[bool | None, Option(help="Whether a table begins with a header.", show_default="detected")]
Lines = Annotated[
    bool | None, Option("--lines/--whole", help="A document is each line, or the whole text.", show_default="detected")
]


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
    for omission in summary.left_out:
        print(f"{omission.file}: left out {omission.why} ({omission.count:,})", file=sys.stderr)


def tell_of_data(session: Session, summary: DataSummary, vocabulary: int | None) -> None:
    """Speaks once a run has begun, so that a refusal is still the only line. `vocabulary` is None for a resumed run."""

    def listen(event: object) -> None:
        if isinstance(event, ModelInfo) and vocabulary is not None:
            tell_reading(summary)
            if note := shortfall(session.need_model().tokeniser, vocabulary):
                print(note, file=sys.stderr)
        if isinstance(event, Scored):
            print(f"step {event.step:>6}  exactly right on {event.right} of {event.total} unseen", file=sys.stderr)

    session.listeners.append(listen)
