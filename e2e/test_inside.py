"""The Model and Look inside views. Their numbers are checked against NumPy, from the downloaded weights."""

import json
import re
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from playwright.sync_api import expect

from chalklm.data import build_corpus
from chalklm.generation import Sampling
from chalklm.tokenisers import tokeniser_from_json
from chalklm.training.batches import Batches
from e2e.driving import press, run_in_hand, unfold
from tests.inspection import by_hand

MARKUP = "<b>bold</b> <img src=x>"
DOCUMENTS = [f"the {a} {b} {MARKUP} {c}." for a in ("cat", "hen") for b in ("saw", "sat") for c in range(6)]
HEADS, CONTEXT, BATCH, STEPS = 2, 16, 8, 100
SETTINGS = f"preset=tiny&width=16&context={CONTEXT}&layers=2&heads={HEADS}&batch={BATCH}&dropout=0&seed=1"
PROMPT = "the hen s"


def visit(page, *names):
    for name in names:
        page.get_by_role("link", name=re.compile(rf"^(\d )?{re.escape(name)}$")).click()


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?(?:e-?\d+)?", text.replace(",", ""))]


def shows(page, read, expected, **tolerance):
    """Waits until what `read` finds on the page is `expected`."""
    for _ in range(1200):
        if read() == pytest.approx(list(expected), **tolerance):
            break
        page.wait_for_timeout(100)
    assert read() == pytest.approx(list(expected), **tolerance)


def figures(locator):
    return lambda: numbers(" ".join(locator.all_inner_texts()))


def spelt(model, token):
    return model.tokeniser.label(token).replace(" ", "·")


def begin(new_page, server, backend):
    page = new_page(reduced_motion="reduce")
    page.goto(f"{server}/?{SETTINGS}&steps={STEPS}&backend={backend}#data")
    lines = "".join(json.dumps({"text": text}) + "\n" for text in DOCUMENTS)
    file = {"name": "marked.jsonl", "mimeType": "text/plain", "buffer": lines.encode()}
    page.get_by_label("Drop files here").set_input_files(file)
    page.get_by_text(DOCUMENTS[0]).first.wait_for()
    visit(page, "Train")
    return page


@pytest.fixture(scope="module")
def page(new_page, server):
    return begin(new_page, server, "numpy")


