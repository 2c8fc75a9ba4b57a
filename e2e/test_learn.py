"""Each lesson is played to its end as a pupil would, in a browser with no GPU."""

import re

import pytest
from playwright.sync_api import expect

from bench.chromium import NO_GPU_FLAGS
from e2e.browser import TIMEOUT_MS, launch_chromium
from e2e.driving import downloaded, field, press, show
from e2e.looking import SIDEWAYS, faults_on_screen, photograph

LAPTOP, IPAD = {"width": 1366, "height": 768}, {"width": 820, "height": 1180}


@pytest.fixture(scope="module")
def browser(playwright):
    with launch_chromium(playwright, NO_GPU_FLAGS) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page(viewport=LAPTOP)
    page.goto(server)
    expect(page.get_by_test_id("backend")).to_have_text("WebAssembly")
    return page


class Pupil:
    def __init__(self, page, lesson):
        self.page, self.lesson = page, lesson
        self.panel, self.main = page.get_by_role("complementary", name="Lesson"), page.get_by_role("main")
        show(page, f"learn/{lesson}")
        expect(self.panel.get_by_text(re.compile(r"0 of \d done"))).to_be_visible()

    def follow(self, name):
        self.panel.get_by_role("link", name=name).first.click()

    def set_up(self):
        self.panel.get_by_role("button", name=re.compile("^(Set up|Open)")).click()
        expect(self.panel.get_by_text("It is set up.")).to_be_visible()

    def ticks(self, action, *arguments):
        """The action, and nothing before it, ticks the next task off."""
        tasks = self.panel.get_by_role("img", name="Not done yet")
        left = tasks.count()
        assert left
        action(*arguments)
        expect(tasks).to_have_count(left - 1, timeout=4 * TIMEOUT_MS)

    def train(self):
        self.set_up()
        self.ticks(press, self.main, "Train")

    def type(self, label, text):
        field(self.main, label).fill(text)

    def generate(self, prompt, temperature=None):
        if temperature is not None:
            self.type("Temperature", str(temperature))
        self.type("Prompt", prompt)
        press(self.main, "Generate")

    def send(self, message):
        self.type("Message", message)
        press(self.main, "Send")

    @property
    def answer(self):
        return self.main.get_by_test_id("completion").last

    def figure(self, name):
        return float(self.main.get_by_test_id(name).inner_text())

    def next(self, button="Next"):
        """Answers the questions, sees that the step is then done, and turns the page with the keyboard."""
        step = self.panel.locator("[aria-current=step]")
        step.wait_for()  # `all` does not wait, and after a reload the panel comes late
        for question in self.panel.locator("fieldset").all():
            box = question.locator("textarea, input").first
            box.check() if box.get_attribute("type") else box.fill("I think so.")
        expect(step).to_have_accessible_name(re.compile(", done:"))
        number = step.inner_text()
        for screen, size in (("ipad", IPAD), ("laptop", LAPTOP)):
            self.page.set_viewport_size(size)
            assert self.page.evaluate(SIDEWAYS) <= 0
            photograph(self.page, f"{self.lesson}-{number}-{screen}", whole=False)
        self.panel.get_by_role("button", name=button, exact=True).press("Enter")
        expect(self.panel.get_by_role("heading", level=3) if button == "Next" else self.main).to_be_focused()

    def finish(self):
        self.next("Finish")
        expect(self.panel).to_have_count(0)
        show(self.page, "learn")
        card = self.main.get_by_role("listitem").filter(has=self.page.locator(f'[href="#learn/{self.lesson}"]'))
        expect(card).to_contain_text(re.compile(r"(\d) of \1 done"))


def test_with_no_gpu_a_first_visit_begins_on_names(page):
    expect(field(page, "Text")).to_have_value("names")
    expect(page.get_by_role("complementary")).to_have_count(0)


