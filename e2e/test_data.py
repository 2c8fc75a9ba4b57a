"""The Data view, with every format read in Pyodide."""

import json

import pytest
from playwright.sync_api import expect

from e2e.driving import downloaded, press
from tests.data.samples import PNG, ROWS, as_csv, as_parquet, as_pdf, as_zip, every_format

SMALL = "backend=numpy&preset=tiny&layers=1&width=16&context=16"
READ = """
from chalklm.commands import data
from chalklm.errors import ChalkError

async def outcome(name):
    try:
        await data.load(session, [data.File(name, open(name, "rb").read())])
        return session.dataset.documents
    except ChalkError as error:
        return str(error)

[await outcome(name) for name in argument]
"""


def read_in_pyodide(harness, files):
    return harness.run(READ, files, list(files))


def test_every_format_is_read_in_pyodide(harness):
    formats = every_format()
    found = read_in_pyodide(harness, {name: content for name, content, _ in formats})
    assert found == json.loads(json.dumps([documents for *_, documents in formats]))


def test_bad_files_are_refused_in_pyodide(harness):
    cases = {
        "deep.json": (b"[" * 200_000, "nests more than 64"),
        "locked.pdf": (as_pdf("Hi", password="x"), "locked"),
        "scan.pdf": (as_pdf(""), "scanned"),
        "photo.txt": (PNG, "picture"),
        "cut.parquet": (as_parquet([{"text": "a"}])[:-9], "damaged"),
        "wide.parquet": (as_parquet([{"text": "a" * 100_000}] * 1001), "past the limit"),
        "empty.json": (b"[" + b"{}," * 3_000_000 + b"{}]", "2,000,000 documents"),
        "wide.csv": (b"a," * 5_000_000, "1,000 columns"),
        "bomb.zip": (as_zip({"a.txt": bytes(101 * 10**6)}), "unpacks to 101 MB"),
    }
    messages = read_in_pyodide(harness, {name: content for name, (content, _) in cases.items()})
    for (name, (_, cause)), message in zip(cases.items(), messages, strict=True):
        assert name in message and cause in message


@pytest.fixture(scope="module")
def opened(new_page, server):
    page = new_page()
    page.goto(f"{server}/?dataset=rhyme&steps=20&{SMALL}#data")
    expect(page.get_by_test_id("data-name")).to_have_text("rhyme")
    return page


@pytest.fixture
def page(opened):
    opened.evaluate("location.hash = 'data'")
    return opened


def give(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    page.locator(".drop input").set_input_files({"name": name, "mimeType": "", "buffer": content})


def documents(page):
    return page.get_by_label("How the text begins").get_by_role("listitem")


def test_the_preview_shows_its_choices_and_they_can_be_changed(page):
    give(page, "stories.csv", ("Our stories\n\n" + as_csv(ROWS, ";")).encode("cp1252"))
    expect(documents(page)).to_have_text([row[1] for row in ROWS[1:]])
    expect(page.get_by_test_id("left-out")).to_contain_text("title rows above the table")
    expect(page.get_by_label("Encoding").locator(":checked")).to_have_text("Windows-1252 (detected)")
    expect(page.get_by_label("Column", exact=True).locator(":checked")).to_have_text("text (detected)")
    expect(page.get_by_text("This text is small for this model")).to_be_visible()
    page.get_by_label("Encoding").select_option(label="Windows-1251")
    expect(documents(page).last).to_have_text("Hyvдд pдivдд")
    page.get_by_label("Column", exact=True).select_option(label="label")
    expect(documents(page)).to_have_text(list("baba"))


def test_pasted_text_stays_text_and_can_be_read_by_line(page):
    page.get_by_text("Or paste some text").click()
    page.get_by_label("Pasted text").fill("<img src=x>\n<eos> <b>b</b>")
    page.get_by_role("button", name="Use this text").click()
    expect(documents(page)).to_have_text(["<img src=x>\n<eos> <b>b</b>"])
    page.get_by_label("One document is").select_option(label="Each line")
    expect(documents(page)).to_have_text(["<img src=x>", "<eos> <b>b</b>"])


def test_a_chat_shows_what_was_left_out_and_can_be_read_in_three_ways(page):
    chat = "1/3/24, 9:00 - Al added Bo\n1/3/24, 9:01 - Al: Hi <b>?\n"
    chat += "1/3/24, 9:02 - Bo: <Media omitted>\n1/3/24, 9:03 - Bo: Yo"
    give(page, "club.txt", chat)
    expect(documents(page)).to_have_text(["Al: Hi <b>?\nBo: Yo"])
    expect(page.get_by_test_id("left-out").locator("q")).to_contain_text(["Al added Bo", "<Media omitted>"])
    expect(page.get_by_text("These are other people’s messages")).to_be_visible()
    page.get_by_label("Who plays the assistant?").select_option("Bo")
    expect(documents(page).locator("p")).to_have_text(["User: Hi <b>?", "Assistant: Yo"])
    page.reload()
    expect(documents(page).locator("p")).to_have_text(["User: Hi <b>?", "Assistant: Yo"])
    press(page, "Read as plain text")
    expect(documents(page)).to_have_text([chat])
    press(page, "Read by its format")
    expect(page.get_by_label("Who plays the assistant?")).to_have_value("Bo")


def test_a_model_of_a_chat_leaves_the_page_only_after_a_reminder(page):
    asked = []
    give(page, "long chat.txt", "1/3/24, 9:01 - Al: the cat\n1/3/24, 9:03 - Bo: the hat\n" * 30)
    expect(page.get_by_test_id("data-name")).to_have_text("long chat")
    train(page)
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.dismiss())
    files = []
    page.on("download", lambda download: files.append(download))
    press(page, "Download")
    page.reload()
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.accept())
    assert downloaded(page, "Download")[:2] == b"PK"
    assert ["chat with other people" in question for question in asked] == [True, True] and len(files) == 1


