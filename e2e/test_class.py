"""One lesson, with a teacher and three pupils, from joining to deletion. Each test goes on from the one before."""

import io
import re
import zipfile
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from e2e.classroom import (
    HOST,
    OWN_TEXT,
    TEXT,
    UNSEEN,
    choose_file,
    exported,
    free_port,
    hand_in,
    join,
    laptop,
    launch_in_classroom,
    row,
    seat,
    train,
)
from e2e.driving import downloaded, press, show, step
from e2e.editing import GAINED, draft, write
from e2e.looking import faults_on_screen
from tests.server.hosting import Server

ADA, BO, CY = "../../ada", "<img src=x onerror=alert(1)>", "=1+1"
LINK = "http://127.0.0.1:8000/?preset=mini&width=16&batch=4&recipe=v2&rate=0.01&seed=1&steps=30"
PICK = {"prompt": "Hello", "chosen": "Good day", "rejected": "Go away"}
# While `lose` is set, the server takes an upload and the answer never arrives.
LAPTOP = """if (top === self) {
  const send = fetch;
  window.fetch = async (url, options) => {
    const response = await send(url, options);
    if (localStorage.lose && options?.body instanceof FormData) throw new TypeError("Failed to fetch");
    return response;
  };
}"""


@pytest.fixture(scope="module")
def browser(playwright):
    with launch_in_classroom(playwright) as it:
        yield it


@pytest.fixture(scope="module")
def room(built, new_page, tmp_path_factory):
    """A server that asks who is calling, and the pages that are open on it."""
    port = free_port()
    public, data = f"http://{HOST}:{port}", tmp_path_factory.mktemp("class")
    with Server(data, "--port", port, "--data-dir", data, "--public-url", public) as server:
        address, secret = str(server.address), server.secret

        def visit(fragment, at=address):
            page = new_page()
            page.add_init_script(LAPTOP)
            return laptop(page, f"{at}/{fragment}")

        with httpx.Client(base_url=address, headers={"Authorization": f"Bearer {secret}"}, trust_env=False) as api:
            yield SimpleNamespace(visit=visit, api=api, secret=secret, public=public)


def share(teacher, note):
    teacher.get_by_label("A note that pupils see").fill(note)
    press(teacher, "Share with the class")
    expect(teacher.get_by_text("This is what the class has.")).to_be_visible()


def hand_ins(room):
    return room.api.get("/api/checkpoints?purpose=hand-in").json()


def test_the_teacher_starts_a_class_and_shares_a_lesson(room):
    teacher = room.teacher = room.visit(f"#teach?secret={room.secret}")
    press(teacher, "Start the class")
    assert teacher.url.endswith("/#teach")
    expect(teacher.get_by_test_id("address")).to_have_text(room.public)
    room.code = teacher.get_by_test_id("join-code").inner_text()
    assert teacher.get_by_alt_text("A QR code").evaluate("image => image.decode().then(() => image.width)") > 200
    assert not faults_on_screen(teacher)

    def with_another_address(route):
        invitation = route.fetch().json()
        invitation["links"].append({"address": "http://second.test/", "qr": "data:,"})
        route.fulfill(json=invitation)

    teacher.route("**/invitation", with_another_address, times=1)
    teacher.reload()
    teacher.get_by_role("combobox").filter(has_text="second.test").select_option("1")
    expect(teacher.get_by_test_id("address")).to_have_text("http://second.test")
    expect(teacher.get_by_test_id("join-code")).to_have_text(room.code)

    show(teacher, "teach/lesson")
    teacher.get_by_label("a seed of their own").uncheck()
    teacher.get_by_label("A lesson's link").fill(f"{LINK}&heads=3")
    press(teacher, "Use the link")
    choose_file(teacher, "A text file", "rhyme.txt", TEXT)
    expect(teacher.get_by_label("Text", exact=True).locator(":checked")).to_have_text("rhyme")
    press(teacher, "Share with the class")
    expect(teacher.get_by_role("alert")).to_contain_text("heads")  # the teacher is told, and not the class
    teacher.get_by_label("A lesson's link").fill(LINK)
    press(teacher, "Use the link")
    for hidden in ("Model, and the choice of size", "Library, and opening model files"):
        teacher.get_by_label(hidden).check()
    share(teacher, "Press <b>Train</b>.")
    assert not faults_on_screen(teacher)