@pytest.fixture(scope="module")
def model(page, tmp_path_factory):
    press(page, "Train")
    expect(page.get_by_role("button", name="Keep going")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download")
    download.value.save_as(path := tmp_path_factory.mktemp("inside") / "model.zip")
    with zipfile.ZipFile(path) as archive:
        weights = safetensors.numpy.load(archive.read("model.safetensors"))
        tokeniser = tokeniser_from_json(json.loads(archive.read("tokeniser.json")))
    corpus = build_corpus(DOCUMENTS, tokeniser, context=CONTEXT)
    inputs, targets, _ = Batches(corpus.train, CONTEXT, BATCH, 1).batch(STEPS)
    return SimpleNamespace(
        path=path,
        weights=weights,
        tokeniser=tokeniser,
        learnt_from=tokeniser.decode(corpus.train.tokens.tolist()),
        next_batch=np.hstack([inputs, targets[:, -1:]]),
        on=lambda text, off=(): by_hand.forward(weights, HEADS, tokeniser.encode_prompt(text), off),
        probabilities=lambda logits, *sampling: by_hand.probabilities(logits, tokeniser.allowed(), *sampling),
    )


def follow(page, text=PROMPT):
    visit(page, "Look inside")
    page.get_by_label("Start a text").fill(text)
    expect(page.get_by_role("listbox", name="Tokens")).to_have_text("<bos>" + text.replace(" ", "·"))
    expect(page.get_by_test_id("forward-pass")).to_have_attribute("aria-busy", "false")


def bars_show(page, probabilities):
    shows(
        page,
        figures(page.locator(".probability-bars button > :last-child")),
        100 * np.sort(probabilities)[::-1][:8],
        abs=0.11,
    )


def test_a_token_is_followed_stage_by_stage(page, model):
    follow(page)
    expected, vectors = model.on(PROMPT), page.locator(".vector code")
    shows(page, figures(vectors), model.weights["embedding"][model.tokeniser.encode("s")[0], :4], abs=1e-3)
    for layer in range(2):
        press(page, "Next")
        expect(page.get_by_role("heading", name=f"Layer {layer + 1}: Attention")).to_be_visible()
        page.get_by_role("button", name="Head 2").click()
        page.get_by_text("How does a head choose?").click()
        row = expected.attention[layer][1, -1]
        best = [(len(row) - 1 - n, 100 * row[n]) for n in np.argsort(-row)[:4]]
        shows(page, figures(page.get_by_test_id("match").locator("td")), np.ravel(best), abs=0.11)
        shows(page, figures(vectors), expected.attended[layer][-1, :4], abs=1e-3)
        press(page, "Next")
        shows(page, figures(page.get_by_test_id("firing")), [(expected.neurons[layer][-1] > 0).sum(), 64])
        shows(page, figures(vectors), [*expected.thought[layer][-1, :4], *expected.states[layer + 1][-1, :4]], abs=1e-3)
    press(page, "Next")
    guesses = [100 * np.sort(model.probabilities(logits[-1]))[::-1][:5] for logits in expected.guesses]
    shows(page, figures(page.locator(".lens small")), np.ravel(guesses), abs=0.11)


def test_temperature_and_top_p_move_the_bars_and_the_wheel_draws_from_them(page, model):
    follow(page)
    logits = model.on(PROMPT).logits[-1]
    page.get_by_label("Temperature").fill("3")
    bars_show(page, model.probabilities(logits, 3))
    page.get_by_label("Top-p").fill("0.7")
    bars_show(page, probabilities := model.probabilities(logits, 3, 0.7))
    expect(page.get_by_text(f"now {np.count_nonzero(probabilities)} of")).to_be_visible()
    press(page, "Draw")
    press(page, "Spin again")
    draw = Sampling(1, seed=2).draws()[0]
    token = int(np.searchsorted(probabilities.cumsum(), draw))
    expect(page.get_by_test_id("landed")).to_contain_text(f"is {draw:.3f}. The slice of “{spelt(model, token)}”")
    press(page, "Draw the next token")
    expect(page.get_by_role("option", selected=True).last).to_have_text(spelt(model, token))
    for slider in ("Temperature", "Top-p"):
        page.get_by_label(slider).fill("1")


def test_the_keyboard_alone_branches_from_an_earlier_token_and_comes_back(page, model):
    follow(page, "the cat sa")
    tokens = page.get_by_role("listbox", name="Tokens")
    for _ in "cat sa":
        tokens.press("ArrowLeft")
    expect(tokens.get_by_role("option", selected=True)).to_have_accessible_name("space")
    bars_show(page, model.probabilities(model.on("the ").logits[-1]))
    page.get_by_role("button", name=re.compile("^h ")).press("Enter")
    expect(tokens).to_have_text("<bos>the·h")
    bars_show(page, model.probabilities(model.on("the h").logits[-1]))
    page.get_by_role("group", name="Other branches").get_by_role("button").press("Enter")
    expect(tokens).to_have_text("<bos>the·cat·sa")


def switch_a_head_off(page, model):
    follow(page)
    usual, silenced = (model.probabilities(model.on(PROMPT, off).logits[-1]) for off in ((), [1]))
    bars_show(page, usual)
    press(page, "Layer 1: Attention")
    page.get_by_role("switch", name="Head 2").press("Space")
    shows(page, figures(page.get_by_text("Heads off")), [1, 50 * np.abs(usual - silenced).sum()], abs=0.11)
    shows(page, figures(page.locator(".probability-bars button > :last-child").first), [100 * silenced.max()], abs=0.11)
    press(page, "Switch all on")
    bars_show(page, usual)


def test_a_head_is_switched_off(page, model):
    switch_a_head_off(page, model)


def preview(page, model):
    visit(page, "Look inside", "One step")
    weights, windows, name = model.weights, model.next_batch, "blocks.1.mlp.up.weight"
    shows(page, figures(page.get_by_test_id("step-loss")), [by_hand.losses(weights, HEADS, windows).mean()], abs=1e-3)
    page.get_by_role("button", name="Gradients").click()
    page.get_by_label("The top left corner of").select_option(name)
    place = tuple(int(number) - 1 for number in figures(page.get_by_test_id("ringed"))())
    expected = weights[name][place], by_hand.slope(weights, HEADS, windows, name, place)
    shows(page, figures(page.locator(".corner code")), expected, rel=0.051)  # as few as two digits are shown


def test_a_step_is_walked_through(page, model):
    preview(page, model)
    window = model.next_batch[1]
    page.get_by_role("button", name=re.compile("^Batch")).click()
    page.get_by_role("radio").nth(1).check()
    expect(page.locator(".batch code").nth(1)).to_have_text("".join(map(model.tokeniser.label, window.tolist())))
    press(page, "Next")
    right = (by_hand.forward(model.weights, HEADS, window[:-1]).logits.argmax(1) == window[1:]).sum()
    shows(page, figures(page.get_by_test_id("right")), [right, CONTEXT])
    press(page, "Next")
    shows(page, figures(page.locator(".losses small")), by_hand.losses(model.weights, HEADS, [window])[0], abs=0.051)
    before, after = figures(page.get_by_test_id("step-update"))()
    assert after < before
    layer = np.concatenate([values.ravel() for name, values in model.weights.items() if name.startswith("blocks.1.")])
    cells = page.get_by_role("row", name="Layer 2").locator("td:nth-of-type(2), td:nth-of-type(4)")
    shows(page, figures(cells), [np.sqrt((layer**2).mean()), np.abs(layer).max()], rel=0.006)


def test_a_text_is_coloured_by_surprise(page, model):
    visit(page, "Look inside", "Surprise")
    page.get_by_label("Type or paste any text").fill("the <b>☃cat")
    expect(page.get_by_text("no token for them: ☃")).to_be_visible()
    shares = [model.probabilities(logits) for logits in model.on("the <b>cat").logits]
    losses = [-np.log(row[token]) for row, token in zip(shares, model.tokeniser.encode("the <b>cat"), strict=False)]
    shows(page, figures(page.get_by_test_id("mean-surprise")), [np.mean(losses)], abs=1e-3)
    text = page.get_by_role("listbox", name="Coloured by surprise")
    expect(text).to_have_text("<bos>the·<b>cat")
    text.press("End")
    expect(text.get_by_role("option", selected=True)).to_have_accessible_name(re.compile(f"loss {losses[-1]:.2f}"))
    shows(page, figures(page.locator(".ranking li > :last-child")), 100 * np.sort(shares[-2])[::-1][:5], abs=0.11)


def find_neighbours(page, model):
    visit(page, "Look inside", "Token map")
    page.get_by_label("Choose a token").select_option(label="h")
    rows = model.weights["embedding"][: model.tokeniser.size][model.tokeniser.allowed()]
    unit, h = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True),
        model.weights["embedding"][model.tokeniser.encode("h")[0]],
    )
    cosines = np.sort(unit @ h / np.linalg.norm(h))[::-1]
    shows(page, figures(page.get_by_test_id("neighbours").locator("li > :last-child")), cosines[1:7], abs=1e-3)
    return unit