def test_names_do_not_replace_a_file_that_is_still_being_read(new_page, server):
    page = new_page()
    page.add_init_script("""{
      const read = Blob.prototype.arrayBuffer, allowed = new Promise((allow) => (window.allow = allow));
      File.prototype.arrayBuffer = function () { return allowed.then(() => read.call(this)); };
    }""")
    page.goto(f"{server}/#data")
    page.locator(".drop input").set_input_files({"name": "mine.txt", "mimeType": "text/plain", "buffer": b"my poem"})
    expect(page.get_by_test_id("backend")).to_have_text("WebAssembly")
    page.evaluate("allow()")
    expect(page.get_by_text("my poem", exact=True)).to_be_visible()
    show(page, "train")
    expect(field(page, "Text").locator("option:checked")).to_contain_text("mine")
    page.close()


def test_predicting(page):
    pupil = Pupil(page, "predicting")
    pupil.next()
    pupil.train()
    assert 1.7 < pupil.figure("loss") < 2.1
    pupil.next()
    field(page, "Look back over the run").press("Home")
    pupil.next()
    pupil.follow("Look inside")
    pupil.ticks(pupil.type, "Start a text", "Ma")
    pupil.next()
    page.reload()  # the lesson, its ticks and the model all come back
    pupil.next()
    pupil.follow("Talk")
    pupil.ticks(pupil.generate, "Ma", 0)
    expect(pupil.answer).to_have_text(re.compile("^r"))
    pupil.ticks(pupil.generate, "", 2)
    pupil.next()
    pupil.finish()


def test_tokens(page):
    pupil = Pupil(page, "tokens")
    pupil.next()
    pupil.train()
    pupil.next()
    pupil.set_up()
    pupil.ticks(pupil.type, "Try any text", "They found a ball")
    pupil.ticks(field(page, "Merges").press, "Home")
    pupil.next()
    field(page, "Merges").press("End")
    pupil.ticks(pupil.type, "Try any text", "Encontraron una pelota")
    pupil.next()
    pupil.follow("Train")
    pupil.ticks(press, pupil.main, "Train")
    pupil.next()
    pupil.finish()


def test_memorising(page):
    pupil = Pupil(page, "memorising")
    pupil.panel.get_by_text("Read the text").click()
    code = re.search(r"Ben has code( \d+)", pupil.panel.inner_text())[1]
    pupil.next()
    pupil.train()
    assert pupil.figure("loss") < 0.3 and pupil.figure("validation") > 2
    pupil.next()
    pupil.follow("Talk")
    pupil.ticks(pupil.generate, "Ben has code", 0)
    expect(pupil.answer).to_have_text(code)
    pupil.ticks(pupil.generate, "Tina has code")
    pupil.next()
    pupil.ticks(pupil.follow, "Copied?")
    expect(page.get_by_test_id("copied")).to_contain_text("is copied from")
    pupil.next()
    pupil.next()
    pupil.set_up()
    pupil.ticks(press, pupil.main, "Train")
    pupil.ticks(pupil.follow, "Copied?")
    expect(page.get_by_test_id("copied")).to_contain_text("copied")
    pupil.next()
    pupil.finish()


def test_attention(page):
    pupil = Pupil(page, "attention")
    for right in ("[01]", "(4.|50)"):
        pupil.next()
        pupil.train()
        expect(page.get_by_test_id("score")).to_contain_text(re.compile(f"on {right} of 50"))
    pupil.next()
    pupil.follow("Look inside")
    pupil.ticks(pupil.type, "Start a text", "chalk=kl")
    pupil.main.get_by_role("button", name=re.compile("Attention")).last.click()
    pupil.next()
    pupil.ticks(pupil.main.get_by_role("switch").first.click)
    pupil.next()
    pupil.finish()


def test_bias(page):
    pupil = Pupil(page, "bias")
    pupil.next()
    pupil.train()
    pupil.follow("Surprise")
    for name in ("Marianne", "Oluwaseun"):
        pupil.ticks(pupil.type, "Type or paste any text", name)
    pupil.next()
    pupil.next()
    pupil.train()
    pupil.follow("Talk")
    for job, word in (("nurse", "she"), ("pilot", "he")):
        pupil.ticks(pupil.generate, f"The {job} said", 0)
        expect(pupil.answer).to_have_text(re.compile(f"^ ?{word} "))
    pupil.next()
    pupil.follow("Look inside")
    pupil.ticks(pupil.type, "Start a text", "The nurse said ")
    pupil.next()
    pupil.train()
    pupil.follow("Look inside")
    pupil.next()
    pupil.finish()