def test_pupils_join_by_link_and_by_code_and_get_the_lesson(room):
    ada = room.ada = room.visit(f"#class?join={room.code}", at=room.public)
    assert not ada.evaluate("isSecureContext")
    join(ada, ADA)
    expect(ada.get_by_role("heading", level=1)).to_have_text(f"Welcome, {ADA}")
    bo = room.bo = room.visit("")  # the bare address
    join(bo, ADA, room.code.lower())
    expect(bo.get_by_role("alert")).to_contain_text("taken")
    join(bo, BO)
    cy = room.cy = room.visit("?preset=baby&model=whale#class")
    join(cy, CY, room.code)
    room.personal = cy.get_by_test_id("personal-code").inner_text()

    show(ada, "model")
    expect(ada.get_by_text("Press <b>Train</b>.")).to_be_visible()
    expect(ada.get_by_label("Steps", exact=True)).to_have_value("30")  # the Train view stands in for a hidden one
    for hidden in (ada.get_by_label("Size"), ada.get_by_role("link", name=re.compile("^(Model|Library)$"))):
        expect(hidden).to_have_count(0)
    train(ada)
    expect(ada.locator(".model-bar")).to_contain_text("rhyme")

    show(room.teacher, "teach")
    expect(room.teacher.get_by_test_id("join-code")).to_have_text(room.code)
    expect(room.teacher.get_by_text("Joined: 3")).to_be_visible()
    press(room.teacher, "Close joining")
    expect(room.teacher.get_by_text("Joining is closed")).to_be_visible()
    assert room.api.post("/api/join", json={"code": room.code, "nickname": "late"}).status_code == 404


def test_the_board_shows_each_run_and_a_sample_only_when_revealed(room):
    teacher, ada = room.teacher, room.ada
    loss, sample = float(ada.get_by_test_id("loss").inner_text()), ada.get_by_test_id("sample").inner_text()[:15]
    show(teacher, "teach/board")
    expect(seat(teacher, ADA)).to_contain_text(re.compile("Finished.*WebAssembly"))
    assert float(re.search(r"Loss ([\d.]+)", seat(teacher, ADA).text_content())[1]) == pytest.approx(loss, abs=0.006)
    assert len(seat(teacher, ADA).locator("polyline").first.get_attribute("points").split()) == 30
    expect(seat(teacher, BO)).to_be_visible()
    assert sample.strip() not in teacher.content() and not teacher.locator("main img").count()
    teacher.get_by_label("Reveal samples").check()
    expect(seat(teacher, ADA)).to_contain_text(sample)
    show(ada, "class")
    assert not faults_on_screen(teacher)
    expect(ada.get_by_label("The last report")).to_contain_text("step: 30")


def test_training_outlasts_a_dropped_connection_and_a_lost_answer_makes_no_duplicate(room):
    teacher, bo = room.teacher, room.bo
    status = bo.get_by_test_id("class-status")
    show(bo, "train")
    bo.get_by_label("Steps", exact=True).fill("1000000")
    press(bo, "Train")
    expect(seat(teacher, BO)).to_contain_text("% done")
    bo.context.set_offline(True)
    expect(status).to_contain_text("No connection")
    expect(bo.get_by_test_id("step")).not_to_have_text(str(step(bo)))
    bo.evaluate("localStorage.lose = true")
    press(bo, "Hand in")
    expect(status).to_contain_text("has not arrived yet")
    assert not hand_ins(room)

    bo.context.set_offline(False)
    expect(seat(teacher, BO).get_by_label("Handed in")).to_be_visible()
    [first] = hand_ins(room)
    press(bo, "Stop")
    expect(bo.get_by_text("Stopped at step")).to_be_visible()
    assert step(bo) > first["step"]
    expect(status).to_contain_text("has not arrived yet")
    bo.reload()
    expect(status).to_contain_text("has not arrived yet")
    bo.evaluate("delete localStorage.lose")
    expect(bo.get_by_text("Your teacher has your hand-in.")).to_be_visible()
    assert hand_ins(room) == [first]


