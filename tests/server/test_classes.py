import csv
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from chalklm.server.messages import Report
from chalklm.server.store.tables import schema
from chalklm.server.stuck import why_stuck
from tests.server.hosting import PUBLIC, Caller, Room, checkpoint, until

AWKWARD = [
    "../../etc/passwd",
    "<img src=x onerror=alert(1)>",
    '=HYPERLINK("x")',
    "a\r\nSet-Cookie: b=c",
    "CON",
    "Äiti 🙂",
]


def everything_in(database):
    return repr([database.rows(select(table)) for table in schema.tables.values()])


def test_the_migrations_give_the_schema(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema) == []


def test_a_report_reaches_the_board_of_both_processes_and_brings_the_lesson_back(room, teacher):
    pupil, lesson = room.join("one"), {"dataset": "names", "settings": {"preset": "tiny"}, "hidden": ["code"]}
    teacher.ask("PATCH", room.path, {"lesson": lesson})
    report = {"state": "failed", "backend": "WebGL2", "curve": [[1, 4.0]], "sample": "rude\0", "problem": "quoted"}
    membership = pupil.ask("POST", "/me/report", report)
    assert (membership["revision"], membership["lesson"].items() >= lesson.items()) == (1, True)
    until(lambda: room.board()["one"]["report"])
    for _ in teacher.servers:
        seat = room.board()["one"]
        assert seat["report"].items() >= (report | {"sample": "", "problem": ""}).items()
        assert seat["stuck"] == "failed"
    assert room.board(reveal=True)["one"]["report"].items() >= report.items()


def test_a_pupil_who_keeps_reporting_hears_of_a_new_name_and_of_removal(room, teacher):
    pupil = room.join("one")

    def report():
        return [pupil.post("/me/report", json={"state": "idle"}).json() for _ in pupil.servers]

    until(lambda: report() and room.board()["one"]["report"])
    teacher.ask("PATCH", f"{room.path}/pupils/{pupil.id}", {"nickname": "two"})
    until(lambda: [answer["nickname"] for answer in report()] == ["two", "two"])
    teacher.ask("DELETE", f"{room.path}/pupils/{pupil.id}")
    until(lambda: all("not valid" in answer.get("detail", "") for answer in report()))
    assert room.board() == {}


def test_a_sample_cut_in_the_middle_of_a_character_is_taken(room):
    body = rb'{"state": "idle", "sample": "a\ud83d"}'
    room.join("one").ask("POST", "/me/report", content=body, headers={"content-type": "application/json"})
    assert until(lambda: room.board(reveal=True)["one"]["report"])["sample"] == "a?"


@pytest.mark.parametrize(
    ("report", "silent", "expected"),
    [
        ({"state": "training", "curve": [(step * 20, 4 - step / 4) for step in range(9)]}, 1, None),
        ({"state": "training", "curve": [(step * 20, 4 + step / 4) for step in range(9)]}, 1, "not-learning"),
        ({"state": "training"}, 30, "away"),
        ({"state": "starting", "waiting": 90}, 1, "stalled"),
        ({"state": "idle", "waiting": 200}, 1, "not-started"),
        ({"state": "idle", "waiting": 200, "step": 500}, 1, None),
    ],
)
def test_who_is_stuck(report, silent, expected):
    assert why_stuck(Report(**report), silent) == expected


def test_joining_is_forgiving_and_can_be_closed(room, teacher, visitor):
    def join(nickname, code):
        return visitor.post("/join", json={"code": code, "nickname": nickname}).status_code

    invitation = teacher.ask("POST", f"{room.path}/invitation", {"code": room.code})
    assert (invitation["code"], [link["address"] for link in invitation["links"]]) == (room.code, [PUBLIC])
    assert join("Äiti", f" {room.code[:3].lower()}-{room.code[3:]} ") == 200
    assert [join(" a\u0308ITI", room.code), join(" \n", room.code), join("x" * 41, room.code)] == [409, 422, 422]
    pupil = room.join("early")
    teacher.ask("DELETE", f"{room.path}/invitation")
    assert join("late", room.code) == 404
    assert visitor.ask("POST", "/return", {"personal_code": pupil.code})["membership"]["nickname"] == "early"
    assert teacher.ask("POST", f"{room.path}/invitation", {"code": room.code})["code"] != room.code


def test_a_class_joins_from_one_address_but_guessing_is_cut_short(room, visitor, end_minute_in):
    def join(number, code):
        return visitor.post("/join", json={"code": code, "nickname": f"pupil {number}"})

    with ThreadPoolExecutor(8) as pool:
        assert {answer.status_code for answer in pool.map(join, range(110), [room.code] * 110)} == {200}
        guesses = [join(0, "000000")]
        end_minute_in(900)
        guesses += pool.map(join, range(109), ["000000"] * 109)
    assert sorted(answer.status_code for answer in guesses) == [404] * 100 + [429] * 10
    refused = visitor.post("/return", json={"personal_code": "0000"})
    assert (refused.status_code, 0 < int(refused.headers["retry-after"]) <= 900) == (429, True)
    assert join(111, room.code).status_code == 429  # or guessing could go on
    assert room.join("from elsewhere").id
    end_minute_in(0)
    assert [join(111, code).status_code for code in ("000000", room.code)] == [404, 200]