def test_the_map_places_the_embeddings(page, model):
    unit = find_neighbours(page, model)
    variances = np.linalg.svd(unit - unit.mean(0))[1] ** 2
    shows(page, figures(page.get_by_test_id("kept")), [16, 100 * variances[:2].sum() / variances.sum()], abs=0.06)
    page.locator(".map text", has_text="<eos>").click()
    expect(page.get_by_role("heading", name="Most like “<eos>”")).to_be_visible()


def test_the_slider_goes_back_over_the_run(page, model):
    visit(page, "Look inside", "Growing up")
    with zipfile.ZipFile(model.path) as archive:
        first, *_, last = json.loads(archive.read("run.json"))["samples"]
    for key, sample in (("Home", first), ("End", last)):
        page.get_by_label("Moment in the run").press(key)
        expect(page.get_by_role("heading", name=f"What it wrote at step {sample['step']}")).to_be_visible()
        expect(page.get_by_test_id("marked")).to_have_text(sample["text"])
    assert first["text"] != last["text"]


def test_copied_passages_are_marked_and_their_markup_stays_text(page, model):
    visit(page, "Look inside", "Copied?")
    page.get_by_label("Opening words").fill(f"nnn {MARKUP}")
    press(page, "Write another")
    written = page.get_by_test_id("marked")
    expect(written).to_have_text(re.compile("^nnn"))
    expect(written.locator("mark").first).to_contain_text(MARKUP)
    copies = written.locator("mark").all_text_contents()
    assert all(copy in model.learnt_from and len(copy) >= 20 for copy in copies)
    share = 100 * sum(map(len, copies)) / len(written.text_content())
    shows(page, figures(page.get_by_test_id("copied")), [share], abs=0.51)
    expect(page.get_by_test_id("source").first).to_contain_text(MARKUP)
    expect(page.locator("main").locator("b, img")).to_have_count(0)


