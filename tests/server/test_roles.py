"""Every route against every role."""

from types import SimpleNamespace

import pytest

from tests.server.hosting import Caller, Room, checkpoint

ROLES = ["visitor", "wrong token", "removed", "outsider", "classmate", "author", "other teacher", "teacher"]
ANYONE = [200, 401, 401, 200, 200, 200, 200, 200]
MEMBERS = [401, 401, 401, 200, 200, 200, 200, 200]
PUPILS = [401, 401, 401, 200, 200, 200, 403, 403]
TEACHERS = [401, 401, 401, 403, 403, 403, 200, 200]
ITS_TEACHER = [401, 401, 401, 403, 403, 403, 404, 200]
ITS_CLASS = [401, 401, 401, 404, 200, 200, 404, 200]
AUTHOR_AND_TEACHER = [401, 401, 401, 404, 404, 200, 404, 200]
TEACHER_UNSEEN = [401, 401, 401, 404, 404, 404, 404, 200]
TEACHER_SEEN = [401, 401, 401, 404, 403, 403, 404, 200]
PUPIL = "/classes/{class_id}/pupils/{pupil_id}"

# The method, the route, which file it names, and the status for each role. 200 stands for 204 too.
TABLE = [
    ("GET", "/health", None, [200] * 8),
    ("GET", "/me", None, ANYONE),
    ("POST", "/join", None, [200] * 8),
    ("POST", "/return", None, [200] * 8),
    ("POST", "/me/report", None, PUPILS),
    ("POST", "/me/leave", None, PUPILS),
    ("PUT", "/me/sheet", None, PUPILS),
    ("GET", "/me/desk", None, PUPILS),
    ("PUT", "/me/desk", None, PUPILS),
    ("GET", "/classes", None, TEACHERS),
    ("POST", "/classes", None, TEACHERS),
    ("GET", "/classes/{class_id}", None, ITS_TEACHER),
    ("PATCH", "/classes/{class_id}", None, ITS_TEACHER),
    ("DELETE", "/classes/{class_id}", None, ITS_TEACHER),
    ("POST", "/classes/{class_id}/invitation", None, ITS_TEACHER),
    ("DELETE", "/classes/{class_id}/invitation", None, ITS_TEACHER),
    ("GET", "/classes/{class_id}/board", None, ITS_TEACHER),
    ("GET", "/classes/{class_id}/backups", None, ITS_TEACHER),
    ("GET", "/classes/{class_id}/results.csv", None, ITS_TEACHER),
    ("GET", "/classes/{class_id}/models.zip", None, ITS_TEACHER),
    ("PATCH", PUPIL, None, ITS_TEACHER),
    ("DELETE", PUPIL, None, ITS_TEACHER),
    ("POST", f"{PUPIL}/code", None, ITS_TEACHER),
    ("GET", "/checkpoints", None, MEMBERS),
    ("POST", "/checkpoints", None, MEMBERS),
    ("GET", "/checkpoints/{id}/file", "own", TEACHER_UNSEEN),
    ("GET", "/checkpoints/{id}/file", "shared", ITS_CLASS),
    ("GET", "/checkpoints/{id}/file", "hand-in", AUTHOR_AND_TEACHER),
    ("GET", "/checkpoints/{id}/file", "backup", AUTHOR_AND_TEACHER),
    ("GET", "/checkpoints/{id}/file", "published", ITS_CLASS),
    ("PATCH", "/checkpoints/{id}", "hand-in", ITS_TEACHER),
    ("DELETE", "/checkpoints/{id}", "own", TEACHER_UNSEEN),
    ("DELETE", "/checkpoints/{id}", "shared", TEACHER_SEEN),
    ("DELETE", "/checkpoints/{id}", "hand-in", AUTHOR_AND_TEACHER),
    ("DELETE", "/checkpoints/{id}", "published", [401, 401, 401, 404, 403, 200, 404, 200]),
    ("GET", "/datasets", None, MEMBERS),
    ("POST", "/datasets", None, MEMBERS),
    ("GET", "/datasets/{name}/file", "folder", MEMBERS),
    ("GET", "/datasets/{name}/file", "own", TEACHER_UNSEEN),
    ("GET", "/datasets/{name}/file", "shared", ITS_CLASS),
    ("GET", "/datasets/{name}/file", "backup", AUTHOR_AND_TEACHER),
    ("DELETE", "/datasets/{name}", "shared", TEACHER_SEEN),
    ("DELETE", "/datasets/{name}", "backup", AUTHOR_AND_TEACHER),
    ("GET", "/notebooks", None, MEMBERS),
    ("POST", "/notebooks", None, MEMBERS),
    ("GET", "/notebooks/{id}/file", "shared", ITS_CLASS),
    ("GET", "/notebooks/{id}/file", "hand-in", AUTHOR_AND_TEACHER),
    ("DELETE", "/notebooks/{id}", "shared", TEACHER_SEEN),
    ("DELETE", "/notebooks/{id}", "hand-in", AUTHOR_AND_TEACHER),
]


