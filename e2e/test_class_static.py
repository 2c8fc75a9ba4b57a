"""A whole class with no server, on the built site under a sub-path. Each test goes on from the one before."""

import base64
import re
import zlib
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import segno
from playwright.sync_api import expect

from bench.paths import SITE
from e2e.classroom import (
    SETTINGS,
    TEXT,
    UNSEEN,
    as_file,
    choose_file,
    exported,
    is_in,
    laptop,
    row,
    seat,
    text_in_train,
    train,
)
from e2e.driving import downloaded, field, my_models, press, show
from e2e.looking import faults_on_screen
from e2e.servers import serve_folder
from tests.server.hosting import PUBLIC, Caller, Room, Server

MINE = """# Rhymes

## Predict: Rhymes

> Which [word](#learn/glossary/token) comes **after** "`the cat`"?

## Try: Training

- [ ] Press Train. {tuned}
"""
COUNT_LINKS = """() => {
  globalThis.linksMade = 0;
  globalThis.CompressionStream = class extends CompressionStream {
    counted = linksMade++;
  };
}"""
DROP = """async (area, files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of Object.entries(files)) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  area.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def room(built, new_page):
    with serve_folder(SITE.parent) as host:
        site, requests = f"{host}/site/", []

        def visit(address):
            page = new_page()
            page.on("request", lambda request: requests.append((request.method, request.url)))
            return laptop(page, address)

        yield SimpleNamespace(site=site, visit=visit, files={})
    sent = [(method, url) for method, url in requests if url.startswith("http")]
    assert not [(method, url) for method, url in sent if method != "GET" or not url.startswith(site)]


def start(page, nickname):
    page.get_by_label("Nickname").fill(nickname)
    press(page, "Start the lesson")
    is_in(page, nickname)


def panel(page):
    return page.get_by_role("complementary", name="Lesson")


def test_the_teacher_hands_out_one_of_learns_lessons_as_a_link_and_a_qr_code(room):
    teacher = room.teacher = room.visit(room.site)
    teacher.get_by_role("link", name="Teach").click()
    teacher.get_by_label("Name of the class").fill("7B")
    assert not faults_on_screen(teacher)
    press(teacher, "Start the class")
    teacher.get_by_label("A lesson from Learn").select_option(label="Tokens")
    teacher.get_by_label("A lesson's link").fill("?dataset=names&" + "&".join(map("=".join, SETTINGS.items())))
    press(teacher, "Use the link")
    teacher.evaluate(COUNT_LINKS)
    press(teacher, "Make the link and the file")
    room.link = teacher.get_by_label("The lesson's link").input_value()
    picture = teacher.get_by_alt_text("A QR code").get_attribute("src")
    assert unquote(picture) == unquote(segno.make_qr(room.link).svg_data_uri(light="#fff", omitsize=True))
    assert room.link.startswith(f"{room.site}#") and len(room.link) < 400
    assert teacher.evaluate("linksMade") == 1  # and none, for a moment, to the lesson as it was before
    assert not faults_on_screen(teacher)


def test_two_pupils_take_turns_at_one_laptop(room):
    page = room.laptop = room.visit(room.link)
    expect(page.get_by_role("heading", level=1)).to_have_text("A lesson for 7B")
    start(page, "Ada")
    panel(page).get_by_label("There is no difference").check()
    expect(field(page, "Steps")).to_have_value("30")
    train(page)
    room.loss = float(page.get_by_test_id("loss").inner_text())
    room.files["Ada.hand-in.zip"], room.model = downloaded(page, "Hand in"), downloaded(page, "Download")

    page.goto(f"{room.link}).")  # as a mail program may cut it out of a sentence
    start(page, "=Bo")
    expect(panel(page).get_by_label("There is no difference")).not_to_be_checked()
    panel(page).get_by_label("The one that reads single letters").check()
    room.files["Bo.hand-in.zip"] = downloaded(page, "Hand in")
    expect(page.get_by_text("with no model")).to_be_visible()
    expect(my_models(page)).to_have_count(0)

    page.goto(room.link)
    start(page, " ada")
    expect(panel(page).get_by_label("There is no difference")).to_be_checked()
    expect(my_models(page)).to_have_count(1)


def test_her_own_copy_text_and_model_travel_as_a_file(room):
    teacher = room.teacher
    own = {"value": [{"id": "1-2-3", "source": MINE, "given": False}]}
    teacher.evaluate("own => localStorage['chalklm.default/own-lessons.1'] = JSON.stringify(own)", own)
    show(teacher, "teach/lesson")
    teacher.reload()
    teacher.get_by_label("A lesson from Learn").select_option(label="Rhymes (my copy)")
    choose_file(teacher, "A text file", "rhyme.txt", TEXT)
    expect(text_in_train(teacher)).to_have_text("rhyme")
    choose_file(teacher, "A model file", "start.zip", room.model)
    expect(teacher.get_by_label("Starting model").locator(":checked")).to_have_text("start.zip, step 30")
    teacher.get_by_label("Mask slurs").uncheck()
    press(teacher, "Make the link and the file")
    expect(teacher.get_by_text("too large for a link")).to_be_visible()
    room.lesson = downloaded(teacher, "Save the lesson's file")

    for page, nickname in ((room.visit(f"{room.site}#class"), "Cy"), (room.laptop, "Di")):
        show(page, "class")
        choose_file(page, "Open a lesson's file", "7B.lesson.zip", room.lesson)
        start(page, nickname)
        expect(text_in_train(page)).to_have_text("rhyme.txt")
        expect(page.get_by_test_id("step")).to_have_text("30")
        panel(page).get_by_role("textbox").fill(f"sat, says {nickname}")
        press(panel(page), "Next")
        field(page, "Steps").fill("40")
        train(page, 40)
        expect(panel(page).get_by_role("img", name="Done", exact=True)).to_be_visible()
        room.files[f"{nickname}.hand-in.zip"] = downloaded(page, "Hand in")
    show(page, "class")
    assert not faults_on_screen(page)


def test_the_teacher_drops_the_files_and_gets_what_a_server_would_give(room, tmp_path):
    teacher = room.teacher
    dropped = room.files | {"essay.zip": b"an essay", "7B.lesson.zip": room.lesson}
    teacher.get_by_role("heading", level=1).evaluate(DROP, {name: list(content) for name, content in dropped.items()})
    expect(teacher.get_by_role("alert")).to_contain_text(re.compile("essay.zip is not a zip.*lesson.zip is a lesson"))
    expect(teacher.get_by_role("rowheader")).to_have_text(["Ada", "Cy", "Di"])
    choose_file(teacher, "Score all on a text file", "unseen.txt", UNSEEN)
    expect(teacher.get_by_test_id("bits")).to_have_count(3)
    teacher.reload()
    teacher.get_by_label("Drop the pupils").set_input_files([as_file(*file) for file in room.files.items()])
    expect(teacher.get_by_text("Files taken in: 4.")).to_be_visible()
    expect(teacher.get_by_test_id("bits")).to_have_count(3)
    assert not faults_on_screen(teacher)

    ada, bo, cy, di = lines = exported(teacher)
    assert [line["nickname"] for line in lines] == ["Ada", "'=Bo", "Cy", "Di"]
    assert (float(ada["loss"]), ada["backend"], bo["model"]) == (pytest.approx(room.loss, abs=0.001), "wasm", "")
    assert float(cy["bits_per_byte"]) < float(ada["bits_per_byte"])  # only one of them has learnt this kind of text
    [question] = [column for column in ada if column.startswith("Tokens: Two models")]
    assert [ada[question], bo[question]] == ["There is no difference", "The one that reads single letters"]
    for line in (cy, di):
        answer = line['Rhymes: Which word comes after "the cat"?']
        assert (answer, line["Rhymes: parts_done"]) == (f"sat, says {line['nickname']}", "2")

    with Server(tmp_path, "--data-dir", tmp_path, "--public-url", PUBLIC) as server:
        served = Room(Caller([server], server.secret))
        served.join("Ada").upload(room.model)
        head, values = served.teacher.get(f"{served.path}/results.csv").text.replace('"', "").splitlines()
    theirs = dict(zip(head.removeprefix("\ufeff").split(","), values.split(","), strict=True))
    assert list(theirs) == list(ada)[: len(theirs)]
    for column in ("step", "loss", "validation_loss", "parameters", "edited_code"):
        assert theirs[column] == ada[column]

    show(teacher, "teach/board")
    expect(seat(teacher, "Cy")).to_contain_text(re.compile("Loss.*Handed in.*2 of 2"))
    assert not faults_on_screen(teacher)
    show(teacher, "teach/answers")
    teacher.get_by_text("Which word comes after").click()
    expect(row(teacher, "sat, says")).to_have_count(2)
    assert not faults_on_screen(teacher)


@pytest.mark.parametrize(
    ("record", "said"),
    [(None, "cut short"), (b'{"version": 1}', "damaged"), (b'{"version": 2}', "newer"), (b" " * 10**7, "damaged")],
    ids=["cut", "empty", "newer", "huge"],
)
def test_a_bad_link_is_explained(room, record, said):
    packed = record and base64.urlsafe_b64encode(zlib.compress(record)).decode()
    room.laptop.goto(f"{room.site}#class/lesson/{packed}" if packed else room.link[:-10])
    expect(room.laptop.get_by_role("alert")).to_contain_text(said)
    room.laptop.get_by_role("alert").get_by_role("button").click()
    is_in(room.laptop, "Di")
