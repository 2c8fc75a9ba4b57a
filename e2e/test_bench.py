"""The benchmark runner, from a packed copy and with the standard library alone, as on a GPU host."""

import json
import re
import subprocess
import sys
import tarfile

from bench.building import build_pages, pack
from tests.docs.pages import block_for


def test_a_packed_copy_runs_a_script_and_carries_on_after_a_failure(built, tmp_path):
    build_pages()
    (tmp_path / "shakespeare.txt").write_text("to be or not to be, that is the question. " * 20)
    (tmp_path / "steps.py").write_text('assert job.contender.api == "numpy", "not here"\n' + block_for(__file__))
    with tarfile.open(pack(tmp_path, tmp_path)) as archive:
        archive.extractall(tmp_path, **{"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    options = ["--software", "--contenders", "ours-plain,ours-numpy", "--out", "out", "--timeout", "240"]
    command = [sys.executable, "-S", "-m", "bench", "script", "steps.py", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "AssertionError: not here" in done.stdout
    assert re.search(r"\b3 \d\.\d+", done.stdout)  # the step and its loss
    assert done.returncode == 1
    [suite] = json.loads((tmp_path / "out" / "results.json").read_bytes())
    assert suite["cases"]["ours-numpy"]["steps"] == 3
