"""What a teacher gets back from a class: hand-ins' runs, answers, backups and the CSV."""

import csv
import io

import pytest

from chalklm.classroom import parcels
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import read_checkpoint
from tests.server.hosting import ROOT, checkpoint, until

TRAINED = (ROOT / "tests" / "released" / "0.1" / "char.zip").read_bytes()


def results(room):
    return list(csv.DictReader(io.StringIO(room.teacher.get(f"{room.path}/results.csv").content.decode("utf-8-sig"))))


def report(room, pupil, **fields):
    pupil.ask("POST", "/me/report", {"state": "idle"} | fields)
    until(lambda: (room.board()["one"]["report"] or {}).items() >= fields.items())


def sheet(*answers, done=1, **fields):
    asked = [{"question": f"Why {n}?", "answer": answer} for n, answer in enumerate(answers)]
    return {"id": "tokens", "title": "Tokens", "done": done, "steps": 5, "answers": asked} | fields


def test_a_hand_in_keeps_its_own_step_loss_and_curve_whatever_is_reported_later(room):
    pupil, history = room.join("one"), read_checkpoint(io.BytesIO(TRAINED), "").run.checked()[1]
    report(room, pupil, backend="webgl")
    pupil.upload(TRAINED)
    expected = ["webgl", len(history.losses), pytest.approx(history.loss, abs=1e-4)]
    for later in ({"backend": "wasm", "step": 999, "loss": 0.5}, {"step": 0}):  # another run, and then the next day
        report(room, pupil, **later)
        [row] = results(room)
        assert [row["backend"], int(row["step"]), float(row["loss"])] == expected
        assert (room.board()["one"]["handed_in"] is None) == bool(later["step"])
    run = room.board()["one"]["handed_in"]
    assert (run["curve"][0], run["curve"][-1]) == ([1, pytest.approx(history.losses[0], abs=1e-4)], expected[1:])


def test_answers_reach_the_board_and_the_csv_and_outlast_a_wiped_laptop(room):
    one, two, _ = room.join("one"), room.join("two"), room.join("idle")
    one.ask("PUT", "/me/sheet", sheet("=1+1", "", done=3))
    one.ask("PUT", "/me/sheet", sheet("", "two\nlines"))
    two.ask("PUT", "/me/sheet", sheet("koska", title="Tokenit"))
    two.ask("PUT", "/me/sheet", sheet(id="bias", title="=Bias"))
    assert room.board()["one"]["sheets"] == [sheet(done=3)]
    assert room.board(reveal=True)["one"]["sheets"] == [sheet("=1+1", "two\nlines", done=3)]
    columns = ["Tokens: parts_done", "Tokens: Why 0?", "Tokens: Why 1?", "'=Bias: parts_done"]
    assert [[row[column] for column in columns] for row in results(room)] == [
        ["3", "'=1+1", "two\nlines", ""],
        ["1", "koska", "", "1"],
        ["", "", "", ""],
    ]


def test_a_guide_travels_only_to_a_pupil_who_lacks_it(room, teacher):
    pupil = room.join("one")
    teacher.ask("PATCH", room.path, {"lesson": {"guide": "# Mine", "mask": False}})
    lessons = [pupil.ask("POST", f"/me/report{query}", {"state": "idle"})["lesson"] for query in ("", "?revision=0")]
    lessons.append(pupil.ask("POST", "/me/report?revision=1", {"state": "idle"})["lesson"])
    assert [(lesson["guide"], lesson["mask"]) for lesson in lessons] == [("# Mine", False)] * 2 + [(None, False)]


def test_the_teacher_lists_backups_of_both_kinds(room, teacher):
    pupil = room.join("one")
    pupil.upload(checkpoint())
    kept = [pupil.upload(checkpoint(), purpose="backup"), pupil.upload(b"essay", "essay.txt", "/datasets")]
    assert teacher.ask("GET", f"{room.path}/backups") == kept
    assert [(file["kind"], file["nickname"]) for file in kept] == [("checkpoint", "one"), ("dataset", "one")]


def test_a_pupil_hears_that_the_code_was_renewed_but_not_the_new_one(room, teacher):
    pupil = room.join("one")
    code = teacher.ask("POST", f"{room.path}/pupils/{pupil.id}/code")["personal_code"]
    answer = pupil.get("/me")
    assert (answer.json()["membership"]["renewals"], code in answer.text) == (1, False)


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ({"name": "x" * 81}, "The name is too long. It may have up to 80 characters."),
        ({"name": " "}, "The name is empty. Fill it in."),
        ({"lesson": {"note": "x" * 2001}}, "The note is too long. It may have up to 2,000 characters."),
        ({"lesson": {"mask": []}}, "The field `lesson.mask` cannot have that value."),
    ],
)
def test_a_bad_field_gets_a_plain_sentence(room, teacher, body, sentence):
    answer = teacher.patch(room.path, json=body)
    assert (answer.status_code, answer.json()["detail"][: len(sentence)]) == (422, sentence)


def test_a_hand_in_file_tells_of_its_model_what_the_server_does(room):
    stored = room.join("one").upload(TRAINED)
    packed = parcels.pack(parcels.HAND_IN, {"nickname": "one"}, {parcels.MODEL: TRAINED})
    for content, record in ((packed, {"nickname": "one"}), (TRAINED, None)):
        *found, facts = parcels.read_hand_in(io.BytesIO(content), "one.zip")
        assert found == [record, TRAINED]
        assert (facts["parameters"], facts["run"]["loss"]) == (stored["parameters"], stored["run"]["loss"])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"an essay", "not a zip"),
        (parcels.pack(parcels.LESSON, {}, {}), "is a lesson"),
        (parcels.pack(parcels.HAND_IN, {}, {parcels.MODEL: TRAINED[:-50]}), "cut short"),
        (parcels.pack(parcels.HAND_IN, [], {}), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_hand_in_is_named(content, said):
    with pytest.raises(ChalkError, match=f"one.zip .*{said}"):
        parcels.read_hand_in(io.BytesIO(content), "one.zip")
