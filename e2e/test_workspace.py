"""The page loses nothing, and does what it shows. Each test has a browser of its own."""

import io
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from e2e.driving import (
    downloaded,
    field,
    my_model,
    my_models,
    paste,
    press,
    restored_step,
    run_in_hand,
    show,
    step,
    train,
    train_and_stop,
    unfold,
)
from e2e.editing import GAINED, ORIGINAL, draft, write

LINK = "dataset=rhyme&preset=mini&width=16&batch=2&steps=10&recipe=v2&backend=wasm"
POEM = "a hen met an ox and ran home to the barn.\n" * 20
TABLE = b"first,second\n" + b"the cat sat on the mat,a rat ran at the cats\n" * 30


@pytest.fixture
def visit(new_page, server):
    pages = []

    def open_link(query=LINK, **options):
        pages.append(new_page(**options))
        pages[-1].on("dialog", lambda dialog: dialog.accept())
        pages[-1].goto(f"{server}/?{query}")
        return pages[-1]

    yield open_link
    for page in pages:
        page.context.close()


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def chosen(page, label):
    return field(page, label).locator(":checked")


def reload(page):
    """With a model in hand."""
    page.reload()
    return restored_step(page)


def names(page):
    return my_models(page).get_by_test_id("model-name")


def talk_to(page, name):
    show(page, "models")
    press(page, f"Talk to {name}")
    expect(page.locator(".board")).to_contain_text(name.lower())


def test_a_run_that_is_thrown_away_takes_nothing_else_with_it(visit):
    page = visit()
    poem = paste(page, POEM)
    show(page, "train")
    train(page, 10)
    field(page, "Text").select_option("rhyme")
    field(page, "Steps").fill("1000000")
    train_and_stop(page, 10)
    press(page, "Throw this run away")
    expect(page.locator(".model-bar")).to_contain_text(poem)
    field(page, "Steps").fill("12")
    assert reload(page) == 10
    press(page, "Keep going")
    expect(page.get_by_role("alert")).to_contain_text(f"is learning from “{poem}.txt”, but “rhyme” is chosen")
    train(page, 12, "Go on as it began")
    expect(chosen(page, "Text")).to_have_text(f"{poem}.txt")
    expect(my_models(page)).to_contain_text([f"12 steps on {poem}.txt"])
    expect(my_models(page)).to_have_count(1)
    show(page, "compare")
    expect(page.get_by_label("Name of run")).to_have_count(1)


def test_my_models_keeps_every_model_but_the_ready_ones(visit):
    page = visit()
    for steps in 1, 2, 3, 4:
        field(page, "Steps").fill(str(steps))
        train(page, steps)
        expect(page.locator(".model-bar")).to_contain_text(re.compile(rf"{steps} step{'s' * (steps > 1)}(?!s)"))
    for ready in "Helper", "Whale", "Helper":
        talk_to(page, ready)
    expect(names(page)).to_have_text(["rhyme 4", "rhyme 3", "rhyme 2", "rhyme"])
    expect(page.get_by_text("This browser may clear them")).to_be_visible()

    row = my_model(page, "rhyme 2")
    press(row, "Rename")
    field(row, "New name").fill("<i>mine")
    field(row, "New name").press("Enter")
    with page.expect_download() as download:
        press(my_model(page, "<i>mine"), "Download")
    content = download.value.path().read_bytes()
    assert json.loads(zipfile.ZipFile(io.BytesIO(content)).read("chalklm.json"))["name"] == "<i>mine"
    page.get_by_label("Choose or drop a model's files").set_input_files(file("again.zip", content))
    expect(my_model(page, "<i>mine")).to_contain_text("In hand")
    for name in "<i>mine", "rhyme 4":
        press(my_model(page, name), "Delete")
    expect(names(page)).to_have_text(["rhyme 3", "rhyme"])
    expect(page.get_by_text("to another tool")).to_be_hidden()

    page.add_init_script("if (navigator.storage) navigator.storage.persist = async () => true")
    page.reload()
    page.get_by_label("Choose or drop a model's files").set_input_files(file("again.zip", content))
    expect(names(page)).to_have_text(["<i>mine", "rhyme 3", "rhyme"])
    expect(my_model(page, "<i>mine")).to_contain_text("Opened from again.zip · 2 steps on rhyme")
    expect(page.get_by_text("This browser keeps them until")).to_be_visible()

    page.evaluate("""localStorage['chalklm.workspace.1'] = '"another pupil"'""")
    page.reload()
    expect(page.get_by_text("Every model that you train")).to_be_visible()


