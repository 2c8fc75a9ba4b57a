"""A server whose disk is 24 MB of memory, in a mount namespace of its own."""

import contextlib
from pathlib import Path

from chalklm.sizes import MB
from tests.server.hosting import PUBLIC, Caller, Room, Server, checkpoint


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=24m disk "$TMPDIR" && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    options = ["--data-dir", disk / "data", "--public-url", PUBLIC]
    with Server(tmp_path, *options, wrapper=wrapper, environment={"TMPDIR": str(disk)}) as server:
        room, acknowledged = Room(Caller([server], server.secret)), {}
        pupil, seen = room.join("one"), Path(f"/proc/{server.process.pid}/root{disk}")

        def hand_in(size):
            answer = pupil.post("/checkpoints", files={"file": (model := checkpoint(size))})
            if answer.is_success:
                acknowledged[answer.json()["id"]] = model
            else:
                assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (507, True)
            return answer.is_success

        def assert_all_whole():
            assert [file["id"] for file in pupil.ask("GET", "/checkpoints")] == list(acknowledged)
            assert all(pupil.get(f"/checkpoints/{id}/file").content == model for id, model in acknowledged.items())
            assert len(list((seen / "data" / "files").iterdir())) == len(acknowledged)

        assert not hand_in(30 * MB)  # while it arrives
        while hand_in(MB):  # until only the database's spare room is left
            pass
        assert len(acknowledged) >= 3
        assert_all_whole()

        def fill():
            with contextlib.suppress(OSError), (seen / "other").open("ab") as other:  # another program takes the rest
                other.write(bytes(24 * MB))

        fill()
        assert not hand_in(100)
        assert pupil.post("/me/report", json={"state": "training"}).is_success
        assert_all_whole()

        for id in list(acknowledged)[:2]:
            fill()
            room.teacher.ask("DELETE", f"/checkpoints/{id}")
            del acknowledged[id]
        (seen / "other").unlink()
        assert hand_in(MB)
        assert_all_whole()

        fill()
        room.teacher.ask("DELETE", f"/classes/{room.id}")
        assert not list((seen / "data" / "files").iterdir())