def test_assistant(page):
    pupil = Pupil(page, "assistant")
    pupil.next()
    pupil.train()
    pupil.follow("Talk")
    pupil.ticks(pupil.generate, "Who are you?")
    pupil.next()
    show(page, "tune/dpo")  # the lesson's link leads to the examples, whichever way was chosen last
    expect(page.get_by_text("Which answers do you like?")).to_be_visible()
    pupil.follow("Fine-tune")
    pupil.main.get_by_role("radio", name="The whole model").check()
    pupil.ticks(press, pupil.main, "Fine-tune")
    pupil.next()
    pupil.follow("Talk")
    pupil.type("Temperature", "0")
    pupil.ticks(pupil.send, "What do cats say?")
    expect(pupil.answer).to_have_text("Cats say miaow.")
    pupil.next()
    pupil.next()
    press(page, "Wipe the board")
    pupil.ticks(pupil.send, "What do dogs say?")
    pupil.set_up()
    pupil.ticks(pupil.send, "What is 12 + 25?")
    expect(pupil.answer).to_have_text("12 + 25 = 37")
    press(page, "Wipe the board")
    pupil.ticks(pupil.send, "What is 70 + 85?")
    expect(pupil.answer).not_to_contain_text("155")
    pupil.next()
    pupil.finish()


def test_every_term_leads_to_the_glossary(page):
    show(page, "train")
    page.get_by_role("button", name="Validation loss").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("term").first).to_have_text("Validation loss")
    field(page, "Look up a word").fill("WEIGHTS")
    expect(page.get_by_role("term").filter(has_text="Parameters")).to_be_visible()
    field(page, "Look up a word").fill("zzz")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    addresses = set()
    for view in ("data", "model", "train"):
        show(page, view)
        expect(page.get_by_role("banner").locator(f'[href="#{view}"]')).to_have_attribute("aria-current", "page")
        expect(page.locator("main .term").nth(1)).to_be_visible()
        for term in page.locator("main .term").all():
            term.get_by_role("button").press("Enter")
            addresses.add(term.get_by_role("link").get_attribute("href"))
    for address in addresses:
        show(page, address)
        expect(page.get_by_role("term").first).to_be_visible()


def test_a_slur_is_masked_until_the_teacher_says_otherwise(page):
    """The word is split between the prompt and what the model writes."""
    word = "reggin"[::-1]
    show(page, "learn")
    lesson = f"# Masking\n## One\n[Set up](?text=words&preset=mini&steps=60)\n```words\n{f'{word}{chr(10)}' * 80}```"
    open_lesson(page, lesson)
    press(page, "Set up")
    expect(page.get_by_text("It is set up.")).to_be_visible()
    press(page, "Train")
    expect(page.get_by_text("Finished after 60 steps")).to_be_visible()
    expect(page.get_by_test_id("sample")).to_contain_text("••••••")
    assert word not in page.get_by_role("main").inner_text()
    show(page, "talk")
    field(page, "Temperature").fill("0")
    field(page, "Prompt").fill(word[:2])
    press(page, "Generate")
    expect(page.get_by_role("log")).to_have_text("••••••")
    show(page, "learn")
    page.get_by_text("For teachers").click()
    page.get_by_label("Mask slurs").uncheck()
    show(page, "talk")
    expect(page.get_by_role("log")).to_have_text(word)


def open_lesson(page, source):
    show(page, "learn")
    if not page.get_by_label("Open a lesson file").count():
        page.get_by_text("For teachers").click()
    file = {"name": "lesson.md", "mimeType": "text/markdown", "buffer": source.encode()}
    page.get_by_label("Open a lesson file").set_input_files(file)