def test_choices_and_steering_outlive_a_reload_and_the_restored_model_can_be_measured(visit):
    page = visit(f"{LINK}&keep_best=true&validate_every=1&learning_rate=0.02")
    paste(page, "the cat sat. " * 600 + "XYZ" * 300)  # its end is held out, so the validation loss rises
    show(page, "train")
    train(page, 10)
    last = run_in_hand(page)["files"]["model.safetensors"]
    unfold(page, "More measures")
    press(page, "Use the best weights")
    expect(page.get_by_text("now has its weights from step")).to_be_visible()
    best = run_in_hand(page)["files"]["model.safetensors"]
    assert best != last
    page.get_by_label("Peak").fill("0.004")
    page.get_by_role("button", name="Change the").click()
    expect(page.get_by_label("Peak")).to_have_value("")
    field(page, "Steps").fill("77")
    poem = paste(page, POEM)
    field(page, "Cut the text into").select_option("bpe")
    show(page, "model")
    field(page, "Layers").fill("3")

    reload(page)
    expect(field(page, "Layers")).to_have_value("3")
    show(page, "data")
    expect(page.get_by_test_id("data-name")).to_have_text(poem)
    expect(field(page, "Cut the text into")).to_have_value("bpe")
    run = run_in_hand(page)
    assert run["files"]["model.safetensors"] == best and run["settings"]["rate"] == 0.004
    expect(field(page, "Steps")).to_have_value("77")
    expect(page.get_by_text("No link repeats this run")).to_be_visible()
    unfold(page, "More measures")
    press(page, "Measure weights and gradients")
    expect(page.get_by_text("On the next batch at step 10")).to_be_visible()


def test_keep_going_uses_what_is_on_screen_or_says_why_not(visit):
    page = visit()
    train(page, 10)
    field(page, "Steps").fill("23")
    train(page, 23, "Keep going")
    expect(page.get_by_test_id("goal")).to_have_text("Keep going takes rhyme to step 35.")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_focused()

    show(page, "code")
    write(page, GAINED)
    press(page, "Keep going")
    expect(page.get_by_role("alert")).to_contain_text("other Python than the editor holds")
    assert step(page) == 23
    train(page, 35, "Go on as it began")
    assert draft(page) == ORIGINAL
    field(page, "My edits").select_option("Edit 1")
    assert draft(page) == GAINED
    press(page, "Back to the original")

    show(page, "tune")
    field(page, "Steps").fill("4")
    train(page, 4, "Fine-tune")
    page.get_by_role("textbox", name="Model").first.fill("Another answer")
    press(page, "Keep going")
    expect(page.get_by_role("alert")).to_contain_text("The conversations have changed")
    assert reload(page) == 4
    press(page, "Keep going")
    train(page, 6, "Go on as it began")
    expect(page.get_by_role("textbox", name="Model").first).to_have_value("Another answer")

    press(page, "Undo the fine-tuning")
    expect(my_model(page, "rhyme")).to_contain_text(re.compile("In hand.*35 steps"))
    expect(my_model(page, "rhyme tuned")).to_contain_text("Fine-tuned from rhyme · 6 steps on your own examples")


