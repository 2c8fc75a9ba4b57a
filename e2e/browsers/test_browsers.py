"""The main journey and the sandbox, in each browser. Each test of the journey goes on from the one before."""

import contextlib

import pytest

from e2e.browsers.user import User
from e2e.confinement import check_confinement
from e2e.driving import ENDLESS, SMALL, saves
from tests.server.hosting import PUBLIC, Caller, Room, Server

STEPS = 30
UNTRAINED = 4.0  # about the loss of an even guess among the names' characters
TITLES = {"wasm": "WebAssembly", "webgpu": "WebGPU"}
COUNT_HIDDEN_STEPS = """() => {
    const shown = document.querySelector("[data-testid=step]");
    let seen = parseInt(shown.textContent);
    const note = () => {
        if (document.hidden) localStorage.hiddenSteps = parseInt(shown.textContent) - seen;
        else seen = parseInt(shown.textContent);
    };
    new MutationObserver(note).observe(shown, { characterData: true, childList: true, subtree: true });
}"""


@pytest.fixture(scope="module")
def school(built, tmp_path_factory):
    """A server that asks who is calling."""
    folder = tmp_path_factory.mktemp("school")
    with Server(folder, "--data-dir", folder, "--public-url", PUBLIC) as server:
        yield server


@pytest.fixture(scope="module")
def user(driver):
    return User(driver)


def train(user):
    """Gives the loss, once the new model has been saved."""
    user.show("train")
    earlier = {entry["id"] for entry in saves(user)}
    user.press("Train")
    user.until(lambda: any(entry["step"] == STEPS for entry in saves(user) if entry["id"] not in earlier))
    user.sees(f"Finished after {STEPS} steps")
    return user.number("loss")


def ask_notebook(user, source):
    user.show("notebook")
    number = len(user.until(lambda: user.texts(".cell"))) + 1
    user.press("Add code")
    user.field(f"The Python of cell {number}").send_keys(source)
    user.field(f"Run cell {number}").click()
    output = f".cell:nth-child({number})[aria-busy=false] [data-testid=cell-output]"
    return user.until(lambda: user.texts(output))[-1]


def test_the_worker_reaches_no_server_and_no_storage(user, harness_address):
    user.driver.get(harness_address)
    check_confinement(user.evaluate)


def test_it_trains_on_webgl(user, school):
    user.driver.get(f"{school.address}/?{SMALL}&steps={STEPS}&backend=webgl&lang=en")
    assert train(user) < UNTRAINED - 0.5
    assert user.shown("backend") == "WebGL2"


def test_the_model_talks(user):
    """A model of names often ends before its first letter, so it may be asked several times."""
    user.show("talk")

    def written():
        user.press("Generate")
        user.until(lambda: user.texts("[role=log][aria-busy=false]"))
        return "".join(user.texts("[data-testid=completion]")).strip()

    assert any(written() for _ in range(20))


def test_an_edit_is_trained(user):
    user.show("code")
    user.append("The model's Python", "\nGPT.answer = 6 * 7\n")
    assert train(user) < UNTRAINED - 0.5
    assert ask_notebook(user, "model.answer") == "42"


def test_a_reload_brings_the_edited_model_back(user):
    user.driver.refresh()
    user.sees(f"is back, as it was saved at step {STEPS}")
    assert ask_notebook(user, "model.answer + 1") == "43"


def count_hidden_steps(user, school):
    user.evaluate(COUNT_HIDDEN_STEPS)
    with user.in_another_tab(f"{school.address}/licences.txt"):
        user.until(lambda: user.evaluate("() => localStorage.hiddenSteps > 100"))


def test_each_other_back_end_trains(user, school):
    """WebKitGTK has no WebGPU, and its test browser hides no tab."""
    is_firefox = user.driver.name == "firefox"
    for name in (name for name in TITLES if name != "webgpu" or is_firefox):
        user.driver.get(f"{school.address}/?{ENDLESS}&backend={name}&lang=en")
        user.press("Train")
        user.until(lambda: user.number("loss") < UNTRAINED - 0.3)
        assert user.shown("backend") == TITLES[name]
        if is_firefox and name != "webgpu":
            count_hidden_steps(user, school)
        user.press("Stop")
        user.sees("Stopped at step")


def test_a_pupil_joins_a_class(user, school):
    with contextlib.closing(Caller([school], school.secret)) as teacher:
        room = Room(teacher)
        user.driver.get(f"{school.address}/?lang=en#class?join={room.code}")
        user.field("Nickname").send_keys("Ada")
        user.press("Join")
        user.sees("Welcome, Ada")
        assert list(room.board()) == ["Ada"]
