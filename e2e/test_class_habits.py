"""What people in a real classroom do out of order: share laptops, join late, come back the next day, try things."""

import re

import pytest
from playwright.sync_api import expect

from e2e.classroom import (
    OWN_TEXT,
    SETTINGS,
    TEXT,
    choose_file,
    hand_in,
    is_in,
    join,
    laptop,
    row,
    seat,
    text_in_train,
    train,
)
from e2e.driving import downloaded, eventually, field, my_models, press, show, step
from tests.server.hosting import PUBLIC, ROOT, Caller, Room, Server

TRAINED = (ROOT / "tests" / "released" / "0.1" / "char.zip").read_bytes()


@pytest.fixture(scope="module")
def school(built, tmp_path_factory):
    data = tmp_path_factory.mktemp("habits")
    with Server(data, "--data-dir", data, "--public-url", PUBLIC) as server:
        yield server


@pytest.fixture
def room(school, new_page):
    """A class with a lesson. `visit` opens a new laptop, and `pupil` one that has joined."""
    room, pages = Room(Caller([school], school.secret)), []
    lesson = {"dataset": room.teacher.upload(TEXT, "rhyme.txt", "/datasets", class_id=room.id)["id"]}
    room.share = lambda **more: room.teacher.ask("PATCH", room.path, {"lesson": lesson | {"settings": SETTINGS} | more})
    room.share()

    def visit(fragment="", page=None):
        pages.append(laptop(page or new_page(), f"{school.address}/{fragment}"))
        return pages[-1]

    def pupil(nickname):
        join(page := visit(f"#class?join={room.code}"), nickname)
        page.code = page.get_by_test_id("personal-code").inner_text()
        show(page, "train")
        expect(text_in_train(page)).to_have_text("rhyme")
        return page

    room.visit, room.pupil, room.teach = visit, pupil, lambda: visit(f"#teach?secret={school.secret}")
    yield room
    for page in pages:
        page.close()
    room.teacher.ask("DELETE", room.path)


def own_text(page):
    show(page, "data")
    choose_file(page, re.compile("Drop"), "diary.txt", OWN_TEXT)
    expect(page.get_by_test_id("data-name")).to_contain_text("diary")
    show(page, "train")


def reported(room, page, nickname, **wanted):
    return eventually(page, lambda: (room.board()[nickname]["report"] or {}).items() >= wanted.items())


def leave(page, button="Leave the class on this laptop"):
    with page.expect_event("load"):
        press(page, button)


def come_back(page, code):
    page.get_by_label("Personal code").fill(code)
    press(page, "Come back")


def test_each_pupil_on_a_shared_laptop_has_their_own_work(room):
    page = room.pupil("Ada")
    own_text(page)
    train(page)
    show(page, "class")
    leave(page)
    join(page, "Bo", room.code)
    is_in(page, "Bo")
    show(page, "train")
    expect(text_in_train(page)).to_have_text("rhyme")
    expect(page.get_by_role("option", name="diary.txt")).to_have_count(0)
    expect(page.get_by_role("button", name="Hand in")).to_have_count(0)
    expect(my_models(page)).to_have_count(0)

    # Bo forgets to leave. Ada types the projected address, and finds her own work.
    other_tab = room.visit("#train", page.context.new_page())
    page.goto(page.url.partition("#")[0])
    come_back(page, page.code)
    for tab in (page, other_tab):
        is_in(tab, "Ada")
        expect(my_models(tab)).to_have_count(1)
    other_tab.close()

    # Her code opens her work even after she is removed, until she deletes it.
    show(page, "class")
    leave(page)
    room.teacher.ask("DELETE", f"{room.path}/pupils/{room.board()['Ada']['pupil_id']}")
    come_back(page, page.code)
    expect(page.get_by_role("list", name="My models").get_by_role("listitem")).to_have_count(1)
    show(page, "class")
    leave(page, "Leave, and delete my work here")
    come_back(page, page.code)
    expect(page.get_by_role("alert")).to_contain_text("No pupil has that personal code")
    assert "chalklm-workspace-default" not in str(page.evaluate("indexedDB.databases()"))


