import asyncio

import numpy as np
import pytest

from chalklm.data import build_corpus
from chalklm.data.tasks import TASKS, make_task, score
from chalklm.tokenisers import CharTokeniser


def balanced(text):
    for _ in text:
        for pair in "()", "[]", "{}", "<>":
            text = text.replace(pair, "")
    return not text


RIGHT = {
    "addition": lambda question, answer: sum(map(int, question.split("+"))) == int(answer),
    "reversing": lambda question, answer: list(reversed(question)) == list(answer),
    "sorting": lambda question, answer: sorted(question) == list(answer),
    "brackets": lambda question, answer: balanced(question + answer) and set(answer) <= set(")]}>"),
}


@pytest.mark.parametrize("name", TASKS)
def test_answers_are_right_and_scored_questions_unseen(name):
    task = make_task(name)
    assert all(RIGHT[name](*document.split("=")) for document in task.documents + list(map("".join, task.unseen)))
    assert not {document.split("=")[0] + "=" for document in task.documents} & {question for question, _ in task.unseen}
    assert task.least_context <= 16 and task == make_task(name)


def test_only_an_exact_answer_that_ends_is_right():
    task = make_task("addition")
    tokeniser = CharTokeniser.train(task.documents)
    build_corpus(task.documents, tokeniser)
    wrong_digit, runs_on = task.unseen[:2]

    async def logits(ids):
        following, text = [*ids[1:], 0], tokeniser.decode(ids)
        if text == "".join(wrong_digit):
            following[-2] = tokeniser.encode("+")[0]
        if text == "".join(runs_on):
            following[-1] = tokeniser.encode("0")[0]
        rows = np.eye(64)[following]
        rows[:, 63] = 9  # padding, which generation never samples
        return rows

    assert asyncio.run(score(task.unseen, tokeniser, logits)) == (48, 50, [wrong_digit, runs_on])