def test_work_comes_back_on_another_laptop(room, teacher, visitor):
    pupil, model, desk = room.join("one"), checkpoint(), {"settings": {"layers": "2"}, "code": "print(1)"}
    pupil.upload(model, purpose="backup")
    pupil.upload(b"my essay", "essay.txt", "/datasets")
    pupil.ask("PUT", "/me/desk", desk)
    again = Caller(pupil.servers, visitor.ask("POST", "/return", {"personal_code": pupil.code.lower()})["token"])
    assert pupil.get("/me").status_code == 401
    (backup,) = again.ask("GET", "/checkpoints", params={"purpose": "backup"})
    assert again.get(f"/checkpoints/{backup['id']}/file").content == model
    assert again.get(again.ask("GET", "/datasets")[-1]["url"].removeprefix("api")).content == b"my essay"
    assert again.ask("GET", "/me/desk") == desk

    renewed = teacher.ask("POST", f"{room.path}/pupils/{pupil.id}/code")
    assert visitor.post("/return", json={"personal_code": pupil.code}).status_code == 404
    assert visitor.ask("POST", "/return", renewed)["membership"]["pupil_id"] == pupil.id


def test_no_secret_or_address_is_stored(room, teacher, database):
    pupil = room.join("findable")
    pupil.post("/join", json={"code": "wrong", "nickname": "x"})
    kept = everything_in(database)
    assert "findable" in kept
    secrets = [teacher.token, pupil.token, pupil.code, pupil.code.replace("-", ""), f"'{room.code}'"]
    assert not [secret for secret in [*secrets, pupil.headers["x-forwarded-for"]] if secret in kept]


def test_a_published_model_keeps_its_score_from_classmates(room, teacher):
    author, classmate, score = room.join("author"), room.join("classmate"), {"bits_per_byte": 2.5, "text": "unseen"}
    id = author.upload(checkpoint())["id"]
    teacher.ask("PATCH", f"/checkpoints/{id}", {"score": score})
    assert teacher.ask("PATCH", f"/checkpoints/{id}", {"published": True})["score"] == score
    assert [pupil.ask("GET", "/checkpoints")[0]["score"] for pupil in (author, classmate)] == [score, None]
    backup = author.upload(checkpoint(), purpose="backup")["id"]
    assert teacher.patch(f"/checkpoints/{backup}", json={"published": True}).status_code == 409


def test_awkward_names_stay_text(teacher, site):
    room, models = Room(teacher, AWKWARD[3] + AWKWARD[0]), []
    for name in AWKWARD:
        models.append(checkpoint())
        answer = teacher.get(f"/checkpoints/{room.join(name).upload(models[-1], name)['id']}/file")
        assert answer.content == models[-1]
        assert not {*'/\\<>\r\n"'} & {*unquote(answer.headers["content-disposition"])}
    room.join("-1+1")
    names = [*(" ".join(name.split()) for name in AWKWARD), "-1+1"]
    assert list(room.board()) == names
    assert all(len(name) == 64 for name in site.stored() if not name.startswith("."))

    results = teacher.get(f"{room.path}/results.csv")
    rows = list(csv.DictReader(io.StringIO(results.content.decode("utf-8-sig"))))
    assert [row["nickname"] for row in rows] == [f"'{name}" if name[0] in "=-" else name for name in names]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert "set-cookie" not in results.headers
    with zipfile.ZipFile(io.BytesIO(teacher.get(f"{room.path}/models.zip").content)) as archive:
        assert [archive.read(name) for name in archive.namelist()] == models
        assert not [name for name in archive.namelist() if {*'/\\<>:"\r\n'} & {*name} or ".." in name]


def test_deleting_a_class_leaves_nothing_but_what_others_also_hold(room, teacher, site, database):
    pupil, removed, common = room.join("forget-me-not"), room.join("removed"), checkpoint()
    pupil.ask("POST", "/me/report", {"state": "idle", "sample": "forget-me-not"})
    theirs = [pupil.upload(checkpoint()), teacher.upload(b"forget-me-not", to="/datasets", class_id=room.id)]
    early, kept = removed.upload(checkpoint()), teacher.upload(common)
    assert pupil.upload(common)["sha256"] == kept["sha256"]
    teacher.ask("DELETE", f"{room.path}/pupils/{removed.id}")
    assert early["sha256"] not in site.stored() >= {file["sha256"] for file in theirs}

    teacher.ask("DELETE", room.path)
    assert not site.stored() & {file["sha256"] for file in theirs}
    assert teacher.get(f"/checkpoints/{kept['id']}/file").content == common
    assert pupil.get("/me").status_code == 401
    assert not [word for word in ("forget-me-not", room.id, pupil.id) if word in everything_in(database)]
    assert not [path for path in site.folder.glob("data/*.sqlite*") if b"forget-me-not" in path.read_bytes()]
