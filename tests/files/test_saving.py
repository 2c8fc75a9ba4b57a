import errno
import os
import subprocess
import sys

import pytest

from chalklm.cli import main
from chalklm.files import saving
from chalklm.files.saving import replacing
from chalklm.sizes import format_bytes, format_excess

KILLED = """
import os, sys
from pathlib import Path
from chalklm.files.saving import partial_beside, replacing

with replacing(Path(sys.argv[1])) as stream, partial_beside(Path(sys.argv[1]), folder=True) as folder:
    stream.write(b"half")
    (folder / "config.json").write_bytes(b"{")
    os._exit(9)
"""


def test_a_save_removes_what_a_killed_one_left_and_not_one_under_way(tmp_path):
    (tmp_path / ".notes.partial").touch()
    subprocess.run(
        [sys.executable, "-c", KILLED, tmp_path / "a.zip"], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    )
    assert len(list(tmp_path.iterdir())) == 3
    if sys.platform == "win32":  # which has no such locks, and goes by age
        for path in tmp_path.iterdir():
            os.utime(path, (0, 0))
    with replacing(tmp_path / "a.zip") as first, replacing(tmp_path / "b.zip") as second:
        first.write(b"a"), second.write(b"b")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        ".notes.partial": b"",
        "a.zip": b"a",
        "b.zip": b"b",
    }


def test_a_full_disk_is_named_with_the_file_and_a_way_out(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(saving.os, "fsync", full)
    model, text = "tests/released/0.1/bpe.zip", "tests/released/0.1/story.txt"
    training = "finetune", model, text, "--steps=1", "--backend=numpy", "--out"
    for command, out in (training, "m.zip"), (("export", model, "--format=transformers"), "folder"):
        with pytest.raises(SystemExit, match=f"{out} could not be saved: the disk is full. Make room"):
            main([*command, str(tmp_path / out)])
    assert not list(tmp_path.iterdir())


def test_sizes_are_decimal_and_differ_from_their_limit():
    sizes = [500, 128 << 10, 1 << 20, 99_990_000, 2 << 30]
    assert list(map(format_bytes, sizes)) == ["0.5 kB", "131 kB", "1.05 MB", "100 MB", "2,147 MB"]
    assert [format_excess(10**8 + over, 10**8) for over in (1, 10**6)] == ["100,000,001 bytes", "101 MB"]