def test_a_refused_hand_in_is_shown_and_not_sent_again(room):
    ada = room.ada
    ada.route(
        "**/api/checkpoints?purpose=*", lambda route: route.fulfill(status=413, json={"detail": "Too large."}), times=1
    )
    press(ada, "Hand in")
    expect(ada.get_by_role("alert")).to_contain_text("Your hand-in was refused. Too large.")
    expect(ada.get_by_test_id("class-status")).to_be_empty()
    hand_in(ada)
    expect(row(ada, "Hand-in")).to_have_count(1)


def test_a_backup_comes_back_on_a_wiped_laptop_and_its_code_is_asked_about(room):
    cy = room.cy
    show(cy, "data")
    choose_file(cy, re.compile("Drop"), "diary.txt", OWN_TEXT)
    show(cy, "code")
    write(cy, GAINED)
    train(cy)
    hand_in(cy)
    write(cy, later := f"{GAINED}# for next week\n")
    show(cy, "tune")
    press(cy, "Add a conversation")
    cy.locator(".conversation textarea").last.fill("a private answer")
    cy.evaluate("pick => localStorage['chalklm.default/picks.1'] = JSON.stringify({ value: [pick] })", PICK)
    cy.evaluate("dispatchEvent(new StorageEvent('storage', { key: 'chalklm.default/picks.1' }))")  # as from another tab
    show(cy, "class")
    press(cy, "Back up my work")
    expect(row(cy, "diary.txt")).to_be_visible()

    wiped = room.visit("", at=room.public)
    wiped.get_by_label("Personal code").fill(room.personal.lower().replace("-", " "))
    press(wiped, "Come back")
    press(wiped, "Restore my backup")
    expect(cy.get_by_text("This browser is no longer in My class")).to_be_visible()
    cy.close()
    room.cy = wiped
    expect(wiped.get_by_role("dialog")).to_contain_text("Your backup comes with its own Python")
    expect(wiped.get_by_role("button", name="Hand in")).to_have_count(0)  # no model is in hand yet
    press(wiped, "Run this code")
    press(wiped, "Put it in the editor")
    show(wiped, "code")
    assert draft(wiped) == later
    assert "a private answer" in wiped.evaluate("localStorage['chalklm.default/conversations.1']")
    assert wiped.evaluate("JSON.parse(localStorage['chalklm.default/picks.1']).value") == [PICK]
    press(wiped, "Keep going")  # which only the run's own text and code allow
    press(wiped, "Go on as it began")
    expect(wiped.get_by_text("Finished after 45 steps")).to_be_visible()
    offered = wiped.locator(".text-choice option").all_inner_texts()
    assert "diary.txt" in offered and not {"diary", "conversations", "tuning"} & set(offered)  # the backup's parts


def test_the_teacher_scores_publishes_and_exports(room):
    teacher, ada, sent = room.teacher, room.ada, []
    [broken] = [file for file in hand_ins(room) if file["nickname"] == BO]
    teacher.route(f"**/{broken['id']}/file", lambda route: route.fulfill(body=b"not a zip"))
    teacher.on("request", lambda request: request.method != "GET" and sent.append(request.post_data))
    show(teacher, "teach/results")
    expect(row(teacher, CY)).to_contain_text("Edited code")
    choose_file(teacher, "Score all on a text file", "unseen.txt", UNSEEN)
    expect(teacher.get_by_role("dialog")).to_contain_text(f"The hand-in from {CY}")
    assert [file["nickname"] for file in hand_ins(room) if file["score"]] == [ADA]
    press(teacher, "Run this code")
    expect(teacher.get_by_test_id("bits")).to_have_count(2)
    expect(row(teacher, BO)).to_contain_text("Not scored")
    scores = {file["nickname"]: file["score"]["bits_per_byte"] for file in hand_ins(room) if file["score"]}
    assert 0 < scores[ADA] < 3.5 < scores[CY] < 8  # only one of them has learnt this kind of text
    assert len(sent) == 2 and not any("rat" in body for body in sent)
    assert not faults_on_screen(teacher)

    row(teacher, CY).get_by_role("button", name="Publish").click()
    expect(row(teacher, CY)).to_contain_text("Unpublish")
    results = exported(teacher)
    assert {line["nickname"] for line in results} == {ADA, BO, f"'{CY}"}
    assert [float(line["bits_per_byte"]) for line in results if line["nickname"] == ADA] == [scores[ADA]]
    names = zipfile.ZipFile(io.BytesIO(downloaded(teacher, "Models as a zip"))).namelist()
    assert len(names) == 3 and not any("/" in name for name in names)

    ada.get_by_label("Class gallery").get_by_role("button", name="Open").click()
    press(ada, "No, thanks")
    assert not faults_on_screen(ada)