def test_numbers_are_read_as_people_write_them_and_a_run_that_blows_up_says_so(visit):
    page = visit()
    unfold(page, "Advanced settings for the next run")
    field(page, "Learning rate").press_sequentially("0,001")
    train(page, 10)
    assert run_in_hand(page)["settings"]["rate"] == 0.001

    unfold(page, "More measures")
    field(page, "Further steps").fill("1.5")
    press(page, "Go on")
    expect(page.get_by_role("alert")).to_have_text(
        "Steps cannot be 11.5. Give a whole number from 1 to 10,000,000.", use_inner_text=True
    )
    show(page, "talk")
    expect(field(page, "Prompt")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    unfold(page, "Advanced settings")
    field(page, "Length").fill("2.5")
    press(page, "Generate")
    expect(page.get_by_role("alert")).to_contain_text("The setting “max tokens” should be a whole number")

    show(page, "train")
    unfold(page, "Advanced settings for the next run")
    field(page, "Learning rate").fill("10")
    press(page, "Train")
    expect(page.locator(".run-status")).to_contain_text("The run blew up")
    reload(page)
    expect(page.locator(".run-status")).to_contain_text("The run blew up")


def test_nothing_trains_while_the_question_about_a_column_is_open(visit):
    page = visit()
    show(page, "data")
    page.get_by_label("Drop files here").set_input_files(file("table.csv", TABLE))
    expect(page.get_by_label("Which column")).to_be_visible()
    show(page, "train")
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("First choose the column")
    assert step(page) == 0
    press(page, "Cancel")
    train(page, 10)
    expect(page.locator(".model-bar")).to_contain_text("rhyme")


def test_the_size_on_screen_is_the_one_that_trains(visit):
    page = visit("dataset=rhyme&backend=wasm")
    field(page, "Steps").fill("7")
    show(page, "device")
    steps = re.search(r"([\d,]+) steps", page.get_by_test_id("suggestion").inner_text())[1].replace(",", "")
    page.get_by_role("link", name="Use these settings").click()
    expect(field(page, "Steps")).to_have_value("")
    expect(field(page, "Steps")).to_have_attribute("placeholder", steps)

    field(page, "Size").select_option("mini")
    paste(page, "Roses are red,\nthe sky is blue")
    expect(page.get_by_text("This text is small for this model")).not_to_contain_text("smaller model")
    show(page, "model")
    field(page, "Layers").fill("2")
    show(page, "train")
    expect(chosen(page, "Size")).to_have_text("Your own shape")
    field(page, "Size").select_option("tiny")
    field(page, "Steps").fill("2")
    train(page, 2)
    assert run_in_hand(page)["context"] < 30


def test_a_run_has_one_loss_and_a_link_that_repeats_it(visit):
    page = visit(LINK.replace("steps=10", "steps=30"))
    train(page, 30)
    train(page, 45, "Keep going")
    losses = run_in_hand(page)["history"]["losses"]
    loss = f"{sum(losses[-20:]) / 20:.3f}"
    for _ in ["before", "after a reload"]:
        expect(page.get_by_test_id("loss")).to_have_text(loss)
        expect(page.get_by_role("img", name=f"to {loss} in 45 steps")).to_be_visible()
        show(page, "compare")
        expect(page.get_by_role("cell", name=loss, exact=True).first).to_be_visible()
        show(page, "train")
        field(page, "Steps").fill("5")
        reload(page)
    page.goto(f"{field(page, 'Link to this run').input_value()}&backend=wasm")
    train(page, 45)
    assert run_in_hand(page)["history"]["losses"] == losses


def test_compare_tells_two_texts_of_one_name_apart(visit):
    page = visit()
    for steps, text in (2, POEM), (3, POEM.replace("hen met an ox", "ox met a hen")):
        show(page, "data")
        page.get_by_label("Drop files here").set_input_files(file("poem.txt", text.encode()))
        expect(page.locator("main")).to_contain_text(text[:20])
        show(page, "train")
        field(page, "Steps").fill(str(steps))
        train(page, steps)
    show(page, "compare")
    expect(page.get_by_text("different texts or tokens")).to_be_visible()
    expect(page.get_by_role("group", name="What differs").get_by_role("rowheader")).to_contain_text(["Text"])


def test_each_model_has_its_own_talk(visit):
    page = visit()
    talk_to(page, "Helper")
    field(page, "Temperature").fill("0")
    field(page, "Message").fill("What is 27 + 15?")
    press(page, "Send")
    expect(page.get_by_test_id("completion")).to_have_text("27 + 15 = 42")
    unfold(page, "likeliest way to go on")
    field(page, "Tokens ahead").fill("1")
    press(page, "Search")
    expect(page.get_by_test_id("beam")).to_have_count(4)
    field(page, "Way of talking").select_option("complete")
    field(page, "Way of talking").select_option("chat")
    field(page, "Message").fill("not sent yet")

    talk_to(page, "Whale")
    expect(field(page, "Way of talking")).to_have_value("complete")
    expect(page.get_by_test_id("completion").or_(page.get_by_test_id("beam"))).to_have_count(0)
    unfold(page, "Advanced settings")
    field(page, "Length").fill("100000")
    page.get_by_role("button", name="Generate").dblclick()
    expect(page.get_by_test_id("completion")).to_have_text(re.compile(".{400}", re.DOTALL))
    press(page, "Stop")
    talk_to(page, "Helper")
    reload(page)
    expect(page.get_by_test_id("completion")).to_have_text("27 + 15 = 42")
    expect(field(page, "Message")).to_have_value("not sent yet")
    expect(field(page, "Temperature")).to_have_value("0")

    show(page, "tune")
    for steps in 1, 2:
        field(page, "Steps").fill(str(steps))
        train(page, steps, "Fine-tune")
        press(page, "Undo the fine-tuning")
    expect(names(page)).to_have_text(["helper tuned 2", "helper tuned"])


def test_adapters_come_and_go_and_no_model_is_lost(visit):
    page = visit()
    train(page, 10)
    show(page, "tune")
    page.get_by_role("textbox", name="You").first.fill("a question that is far longer than sixteen tokens")
    expect(page.get_by_text("longer than the model’s context of 16 tokens")).to_be_visible()
    field(page, "Steps").fill("2")
    train(page, 2, "Fine-tune")
    adapter = file("pets.zip", downloaded(page, "Save alone"))
    field(page, "Open an adapter").set_input_files(adapter)
    expect(page.get_by_role("group", name="tuned 2")).to_be_visible()
    show(page, "talk")
    expect(page.get_by_text("so it sees only your latest")).to_be_visible()
    show(page, "tune")
    press(page, "Undo the fine-tuning")
    expect(page.get_by_text("rhyme tuned stays in My models, with all its adapters")).to_be_visible()

    field(page, "Open an adapter").set_input_files(adapter)  # for which the vocabulary has to grow
    expect(names(page)).to_have_text(["rhyme tuned 2", "rhyme tuned", "rhyme"])
    expect(my_model(page, "rhyme")).to_contain_text("10 steps")
    press(my_model(page, "rhyme tuned"), "Open")
    expect(page.get_by_text("rhyme tuned is back")).to_be_visible()
    show(page, "tune")
    expect(page.get_by_role("group", name="tuned 2")).to_be_visible()
    for _ in "ask", "confirm":
        press(page.get_by_role("group", name="tuned", exact=True), "Merge")
    expect(page.get_by_role("group", name="tuned", exact=True)).to_have_count(0)
    field(page, "Open an adapter").set_input_files(adapter)
    expect(page.get_by_text("was trained on another model's weights")).to_be_visible()
    show(page, "train")
    train(page, 10, "Keep going")
    show(page, "compare")
    expect(page.get_by_label("Name of run")).to_have_count(3)


def test_every_edit_is_kept_and_a_link_to_the_code_leaves_the_page_as_it_is(visit):
    page = visit(f"{LINK}#code")
    for source, example in (GAINED, "bigram"), (f"{GAINED}# second\n", "gated_mlp"):
        write(page, source)
        field(page, "Start from an example").select_option(example)
        expect(field(page, "My edits")).to_have_value("")
    other = page.context.new_page()
    other.goto(page.url)
    write(other, f"{GAINED}# in another tab\n")
    other.close()
    page.reload()
    assert "inner" in draft(page)
    for edit, end in ("Edit 1", ""), ("Edit 2: A bigram model", "# second\n"), ("Edit 3", "# in another tab\n"):
        field(page, "My edits").select_option(edit)
        assert draft(page) == GAINED + end

    field(page, "Steps").fill("3")
    press(page, "Link to this code")
    page.goto(field(page, "The link").input_value())
    press(page, "No, thanks")
    expect(field(page, "Steps")).to_have_value("3")
    assert downloaded(page, "Download model.py").decode().endswith("# in another tab\n")


def test_on_a_phone_and_by_keyboard(visit):
    page = visit(viewport={"width": 360, "height": 640})
    expect(page.get_by_role("navigation", name="Main steps").get_by_role("link", name="Python")).to_be_in_viewport()
    expect(field(page, "Text").get_by_role("option", name="Brackets")).to_be_attached()
    for key in ["ArrowDown"] * 9:
        field(page, "Text").press(key)
    expect(field(page, "Text")).to_be_focused()
    field(page, "Text").select_option("rhyme")
    train(page, 10)
    expect(page.locator(".chart canvas")).to_be_in_viewport(ratio=0.9)