def test_a_prompt_longer_than_the_context_is_read_as_in_talk_and_is_kept(page, model):
    prompt = "the hen saw the cat sat the hen s"
    visit(page, "Talk")
    page.get_by_label("Prompt", exact=True).fill(prompt)
    page.get_by_label("Temperature").fill("0")
    press(page, "One token")
    expect(page.get_by_text(f"did not see the first {len(prompt) + 1 - CONTEXT} tokens")).to_be_visible()
    unfold(page, "Probabilities")
    expect(page.get_by_test_id("probability")).to_be_visible()
    in_talk = figures(page.get_by_test_id("probability"))()
    follow(page, prompt)
    page.get_by_label("Temperature").fill("1")
    page.get_by_label("Top-p").fill("1")
    shows(page, figures(page.locator(".probability-bars button > :last-child").first), in_talk, abs=0.11)
    expect(page.get_by_role("listbox", name="Tokens").locator("[role=option]:not(.unseen)")).to_have_count(CONTEXT)
    page.reload()
    expect(page.get_by_label("Start a text")).to_have_value(prompt)


def test_the_diagram_follows_its_dials(page, model):
    visit(page, "Model")
    vocabulary, total = len(model.weights["embedding"]), sum(values.size for values in model.weights.values())
    expect(page.get_by_test_id("parameters")).to_have_text(f"{total:,}")
    for name in ("One layer more", "Wider", "More heads"):
        press(page, name)
    larger = 2 * vocabulary * 32 + 3 * 12 * 32 * 32
    expect(page.get_by_test_id("parameters")).to_have_text(f"{larger:,}")
    shows(page, figures(page.get_by_test_id("piece-attention")), [4, CONTEXT, 32, 4096, 16.4])
    shows(page, figures(page.get_by_test_id("weights-memory")), [4 * larger / 1000], rel=0.005)
    expect(page.get_by_test_id("run-memory")).to_contain_text("B")
    page.get_by_label("Heads", exact=True).fill("5")
    expect(page.get_by_text("cannot be shared equally among 5 heads")).to_be_visible()
    press(page, "Fewer heads")
    expect(page.get_by_label("Heads", exact=True)).to_have_value("4")
    press(page, "The model in hand")
    expect(page.get_by_test_id("parameters")).to_have_text(f"{total:,}")


@pytest.mark.parametrize("backend", ["webgpu", "webgl"])
def test_each_gpu_back_end_shows_the_same_numbers(new_page, server, model, backend):
    page = begin(new_page, server, backend)
    expect(page.get_by_test_id("backend")).to_have_text(re.compile(backend, re.I))
    page.get_by_label("Open a checkpoint").set_input_files(model.path)
    switch_a_head_off(page, model)
    find_neighbours(page, model)
    preview(page, model)
    page.close()


def test_the_views_follow_a_model_as_it_learns(page, model):
    """Last, since it replaces the model."""
    visit(page, "Train")
    page.get_by_label("Steps", exact=True).fill("100000")
    visit(page, "Look inside")
    press(page, "Learn from scratch")
    expect(page.get_by_test_id("run-step")).to_contain_text("of 100,000")
    forward = page.get_by_test_id("forward-pass")
    for _ in range(2):
        expect(forward).not_to_have_attribute("data-step", forward.get_attribute("data-step"))
    press(page, "Stop")
    expect(page.get_by_role("button", name="Keep going")).to_be_visible()
    stopped = int(figures(page.get_by_test_id("run-step"))()[0])
    expect(forward).to_have_attribute("data-step", str(stopped))
    visit(page, "One step")
    press(page, "Take this step")
    expect(page.get_by_text(f"a preview of step {stopped + 2:,}.")).to_be_visible()
    usual = page.get_by_test_id("step-loss").inner_text()
    press(page, "Another batch")
    expect(page.get_by_test_id("step-loss")).not_to_have_text(usual)
    [previewed] = figures(page.get_by_test_id("step-loss"))()
    press(page, "Take this step")
    expect(page.get_by_text(f"a preview of step {stopped + 3:,}.")).to_be_visible()
    assert run_in_hand(page)["history"]["losses"][-1] == pytest.approx(previewed, abs=1e-3)
