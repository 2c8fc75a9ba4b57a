"""Programs of our own print the same under both libraries."""

import subprocess
import sys

import pytest

from chalklm.torch.installing import installed
from tests.torch.running import PROGRAMS, assert_alike, output_of, real_output

CASES = [(name, *how) for name in PROGRAMS for how in [("numpy", True), ("numpy", False)]]
CASES += [(name, "wasm", False) for name in ("tensors", "gradients", "language", "sequences")]


@pytest.mark.parametrize(("name", "backend", "spared"), CASES)
def test_a_program_prints_what_pytorch_does(use, name, backend, spared):
    real = real_output(name)
    use(backend, spared)
    with installed():
        assert_alike(output_of(name), real)


def test_the_command_passes_arguments_on_and_names_what_is_missing_at_the_users_line(tmp_path):
    (file := tmp_path / "p.py").write_text(
        "import sys, torch\nprint(torch.ones(1), sys.argv[1:])\ntorch.fft\n", "utf-8"
    )
    command = [sys.executable, "-m", "chalklm", "run", "--backend", "numpy", str(file), "--backend", "x"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (1, "tensor([1.]) ['--backend', 'x']\n")
    assert [line.split(",")[1] for line in done.stderr.splitlines() if line.startswith("  File")] == [" line 3"]
    assert "torch.fft is not in ChalkLM's PyTorch" in done.stderr
