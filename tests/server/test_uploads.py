import contextlib
import hashlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

import httpx
import pytest
from sqlalchemy import select

from chalklm.server.store import files, tables
from chalklm.sizes import MB
from tests.server.hosting import Caller, checkpoint, until


def answer_on(connection):
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)["detail"]


def test_a_file_in_the_folder_is_a_dataset_named_by_its_stem(teacher):
    dataset = teacher.ask("GET", "/datasets")[-1]
    assert (dataset["name"], teacher.get(dataset["url"].removeprefix("api")).text) == ("Kissa ja ö", "miau")
    for name in ("other", "..%2Fdata%2Fchalklm", "%00"):
        assert teacher.get(f"/datasets/{name}/file").status_code == 404


@pytest.mark.parametrize("route", ["/checkpoints", "/datasets"])
def test_pages_make_up_the_whole_list(teacher, route):
    for _ in range(4):
        teacher.upload(checkpoint(), to=route)
    pages = [teacher.get(route, params={"limit": 2})]
    while "next" in pages[-1].links:
        pages.append(teacher.get(pages[-1].url.join(pages[-1].links["next"]["url"])))
    assert {len(page.json()) for page in pages[:-1]} == {2}
    assert [entry for page in pages for entry in page.json()] == teacher.ask("GET", route)


def test_a_hand_in_sent_again_is_one_hand_in(room, site):
    pupil, model = room.join("one"), checkpoint(11 * MB)  # over half of what a pupil may keep, and three S3 parts
    with ThreadPoolExecutor(3) as pool:
        stored = [*pool.map(pupil.upload, [model] * 3), pupil.upload(model)]
    assert pupil.ask("GET", "/checkpoints") * 4 == stored
    assert stored[0]["sha256"] == hashlib.sha256(model).hexdigest() and stored[0]["sha256"] in site.stored()
    assert (stored[0]["parameters"] > 1000, stored[0]["edited"]) == (True, False)
    assert pupil.get(f"/checkpoints/{stored[0]['id']}/file").content == model


def test_bad_uploads_are_refused_with_the_reason_and_leave_nothing(room, site):
    pupil, before = room.join("one"), site.stored()
    form = httpx.Request("POST", "/", files={"file": checkpoint()})
    cases = [
        (400, "cut", {"files": {"file": checkpoint()[:-100]}}),
        (400, "unpack", {"files": {"file": checkpoint(content=bytes(64 * MB))}}),
        (400, "zip", {"files": {"file": b"some text"}}),
        (400, "empty", {"files": {"file": b""}}),
        (400, "`file`", {"files": {"other": checkpoint()}}),
        (400, "whole", {"content": form.read()[:-200], "headers": {"content-type": form.headers["content-type"]}}),
        (411, "length", {"content": iter([b"a"])}),
        (415, "Content-Encoding", {"files": {"file": checkpoint()}, "headers": {"content-encoding": "gzip"}}),
    ]
    for status, word, request in cases:
        answer = pupil.post("/checkpoints", **request)
        assert (answer.status_code, word in answer.json()["detail"]) == (status, True), answer.text
    pupil.begin_upload(MB, checkpoint()).close()
    assert (pupil.ask("GET", "/checkpoints"), site.stored() - before) == ([], set())


def test_too_much_is_refused_before_the_body_arrives(room, teacher, visitor):
    pupil = room.join("one")
    assert answer_on(teacher.begin_upload(2000 * MB)) == (413, "A file may be at most 1,000 MB.")
    status, reason = answer_on(teacher.begin_upload(201 * MB, to=f"/datasets?class_id={room.id}"))
    assert (status, "class past its 200 MB" in reason) == (413, True)
    status, reason = answer_on(pupil.begin_upload(21 * MB))
    assert (status, "You may keep 50 files and 20 MB" in reason) == (413, True)
    assert answer_on(visitor.begin_upload(MB))[0] == 401
    assert visitor.post("/join", content=iter([b" " * MB] * 3)).status_code == 413


def test_uploads_at_once_cannot_pass_a_quota_together(room):
    pupil = room.join("one")
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda _: pupil.post("/checkpoints", files={"file": checkpoint(7 * MB)}), range(3))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 413]


def test_one_pupil_s_rate_is_not_another_s(room, end_minute_in):
    eager, other = room.join("eager"), room.join("other")
    other.headers["x-forwarded-for"] = eager.headers["x-forwarded-for"]
    eager.upload(b"text", to="/datasets")
    end_minute_in(900)
    statuses = [eager.post("/datasets", files={"file": b"text"}).status_code for _ in range(30)]
    assert statuses == [200] * 29 + [429]
    assert other.upload(b"text", to="/datasets")


def test_a_killed_server_loses_nothing_acknowledged_and_lists_nothing_partial(room, site, database):
    pupils, sent, acknowledged = [room.join(f"pupil {number}") for number in range(6)], {}, {}

    def hand_in(pupil):
        with contextlib.suppress(httpx.TransportError):
            while True:
                model = checkpoint(MB)
                sent[hashlib.sha256(model).hexdigest()] = pupil, model
                answer = Caller([doomed], pupil.token).post("/checkpoints", files={"file": model})
                if answer.is_success:
                    acknowledged[answer.json()["id"]] = model

    def being_stored():
        return database.rows(select(tables.files.c.id).filter_by(class_id=room.id, whole=False))

    with site.start() as doomed:
        half_sent = Caller([doomed], pupils[0].token).begin_upload(2 * MB, bytes(MB))
        threads = [threading.Thread(target=hand_in, args=[pupil]) for pupil in pupils]
        for thread in threads:
            thread.start()
        until(lambda: len(acknowledged) >= 3 and being_stored())
        doomed.process.kill()
    for thread in threads:
        thread.join()
    half_sent.close()

    with site.start() as restarted:
        teacher = Caller([restarted], room.teacher.token)
        listed = {file["id"]: sent[file["sha256"]][1] for file in teacher.ask("GET", "/checkpoints")}
        assert len(sent) > len(acknowledged) and listed.items() >= acknowledged.items()
        assert all(teacher.get(f"/checkpoints/{id}/file").content == model for id, model in listed.items())
    for pupil, model in sent.values():
        pupil.upload(model)
    assert sorted(file["sha256"] for file in room.teacher.ask("GET", "/checkpoints")) == sorted(sent)
    assert not being_stored()


def test_what_a_crash_left_between_the_steps_is_unlisted_and_then_tidied(room, site, database, monkeypatch, tmp_path):
    pupil, store = room.join("one"), files.Files(site.settings, database)
    place = files.Place("dataset", "backup", room.teacher.ask("GET", "/me")["teacher"], room.id, pupil.id)
    put, text = store.contents.put, checkpoint()

    def put_and_die(*arguments):
        put(*arguments)
        raise SystemExit

    monkeypatch.setattr(store.contents, "put", put_and_die)
    (tmp_path / "text").write_bytes(text)
    with (tmp_path / "text").open("rb") as source, pytest.raises(SystemExit):
        store.add(place, source, "text", {})
    assert not [dataset for dataset in pupil.ask("GET", "/datasets") if dataset["purpose"]]
    store.tidy()
    assert hashlib.sha256(text).hexdigest() in site.stored()  # another process may still be at work on it
    later = time.time() + 2 * files.ABANDONED_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    store.tidy()
    assert hashlib.sha256(text).hexdigest() not in site.stored()