def test_a_backup_with_no_model_in_hand_keeps_the_model_and_its_text(room):
    first = room.pupil("Ada")
    own_text(first)
    train(first)
    show(first, "class")
    press(first, "Back up my work")
    expect(row(first, "Backup")).to_have_count(2)

    come_back(second := room.visit(), first.code)
    press(second, "Back up my work")
    expect(second.get_by_text("Your work is backed up.")).to_be_visible()
    press(second, "Restore my backup")
    expect(second.get_by_text("Your backup is restored.")).to_be_visible()
    show(second, "train")
    expect(second.get_by_test_id("step")).to_have_text("30")
    expect(second.get_by_role("option", name="diary.txt")).to_have_count(1)

    teacher = room.teach()
    show(teacher, "teach/manage")
    row(teacher, "diary.txt").get_by_role("button", name="Delete").click()
    expect(teacher.get_by_label("Pupils' backups").get_by_role("rowheader")).to_have_text(["Ada"])


def test_the_board_keeps_the_curve_of_a_hand_in_the_next_day(room):
    ada = room.pupil("Ada")
    train(ada)
    loss = float(ada.get_by_test_id("loss").inner_text())
    hand_in(ada)
    tomorrow = room.visit("#train", ada.context.new_page())
    ada.close()
    reported(room, tomorrow, "Ada", state="idle", step=0)
    teacher = room.teach()
    show(teacher, "teach/board")
    expect(seat(teacher, "Ada")).to_contain_text(re.compile(r"Loss .*Handed in"))
    assert float(re.search(r"Loss ([\d.]+)", seat(teacher, "Ada").text_content())[1]) == pytest.approx(loss, abs=0.006)
    assert len(seat(teacher, "Ada").locator("polyline").first.get_attribute("points").split()) == 30


def test_a_lesson_arrives_after_training_and_each_part_only_once(room):
    page = room.visit("?dataset=names&preset=mini&width=16&steps=5")
    train(page, 5)
    show(page, "class")
    join(page, "Ada", room.code)
    is_in(page, "Ada")
    show(page, "train")
    expect(text_in_train(page)).to_have_text("rhyme")
    assert step(page) == 5  # what she did before joining comes along

    field(page, "Steps").fill("77")
    page.reload()
    room.share(dataset="addition")
    expect(text_in_train(page)).to_have_text(re.compile("Add", re.I))
    expect(field(page, "Steps")).to_have_value("77")

    own_text(page)
    room.share(dataset=None, hidden=["data"], settings=SETTINGS | {"steps": "6"})
    expect(field(page, "Steps")).to_have_value("6")
    train(page, 6)
    expect(page.locator(".model-bar")).not_to_contain_text("diary")


def test_a_gallery_model_is_asked_about_and_is_never_the_pupils_own(room):
    ada = room.pupil("Ada")
    train(ada)
    theirs = room.join("Bo").upload(downloaded(ada, "Download"))
    room.teacher.ask("PATCH", f"/checkpoints/{theirs['id']}", {"published": True})
    field(ada, "Steps").fill("7")
    train(ada, 7)
    show(ada, "class")
    ada.get_by_label("Class gallery").get_by_role("button", name="Open").click()
    expect(ada).to_have_url(re.compile("#talk"))
    assert "Put your model aside" in str(ada.asked)
    reported(room, ada, "Ada", step=7)
    ada.reload()
    expect(ada.get_by_test_id("class-status")).to_contain_text("comes from Bo")
    expect(ada.get_by_role("button", name="Hand in")).to_have_count(0)
    press(ada, "Back to my model")
    hand_in(ada)
    assert [file["step"] for file in room.teacher.ask("GET", "/checkpoints") if file["nickname"] == "Ada"] == [7]


