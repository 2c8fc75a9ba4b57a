"""Prompts that hold characters which the model has never seen."""

import pytest

from chalklm.data.unknown import respelt
from chalklm.tokenisers import CharTokeniser

WORD_FILE = CharTokeniser.train(["It’s “hyvä” – ze... o"])


@pytest.mark.parametrize(
    ("typed", "read"),
    [("It's", "It’s"), ("Zoë - Hyvä", "zoe – hyvä"), ("o…\no", "o... o"), ("o!😎", "o"), ("“ä”", "“ä”")],
)
def test_a_character_gives_way_to_one_like_it_or_is_left_out(typed, read):
    assert respelt(typed, WORD_FILE) == read
