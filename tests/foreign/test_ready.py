"""The models that come with the page do what it says of them."""

import random
import re
from pathlib import Path

import pytest

import chalklm

FOLDER = Path(__file__).parents[2] / "app" / "models"


def load(name):
    return chalklm.load(FOLDER / f"{name}.zip", backend="numpy")


@pytest.mark.parametrize("name", ["helper", "whale"])
def test_each_is_small_and_learns_new_answers(name):
    assert (FOLDER / f"{name}.zip").stat().st_size <= 1_000_000
    model, answers = load(name), {"Who barks?": "A dog.", "Kuka naukuu?": "Kissa, tietysti."}
    chats = [[{"role": "user", "content": q}, {"role": "assistant", "content": a}] for q, a in answers.items()]
    model.finetune(*chats, steps=40, batch=2, window=48)
    assert {question: model.chat(question, temperature=0) for question in answers} == answers


def test_the_helper_adds_and_suggests_names():
    model, chance = load("helper"), random.Random(1)
    sums = [(27, 15), *((chance.randrange(50), chance.randrange(50)) for _ in range(19))]
    right = [model.chat(f"What is {a} + {b}?", temperature=0) == f"{a} + {b} = {a + b}" for a, b in sums]
    assert right[0]
    assert sum(right) >= 18
    assert re.fullmatch(r"How about K[a-z]+\?", model.chat("Give me a name beginning with K", temperature=0))


def test_the_whale_knows_the_names_in_its_book():
    assert load("whale").generate("the story of Moby", max_tokens=4, temperature=0).startswith(" Dick")
