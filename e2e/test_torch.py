"""chalklm.torch in the notebook, on each back end, against real PyTorch."""

import pytest

from e2e.cells import run_cell
from e2e.test_notebook import NO_JSPI
from tests.torch.running import PROGRAMS, assert_alike, real_output

# So that even small jobs reach the back end.
EAGERLY = """import torch
from chalklm.torch.engine import device, running
running.NOW.host_runs = 0
print(device.DEVICE.backend.name)"""


@pytest.mark.parametrize(
    ("backend", "has_jspi", "used"), [("webgpu", True, "webgpu"), ("webgl", True, "webgl"), ("webgl", False, "wasm")]
)
def test_a_gpt_trains_and_samples_as_in_pytorch(new_page, server, backend, has_jspi, used):
    page = new_page()
    if not has_jspi:
        page.route("**/assets/main-*.js", lambda route: route.fulfill(body=NO_JSPI + route.fetch().text()))
    page.goto(f"{server}/?dataset=rhyme&backend={backend}#notebook")
    assert run_cell(page, EAGERLY) == used
    assert_alike(run_cell(page, f"exec({PROGRAMS['language'].read_text('utf-8')!r})"), real_output("language"))
    page.close()


def test_packed_sequences_and_their_kin_as_in_pytorch(new_page, server):
    """NumPy's indices have 32 bits in the page, and its linear algebra is of another make."""
    (page := new_page()).goto(f"{server}/?dataset=rhyme&backend=wasm#notebook")
    assert_alike(run_cell(page, f"exec({PROGRAMS['sequences'].read_text('utf-8')!r})"), real_output("sequences"))
    page.close()
