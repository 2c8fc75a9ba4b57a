"""A teacher shares a notebook, two pupils hand it in, and she marks the copies against her own checks."""

import csv
import io

import pytest
from playwright.sync_api import expect

from e2e.cells import cells, ipynb, open_notebook, outputs
from e2e.driving import downloaded, eventually, press, show
from e2e.looking import faults_on_screen
from tests.server.hosting import Server

LAPTOP = """if (top === self) localStorage["chalklm.backend.1"] = '"wasm"';"""
ANSWERS = {
    "Ada": "import sys\nsys.seen = True\ndef double(x): return 2 * x\n1 / 0",
    "=Bo": "def double(x): return x + 2\nwhile True: pass",
}
CHECKS = b"""# %%
# Two
assert double(2) == 4
# %%
import sys
def test_three(): assert double(3) == 6, "not six"
def test_alone(): assert hasattr(sys, "seen") == (double(0) == 0)
"""


@pytest.fixture(scope="module")
def school(built, tmp_path_factory):
    data = tmp_path_factory.mktemp("classwork")
    with Server(data, "--port", 0, "--data-dir", data, "--public-url", "http://classroom.test") as server:
        yield server


def test_from_sharing_to_marks(new_page, school):
    def visit(fragment):
        page = new_page()
        page.add_init_script(LAPTOP)
        page.goto(f"{school.address}/{fragment}")
        return page

    teacher = visit(f"#teach?secret={school.secret}")
    held = []
    teacher.route("**/invitation", lambda route: held.append(route), times=1)
    press(teacher, "Start the class")
    (waiting,) = eventually(teacher, lambda: held)
    show(teacher, "notebook")  # where she stays, though the class is made only afterwards
    with teacher.expect_response("**/invitation") as invitation:
        waiting.continue_()
    code = invitation.value.json()["code"]
    answer = {"output_type": "stream", "name": "stdout", "text": "the answer"}
    open_notebook(
        teacher, ipynb("Doubling", {"cell_type": "code", "source": "def double(x): ...", "outputs": [answer]})
    )
    show(teacher, "teach/lesson")
    teacher.get_by_role("combobox", name="Notebook").select_option(label="Mine: Doubling")
    press(teacher, "Share this notebook")
    expect(teacher.get_by_test_id("shared-notebook")).to_contain_text("Doubling")

    for nickname, source in ANSWERS.items():
        pupil = visit(f"#class?join={code}")
        pupil.get_by_label("Nickname").fill(nickname)
        press(pupil, "Join")
        press(pupil, "Work on it")
        expect(cells(pupil)).to_contain_text("def double(x): ...")
        expect(outputs(pupil)).to_have_count(0)
        for attempt in ("'a first try'", source):
            cells(pupil).get_by_role("textbox").fill(attempt)
            with pupil.expect_response(
                lambda response: response.request.method == "POST" and "notebooks" in response.url
            ):
                press(pupil, "Hand in my notebook")
            expect(pupil.get_by_text("Your teacher has your notebook.")).to_be_visible()
        pupil.close()

    show(teacher, "teach/results")
    expect(teacher.get_by_text("Not marked")).to_have_count(2)
    teacher.get_by_label("Time for each cell").select_option(label="5 s")
    sent = []
    teacher.on("request", lambda request: request.method != "GET" and sent.append(request.url))
    teacher.get_by_label("Mark all").set_input_files({"name": "hidden.py", "mimeType": "text/plain", "buffer": CHECKS})
    expect(teacher.get_by_test_id("mark")).to_have_text(["3 / 3", "2 / 3"])
    assert not sent
    teacher.reload()
    rows = list(csv.reader(io.StringIO(downloaded(teacher, "Marks as CSV").decode("utf-8-sig"))))
    assert rows[1] == ["Ada", "Two", "1", ""] and rows[5] == ["'=Bo", "test_three", "0", "AssertionError: not six"]
    assert not faults_on_screen(teacher)
    teacher.get_by_role("row").filter(has_text="Ada").get_by_role("button", name="Read").click()
    expect(teacher.get_by_role("region", name="Ada: Doubling")).to_contain_text("return 2 * x")
    expect(teacher.get_by_text("came from elsewhere")).to_be_visible()