def test_a_gutenberg_licence_is_cut_with_a_click(page):
    edge = "*** {} OF THE PROJECT GUTENBERG EBOOK OWLS ***"
    give(page, "owls.txt", f"Owls, by Al\n{edge.format('START')}\nOwls hunt.\n{edge.format('END')}\nThe licence")
    press(page, "Cut them")
    expect(documents(page)).to_have_text(["Owls hunt."])
    expect(page.get_by_test_id("left-out")).to_contain_text("Project Gutenberg's licence")


def test_a_refused_file_keeps_the_text_before_it(page, tmp_path):
    give(page, "good.txt", "kept")
    expect(documents(page)).to_have_text(["kept"])
    give(page, "bad.jsonl", '{"text": "a"}\n{"text": ')
    expect(page.get_by_role("alert")).to_contain_text("bad.jsonl, line 2")
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(10**8 + 1)
    page.locator(".drop input").set_input_files(tmp_path / "huge.txt")
    expect(page.get_by_role("alert")).to_contain_text(
        "huge.txt brings the data to 100,000,001 bytes, and the limit is 100 MB"
    )
    give(page, "words.csv", "english,french\nthe cat,le chat\nthe dog,le chien\n")
    expect(page.get_by_role("alert")).to_contain_text("which column of words.csv")
    expect(documents(page)).to_have_text(["kept"])
    page.get_by_label("Which column holds the text?").select_option("french")
    expect(documents(page)).to_have_text(["le chat", "le chien"])


def test_long_reading_shows_progress_and_can_be_cancelled(page):
    give(page, "good.txt", "kept")
    expect(documents(page)).to_have_text(["kept"])
    give(page, "long.csv", "id,text\n" + "1,a\n" * 1_900_000)
    expect(page.get_by_role("progressbar", name="Reading")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("progressbar")).to_be_hidden()
    expect(page.get_by_test_id("data-name")).to_have_text("good")


def test_tokens_vocabulary_and_merges(page):
    tokens, box = page.get_by_test_id("tokens").locator(".token"), page.get_by_label("Try any text")
    box.focus()
    give(page, "hats.txt", "the cat the hat the" + " the" * 40)
    expect(tokens).to_have_count(160)  # the start of the new text
    expect(box).to_be_focused()  # so whoever was typing can go on
    box.fill("the ☃")
    expect(tokens).to_have_text(["t", "h", "e", "·", "☃"])
    expect(tokens.last).to_have_attribute("title", "not in the vocabulary")
    page.get_by_label("Cut the text into").select_option("bpe")
    expect(page.get_by_text("the vocabulary has 270 tokens, not 2000")).to_be_visible()
    expect(tokens).to_have_text(["the", "·", "\\xe2", "\\x98", "\\x83"])
    expect(page.get_by_role("list", name="Vocabulary").get_by_role("listitem").first).to_have_text("·the 42")
    box.fill("the")
    page.get_by_role("slider", name="Merges").fill("0")
    expect(tokens).to_have_text(["t", "h", "e"])
    page.get_by_role("button", name="Next merge").click()
    expect(page.get_by_test_id("merge")).to_have_text("h + e = he seen 43 times")
    expect(tokens).to_have_text(["t", "he"])
    train(page)
    expect(page.get_by_test_id("sample")).to_contain_text("the")


def test_a_task_is_scored_while_it_trains(page):
    page.get_by_role("radio", name="Sorting").check()
    expect(page.get_by_test_id("documents")).to_have_text("8,000")
    train(page)
    expect(page.get_by_test_id("score")).to_contain_text("of 50 questions that it has never seen")


def train(page):
    page.evaluate("location.hash = 'train'")
    button = page.get_by_role("button", name="Train", exact=True)
    button.click()
    expect(page.get_by_test_id("step")).to_have_text("20")
    expect(button).to_be_visible()
