"""Shows how the session's text is cut into tokens."""

from chalklm.commands.data import encoded_for
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.inspection.tokens import Cut, TokenSummary, Vocabulary, cut_text, summary_of, vocabulary_of
from chalklm.training.presets import tokeniser_kind


@command
async def summary(session: Session, kind: str, size: int, recipe: str = "default") -> TokenSummary:
    return summary_of(await encoded_for(session, tokeniser_kind(recipe, kind), size), size)


@command
async def cut(
    session: Session, kind: str, size: int, text: str, merges: int | None = None, recipe: str = "default"
) -> Cut:
    return cut_text(text, (await encoded_for(session, tokeniser_kind(recipe, kind), size)).tokeniser, merges)


@command
async def vocabulary(
    session: Session, kind: str, size: int, search: str = "", pages: int = 1, recipe: str = "default"
) -> Vocabulary:
    return vocabulary_of(await encoded_for(session, tokeniser_kind(recipe, kind), size), search, pages)
