"""Which tokens the model sees once a text is longer than its context."""

from collections.abc import Iterator, Sequence


def slide(window: list[int], context: int) -> list[int]:
    """An overfull window keeps its newer half, so that it is encoded afresh only now and then."""
    return window[-max(context // 2, 1) :] if len(window) > context else window


def stretches(window: list[int], drawn: Sequence[int], context: int) -> Iterator[tuple[list[int], list[int]]]:
    """Each window that generation began with, and the tokens that it drew before it had to slide."""
    at = 0
    while at < len(drawn):
        window = slide(window, context)
        tokens = list(drawn[at : at + context + 1 - len(window)])
        yield window, tokens
        window, at = window + tokens, at + len(tokens)


def window_after(window: list[int], drawn: Sequence[int], context: int) -> list[int]:
    """What the model sees when it draws the token after these."""
    for start, tokens in stretches(window, drawn, context):
        window = start + tokens
    return slide(window, context)