def test_train_goes_on_from_a_starting_model_and_a_pupils_own_work_stays(room):
    teacher, ada, cy = room.teacher, room.ada, room.cy
    row(teacher, ADA).get_by_role("button", name="Open").click()
    expect(teacher.get_by_test_id("step")).to_have_text("30")
    show(teacher, "teach/lesson")
    press(teacher, "Use the model in hand")
    expect(teacher.get_by_label("Starting model")).not_to_have_value("")
    teacher.get_by_label("A lesson's link").fill("?steps=2&rate=0.0001")
    press(teacher, "Use the link")
    teacher.get_by_label("a seed of their own").check()
    share(teacher, "Go on from here.")

    show(ada, "train")
    before = float(ada.get_by_test_id("loss").inner_text())
    expect(ada.get_by_label("Steps", exact=True)).to_have_value("2")
    train(ada, 2)
    seed = int(ada.evaluate("JSON.parse(localStorage['chalklm.pupil.1']).membership.pupil_id")[:4], 16)
    expect(ada.get_by_label("Link to these settings")).to_have_value(re.compile(rf"seed={seed}\b"))
    assert float(ada.get_by_test_id("loss").inner_text()) < before + 0.4 < 2.8  # a new model's is above 3
    expect(cy.get_by_text("Go on from here.")).to_be_visible()
    expect(cy.get_by_test_id("step")).to_have_text("45")
    expect(cy.get_by_label("Text", exact=True).locator(":checked")).to_have_text("diary.txt")
    expect(cy.get_by_role("button", name="Use the lesson's text")).to_be_visible()


def test_pupils_are_renamed_removed_and_leave_and_the_class_is_deleted(room):
    teacher, ada, bo, cy = room.teacher, room.ada, room.bo, room.cy
    show(teacher, "teach/manage")
    expect(teacher.get_by_text("of its 5,000 MB")).to_be_visible()
    row(teacher, CY).get_by_role("button", name="Rename").click()
    row(teacher, BO).get_by_role("button", name="Remove").click()
    expect(cy.get_by_label("Your class")).to_contain_text("Cyril")
    expect(bo.get_by_text("Your work here is kept.")).to_be_visible()
    expect(bo.get_by_role("link", name="Library")).to_be_visible()
    assert step(bo) > 0

    show(cy, "class")
    with cy.expect_event("load"):
        press(cy, "Leave the class on this laptop")
    row(teacher, "Cyril").get_by_role("button", name="New personal code").click()
    renewed = teacher.get_by_text("The new personal code of Cyril").inner_text().split()[-1]
    cy.get_by_label("Personal code").fill(renewed)
    press(cy, "Come back")
    row(cy, "Hand-in").get_by_role("button", name="Delete").click()
    expect(row(cy, "Hand-in")).to_have_count(0)
    expect(row(cy, "diary.txt")).to_be_visible()
    press(cy, "Delete the backup")
    expect(cy.get_by_text("You have not handed in or backed up anything yet.")).to_be_visible()
    assert [file for file in room.api.get("/api/checkpoints").json() if file["nickname"] == "Cyril"] == []
    assert not faults_on_screen(teacher)

    press(teacher, "Delete the class")
    expect(ada.get_by_text("Your work here is kept.")).to_be_visible()
    assert step(ada) == 2 and room.api.get("/api/checkpoints").json() == []
    press(teacher, "Sign out")
    teacher.get_by_label("Teacher's secret").fill("wröng")
    press(teacher, "Sign in")
    expect(teacher.get_by_role("alert")).to_contain_text("not a teacher's secret")
    teacher.get_by_label("Teacher's secret").fill(room.secret)
    press(teacher, "Sign in")
    expect(teacher.get_by_role("button", name="Start the class")).to_be_visible()