def make_world(new_teacher):
    teacher, other = new_teacher(), new_teacher()
    room = Room(teacher)
    removed = room.join("removed")
    teacher.ask("DELETE", f"{room.path}/pupils/{removed.id}")
    strangers = [Caller(teacher.servers), Caller(teacher.servers, "0" * 40), removed, Room(teacher).join("outsider")]
    callers = [*strangers, room.join("classmate"), room.join("author"), other, teacher]
    return SimpleNamespace(room=room, callers=dict(zip(ROLES, callers, strict=True)))


def store(world, route, which):
    teacher, author, to = world.callers["teacher"], world.callers["author"], "/" + route.split("/")[1]
    if which in (None, "folder"):
        return "Kissa ja ö"
    if which in ("own", "shared"):
        return teacher.upload(checkpoint(), to=to, **({"class_id": world.room.id} if which == "shared" else {}))["id"]
    id = author.upload(checkpoint(), to=to, purpose="backup" if which == "backup" else "hand-in")["id"]
    if which == "published":
        teacher.ask("PATCH", f"/checkpoints/{id}", {"published": True})
    return id


@pytest.fixture(scope="module")
def world(new_teacher):
    return make_world(new_teacher)


def test_the_table_has_every_route(visitor):
    paths = visitor.ask("GET", "/openapi.json")["paths"]
    routes = {(method.upper(), path.removeprefix("/api")) for path in paths for method in paths[path]}
    assert routes == {(method, route) for method, route, *_ in TABLE}


@pytest.mark.parametrize(("method", "route", "which", "expected"), TABLE)
def test_each_role_gets_its_status(world, new_teacher, method, route, which, expected):
    if route.endswith(("leave", "invitation")) or (method == "DELETE" and not which):
        world = make_world(new_teacher)
    id, found = store(world, route, which), []
    code = world.room.join("returning").code if route == "/return" else ""
    for role, caller in world.callers.items():
        path = route.format(class_id=world.room.id, pupil_id=world.callers["author"].id, id=id, name=id)
        if method == "POST" and route in ("/checkpoints", "/datasets", "/notebooks"):
            body = {"files": {"file": checkpoint()}}
        else:
            fields = {"name": "7C", "nickname": f"{method} {role}", "state": "idle", "personal_code": code}
            fields |= {"id": "tokens", "title": "Tokens", "done": 1, "steps": 5}
            body = {"json": fields | {"code": world.room.code}} if method in ("POST", "PUT", "PATCH") else {}
        answer = caller.request(method, path, **body)
        found.append(200 if answer.status_code == 204 else answer.status_code)
        if method == "DELETE" and which and answer.is_success:
            id = store(world, route, which)
    assert dict(zip(ROLES, found, strict=True)) == dict(zip(ROLES, expected, strict=True))


@pytest.mark.parametrize("route", ["/checkpoints", "/datasets", "/notebooks"])
def test_a_list_holds_only_what_may_be_read(new_teacher, route):
    world = make_world(new_teacher)
    kinds = ["own", "shared", "backup", *(["hand-in", "published"] if route == "/checkpoints" else [])]
    ids = {store(world, route, which): which for which in kinds}
    everyone = {"shared", "published"} & {*kinds}
    expected = {"outsider": set(), "other teacher": set(), "classmate": everyone, "author": {*kinds} - {"own"}}
    for role, allowed in expected.items():
        for parameters in ({}, {"class_id": world.room.id}):
            listed = world.callers[role].ask("GET", route, params=parameters)
            assert {ids.get(entry.get("id", entry["name"])) for entry in listed} - {None} == allowed, role


def test_a_teacher_reaches_no_other_class_through_their_own(world):
    other, author = world.callers["other teacher"], world.callers["author"]
    path = f"{Room(other).path}/pupils/{author.id}"
    answers = [other.patch(path, json={"nickname": "mine"}), other.post(f"{path}/code"), other.delete(path)]
    answers.append(other.post("/checkpoints", files={"file": checkpoint()}, params={"class_id": world.room.id}))
    assert [answer.status_code for answer in answers] == [404] * 4
    assert world.room.id not in [entry["id"] for entry in other.ask("GET", "/classes")]