def test_a_starting_model_is_not_a_finished_run(room):
    ada = room.pupil("Ada")
    train(ada)
    room.share(checkpoint=room.teacher.upload(downloaded(ada, "Download"), class_id=room.id)["id"])
    bo = room.pupil("Bo")
    for _ in range(2):
        expect(bo.get_by_test_id("step")).to_have_text("30")
        with bo.expect_request("**/me/report*") as sent:
            pass
        assert sent.value.post_data_json["step"] == 0
        expect(bo.get_by_role("button", name="Hand in")).to_have_count(0)
        bo.reload()
    reported(room, ada, "Ada", step=30)


def test_an_error_leaves_the_board_once_it_is_put_right(room):
    ada = room.pupil("Ada")
    field(ada, "Steps").fill("0")
    press(ada, "Train")
    reported(room, ada, "Ada", state="failed")
    field(ada, "Steps").fill("10")
    reported(room, ada, "Ada", state="idle")


def test_slurs_are_masked_for_pupils_and_on_the_board_until_the_teacher_switches_that_off(room):
    ada, teacher, bo = room.pupil("Ada"), room.teach(), room.join("shit")
    room.teacher.ask("PATCH", f"/checkpoints/{bo.upload(TRAINED)['id']}", {"published": True})
    bo.ask("POST", "/me/report", {"state": "idle", "step": 1, "sample": "oh shit"})
    show(ada, "class")
    for shown in ("••••", "shit"):
        show(teacher, "teach/board")
        teacher.get_by_label("Reveal samples").check()
        expect(seat(teacher, shown)).to_contain_text(f"oh {shown}")
        expect(ada.get_by_label("Class gallery").get_by_role("rowheader")).to_have_text(shown)
        show(teacher, "teach/lesson")
        teacher.get_by_label("Mask slurs").click()
        press(teacher, "Share with the class")


def test_a_renewed_code_is_not_shown_and_the_new_one_can_be_typed(room):
    ada = room.pupil("Ada")
    show(ada, "class")
    renewed = room.teacher.ask("POST", f"{room.path}/pupils/{room.board()['Ada']['pupil_id']}/code")["personal_code"]
    expect(ada.get_by_text(ada.code)).to_have_count(0)
    come_back(ada, renewed)
    expect(ada.get_by_test_id("personal-code")).to_have_text(renewed)


def test_the_projected_address_asks_for_the_code_on_a_server_with_no_login(new_page, server):
    teacher = laptop(new_page(), f"{server}/#teach/new")
    press(teacher, "Start the class")
    typed = laptop(new_page(), teacher.get_by_test_id("address").inner_text())
    expect(typed.get_by_label("Join code")).to_be_visible()
    show(teacher, "teach/manage")
    with teacher.expect_response(lambda response: response.request.method == "DELETE"):
        press(teacher, "Delete the class")
    for page in (teacher, typed):
        page.close()


def test_the_teacher_signs_in_with_her_link_and_tries_the_lesson_as_a_pupil(room, school):
    room.share(hidden=["models"])
    teacher = room.visit("#teach/lesson")
    teacher.get_by_label("Teacher's secret").fill(f"{school.address}/#teach?secret={school.secret}")
    press(teacher, "Sign in")
    drafts = {"A note that pupils see": "Half a thought", "A lesson's link": "?steps=1"}
    for label, typed in drafts.items():
        teacher.get_by_label(label).fill(typed)
    show(teacher, "train")

    join(trial := room.visit(f"#class?join={room.code}", teacher.context.new_page()), "Me")
    is_in(trial, "Me")
    expect(trial.get_by_role("link", name="Library")).to_have_count(0)
    teacher.reload()
    expect(teacher.get_by_role("link", name="Library")).to_be_visible()
    expect(teacher.get_by_label("Your class")).to_have_count(0)

    # The same in one tab: she joins, and goes back to Teach.
    show(teacher, "class")
    join(teacher, "Me again", room.code)
    is_in(teacher, "Me again")
    show(teacher, "teach/lesson")
    for label, typed in drafts.items():
        expect(teacher.get_by_label(label)).to_have_value(typed)
    expect(teacher.get_by_label("Your class")).to_have_count(0)
    is_in(trial, "Me again")