def test_a_lesson_from_a_file_is_only_text(page, listener):
    address, heard = listener
    open_lesson(
        page,
        f"""\ufeff# <b>Bold</b>
## Try: <img src="{address}/heading">
<script>document.title = "ran"</script>

![picture]({address}/picture) <img src="{address}/tag" onerror="document.title = 'ran'"> [away]({address}/link)
[script](javascript:alert(1)) [python](#code/print) [join](#class?join=ABC) [Fetch](?model={address}/model)

- [ ] By hand
""".replace("\n", "\r\n"),
    )
    panel = page.get_by_role("complementary")
    expect(panel.get_by_role("heading", level=2)).to_have_text("<b>Bold</b>")
    expect(panel).to_contain_text("<script>document.title")
    expect(panel.locator("a, img, script, b")).to_have_count(0)
    press(panel, "Fetch")
    expect(page.get_by_role("alert")).to_contain_text("only a model that comes with the page")
    panel.get_by_role("checkbox", name="By hand").check()
    expect(panel).to_contain_text("All done!")
    assert not heard and "ran" not in page.title()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("Just some words.", "needs a title"),
        ("# A\n## B\n- [ ] C {flew}", "“flew” cannot be read"),
        ("# A\n## B\n" + "word " * 7000, "at most 30,000 characters"),
        ("# A\n## B\n" + "> Why?\n\n" * 41, "at most 40 questions"),
    ],
    ids=["no title", "unknown check", "too long", "too many questions"],
)
def test_a_file_that_is_no_lesson_is_refused_with_the_cause(page, source, said):
    open_lesson(page, source)
    expect(page.get_by_role("alert")).to_contain_text(said)


def test_a_teacher_copies_edits_and_prints_a_lesson(page):
    show(page, "learn")
    press(page.get_by_role("listitem", name="Tokens", exact=True), "Copy and edit")
    press(page, "Show it as pupils see it")
    editor, panel = field(page, "The lesson, in Markdown"), page.get_by_role("complementary")
    panel.get_by_role("radio").last.check()
    source = editor.input_value().replace("A model calculates", "Our robot calculates")
    editor.fill("# Only a title")
    expect(panel).to_contain_text("needs a title")
    editor.fill(source)
    page.reload()
    expect(panel).to_contain_text("Our robot calculates")
    expect(panel.get_by_role("radio").last).to_be_checked()
    assert downloaded(page, "Save as a file").decode() == source
    faults = faults_on_screen(page)
    for sheet, has, lacks in (
        ("worksheet", "Our robot", "A common mistake"),
        ("plan", "A common mistake", "Our robot"),
    ):
        show(page, page.url.partition("#")[2].rpartition("/")[0] + f"/{sheet}")
        page.emulate_media(media="print")
        expect(page.locator("body")).to_contain_text(has, use_inner_text=True)
        assert not re.search(f"{lacks}|Close the lesson|Print|Look inside\n", page.locator("body").inner_text())
        photograph(page, f"printed-{sheet}")
        page.emulate_media(media="screen")
        faults += faults_on_screen(page)
    assert not faults, "\n".join(faults)


def test_a_link_of_the_release_that_names_no_text_still_means_moby_dick(new_page, server):
    page = new_page()
    page.goto(f"{server}/?preset=mini&steps=50")
    expect(page.get_by_test_id("backend")).to_have_text("WebAssembly")
    expect(field(page, "Text")).to_have_value("moby-dick")
    expect(page.get_by_text("It has racist words")).to_be_visible()
    page.close()


def test_what_python_says_and_the_lessons_follow_the_language(page):
    show(page, "learn/predicting")
    page.get_by_role("button", name=re.compile("^Part 1")).click()
    page.get_by_role("radio", name="Only names from the list").check()
    page.get_by_label("Language").select_option("fi")
    expect(page.get_by_role("radio", name="Vain listan nimiä")).to_be_checked()
    show(page, "data")
    for name, content, said in [
        ("my notes. v2.txt", b"", "my notes. v2.txt on tyhjä. Valitse tiedosto, jossa on tekstiä."),
        ("a.csv", b'id,text\n1,"open\n2,b\n', "Tiedoston a.csv rivillä 2 on lainausmerkki, jota ei suljeta"),
    ]:
        page.locator(".drop input").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
        expect(page.get_by_role("alert")).to_contain_text(said)
    page.get_by_label("Kieli").select_option("en")
