"""Instruction sets, as other tools write them."""

import json

import numpy as np
import pytest

from chalklm.data import build_corpus
from chalklm.errors import ChalkError
from chalklm.tokenisers import BPETokeniser
from tests.data.samples import as_csv, as_jsonl, as_parquet, as_xlsx, read, report

CHAT = (
    ("system", "Be brief."),
    ("user", "What's 1+1?"),
    ("assistant", "2"),
    ("user", 'And "two"\nmore?'),
    ("assistant", "4"),
)
(_, SYSTEM), (_, ASKED), (_, TOLD), (_, QUESTION), (_, ANSWER) = CHAT
TURNS = [{"role": role, "content": content} for role, content in CHAT]
SHARED = [{"from": {"user": "human", "assistant": "gpt"}[role], "value": content} for role, content in CHAT[1:]]
MARKS = {"system": "System", "user": "Human", "assistant": "Assistant"}
RECORDS = {
    "history": {"instruction": QUESTION, "input": "", "output": ANSWER, "System": SYSTEM, "history": [[ASKED, TOLD]]},
    "history of turns": {"query": QUESTION, "response": ANSWER, "system_prompt": SYSTEM, "history": TURNS[1:3]},
    "system beside turns": {"conversations": SHARED, "system": SYSTEM},
    "system twice": {"messages": TURNS, "system": SYSTEM},
    "gemini": {
        "system_instruction": {"parts": [{"text": SYSTEM}]},
        "contents": [
            {"role": role.replace("assistant", "model"), "parts": [{"text": text}]} for role, text in CHAT[1:]
        ],
    },
    "guanaco": {"text": "".join(f"### {MARKS[role]}: {text}" for role, text in CHAT)},
    "preamble": {"text": SYSTEM + "".join(f"\n\n### {role.title()}:\n{text}" for role, text in CHAT[1:]) + "</s>"},
    "chatml": {"text": "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in CHAT)},
    "chosen transcript": {
        "system": SYSTEM,
        "chosen": "".join(f"\n\n{MARKS[r]}: {t}" for r, t in CHAT[1:]),
        "rejected": "No",
    },
    "chosen turns": {"chosen": TURNS, "rejected": TURNS[:2]},
    "chosen repeats the prompt": {"prompt": QUESTION, "chosen": TURNS, "rejected": TURNS[:2]},
    "chosen text": {"prompt": TURNS[:-1], "chosen": ANSWER, "rejected": "Five"},
    "chosen turn": {"system": SYSTEM, "conversations": SHARED[:-1], "chosen": SHARED[-1], "rejected": SHARED[0]},
    "pair of turns": {"chosen": TURNS, "rejected": [*TURNS[:-1], {"role": "assistant", "content": "Five"}]},
    "pair of transcripts": {
        "system": SYSTEM,
        "chosen": "".join(f"\n\n{MARKS[r]}: {t}" for r, t in CHAT[1:]),
        "rejected": "".join(f"\n\n{MARKS[r]}: {t}" for r, t in CHAT[1:]) + " or five",
    },
}
REJECTED = {"chosen text": "Five", "pair of turns": "Five", "pair of transcripts": f"{ANSWER} or five"}


@pytest.mark.parametrize("form", RECORDS)
def test_nothing_of_a_record_is_dropped_but_what_is_named(form):
    records = [RECORDS[form]] * 2
    for name, content in (
        ("a.jsonl", as_jsonl(records)),
        ("a.json", json.dumps(records)),
        ("a.parquet", as_parquet(records)),
    ):
        dataset = report(name, content)
        assert dataset.documents == [CHAT] * 2
        rejected = REJECTED.get(form)
        assert dataset.pairs == ([(CHAT, (*CHAT[:-1], ("assistant", rejected)))] * 2 if rejected else [])
        unused = "rejected" in records[0] and not rejected
        assert dataset.left_out == ({(name, "the field 'rejected'"): 2} if unused else {})


def test_a_context_joins_its_question():
    wanted = [(("user", "When?\n\nIt opens at eight."), ("assistant", "Eight."))]
    assert (
        read("a.jsonl", as_jsonl([{"instruction": "When?", "context": "It opens at eight.", "response": "Eight."}]))
        == wanted
    )
    assert read("a.csv", "context,question,answer\nIt opens at eight.,When?,Eight.") == wanted
    alpaca = "### Instruction:\nWhen?\n\n### Input:\nIt opens at eight.\n\n### Response:\nEight."
    assert read("a.json", json.dumps([alpaca])) == wanted


@pytest.mark.parametrize(
    "written", [repr, json.dumps, lambda turns: str(np.array(turns))], ids=["list", "json", "array"]
)
def test_a_cell_as_pandas_writes_it(written):
    turns = [turn | {"name": None, "weight": float("nan")} for turn in TURNS]
    for heading in "messages", "dialogi":
        rows = [["", heading], [0, written(turns)], [1, written(turns)]]
        assert read("a.csv", as_csv(rows)) == read("a.xlsx", as_xlsx(rows)) == [CHAT] * 2
    rows = [["instruction", "output", "system", "history"], [QUESTION, ANSWER, SYSTEM, repr([(ASKED, TOLD)])]]
    assert read("a.csv", as_csv(rows)) == [CHAT]


def test_a_cell_is_never_run():
    dataset = report(
        "a.csv", as_csv([["messages"], [repr(TURNS)], ["[exit()]"], ["[" + "-" * 99_999], ["[{'role': '\\x"]])
    )
    assert (dataset.documents, dataset.left_out) == ([CHAT], {("a.csv", "rows whose list of turns is broken"): 3})


@pytest.mark.parametrize(
    "rows",
    [
        [["conversation_id", "role", "content"], *([n, *turn] for n in (1, 2) for turn in CHAT)],
        [["Keskustelu", "Speaker", "Text"], *([n, f"{role.upper()}:", text] for n in "ab" for role, text in CHAT)],
        [["chat", "role", "message"], *([n * (turn == CHAT[0]), *turn] for n in "ab" for turn in CHAT)],
        [["role", "content"], *CHAT, *CHAT],
        [["dialogue_id", "turn", "from", "value"], *([n, 8 + i, *CHAT[i]] for i in (4, 0, 2, 1, 3) for n in (1, 2))],
    ],
    ids=["an id", "an id by another name", "merged cells", "no id", "shuffled"],
)
def test_one_turn_a_row(rows):
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    files = {
        "a.csv": as_csv(rows, ";"),
        "a.xlsx": as_xlsx(rows),
        "a.jsonl": as_jsonl(records),
        "a.parquet": as_parquet(records),
    }
    if len(rows[0]) > 2:  # a list of bare turns is one conversation
        files["a.json"] = json.dumps(records)
    for name, content in files.items():
        assert read(name, content) == [CHAT] * 2, name


def test_rows_that_only_look_like_turns():
    assert read("a.csv", "role,text\nteacher,Hello\nuser,Hi\npupil,Hey") == ["Hello", "Hi", "Hey"]
    assert read("a.csv", as_csv([["role", "content"], *CHAT]), column="content") == [text for _, text in CHAT]
    assert "conversation_id" in report("a.csv", as_csv([["role", "content"], *CHAT])).sources[0].notes[0]


def test_a_tree_of_replies_gives_its_first_branch():
    rows = [
        ["a", "", "prompter", "Hi"],
        ["b", "a", "assistant", "Yo"],
        ["c", "a", "assistant", "Hey"],
        ["d", "c", "prompter", "?"],
    ]
    dataset = report(
        "a.csv", as_csv([["message_tree_id", "message_id", "parent_id", "role", "text"], *(["t", *r] for r in rows)])
    )
    assert dataset.documents == [(("user", "Hi"), ("assistant", "Yo"))]
    assert dataset.left_out == {("a.csv", "further replies to the same message"): 2}


def test_a_text_file_of_transcripts():
    assert read("a.txt", "### Human: Hi### Assistant: Yo\nyo\n" * 2) == [(("user", "Hi"), ("assistant", "Yo\nyo"))] * 2
    assert read("a.txt", "".join(f"### {MARKS[role]}: {text}\n" for role, text in CHAT * 2)) == [CHAT] * 2
    notes = "### User: who reads this\nAnyone."
    assert read("a.md", notes) == read("a.json", json.dumps([notes])) == [notes]


def test_each_field_with_unread_text_is_named():
    turns = [TURNS[1], TURNS[2] | {"reasoning": "Add them."}]
    record = {"id": 7, "date": "2024-01-01T10:00Z", "messages": turns, "meta": {"by": ["Al"]}, "blank": ""}
    dataset = report("a.json", json.dumps({"about": "Sums", "data": [record]}))
    assert {why: shown for (_, why), shown in dataset.examples.items()} == {
        "the field 'about'": ["Sums"],
        "the field 'meta'": ["Al"],
        "the field 'reasoning'": ["Add them."],
    }


def test_conversations_with_no_answer_are_refused_as_something_to_learn():
    tokeniser = BPETokeniser([])
    unanswered = [{"messages": TURNS[:2]}, {"messages": [TURNS[1], {"role": "assistant", "content": " "}]}]
    with pytest.raises(ChalkError, match="None of these conversations has an answer"):
        build_corpus(read("a.jsonl", as_jsonl(unanswered)), tokeniser)
    dataset = report("a.jsonl", as_jsonl([*unanswered, {"messages": TURNS}]))
    assert "teach a model nothing: 2" in dataset.sources[0].notes[0]
    assert build_corpus(dataset.documents, tokeniser).train.mask.any()
