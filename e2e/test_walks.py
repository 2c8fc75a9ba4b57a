"""Random walks through the page, beside a plain record of what the user has done.

After each action the page must still have all of it, and each run must have used what the page showed.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from playwright.sync_api import expect

from e2e.driving import (
    eventually,
    field,
    my_model,
    my_models,
    paste,
    press,
    restored_step,
    run_in_hand,
    saves,
    show,
    train,
    train_and_stop,
)
from e2e.editing import ORIGINAL, draft, write

LINK = "dataset=rhyme&preset=mini&width=8&context=8&batch=2&steps=2&recipe=v2&backend=wasm"
WALKS, LENGTH = int(os.environ.get("CHALKLM_TEST_EXAMPLES", "2")), 22
ACTIONS = ["paste_a_text", "train", "choose_a_text", "train_and_throw_away", "change_settings", "change_the_python"]
ACTIONS += ["keep_going", "fine_tune", "reload", "undo", "close_the_tab_and_come_back", "open", "delete"]
POEMS = [f"{words} went out to sea, and came home for tea.\n" * 8 for words in ("an owl", "two cats", "my old hen")]


@dataclass(frozen=True)
class Model:
    text: str | None  # None is the conversations
    layers: int
    code: str | None
    step: int
    parent: str | None = None


class Pupil(RuleBasedStateMachine):
    def __init__(self, page, address, tried):
        super().__init__()
        self.page, self.address, self.tried, self.taken = page, address, tried, Counter()
        page.context.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{address}/?{LINK}")
        self.text, self.layers, self.steps, self.edit = "rhyme", 1, 2, None
        self.texts, self.edits, self.models, self.hand = {"rhyme": "rhyme"}, {}, {}, None

    def teardown(self):
        self.page.context.close()

    @property
    def code(self):
        return self.edits.get(self.edit)

    def start(self, button):
        """The last run may have ended in the same words, so this waits for the new one to be stored."""
        press(self.page, button)
        eventually(self.page, lambda: len(saves(self.page)) > len(self.models))
        expect(self.page.locator(".run-status")).to_contain_text("Finished")

    def add(self, wanted, model):
        self.hand = next(name for name in [wanted, *(f"{wanted} {n}" for n in range(2, 99))] if name not in self.models)
        self.models[self.hand] = model
        self.check_run()

    def check_run(self):
        run, model = run_in_hand(self.page), self.models[self.hand]
        code = run["files"]["model.py"].decode() if "model.py" in run["files"] else None
        assert (run["name"], run["source"]["name"]) == (self.hand, model.text or "your conversations")
        assert (run["layers"], run["step"], code) == (model.layers, model.step, model.code)

    def bring_on_screen(self, model):
        self.text = model.text or self.text
        if model.code != self.code:
            self.edit = next((edit for edit, code in self.edits.items() if code == model.code), None)

    @rule(data=st.data())
    def act(self, data):
        """One rule stands for every action, since Hypothesis leaves rules out of each walk and the walks are few.

        It favours the first of a list, so the actions that have been taken least come first.
        """
        self.any_of = lambda things: data.draw(st.sampled_from(list(things)))
        parent = self.hand and self.models[self.hand].parent
        needs = {
            "keep_going": self.hand,
            "fine_tune": self.hand,
            "undo": parent,
            "open": self.models,
            "delete": self.models,
        }
        action = self.any_of(sorted((name for name in ACTIONS if needs.get(name, True)), key=self.taken.__getitem__))
        self.taken[action] += 1
        self.tried.add(action)
        getattr(self, action)()

    def paste_a_text(self):
        self.text = paste(self.page, self.any_of(POEMS))
        self.texts[self.text] = f"{self.text}.txt"

    def choose_a_text(self):
        self.text = self.any_of(self.texts)
        field(self.page, "Text").select_option(label=self.texts[self.text])

    def change_settings(self):
        layers, steps = 3 - self.layers, self.any_of(range(9, 0, -1))
        field(self.page, "Steps").fill(str(steps))
        show(self.page, "model")
        field(self.page, "Layers").fill(str(layers))
        self.layers, self.steps = layers, steps

    def change_the_python(self):
        show(self.page, "code")
        field(self.page, "My edits").select_option("")
        self.edit = None if self.edit and self.any_of([True, False]) else f"Edit {len(self.edits) + 1}"
        if self.edit:
            self.edits[self.edit] = f"{ORIGINAL}# {self.edit}\n"
            write(self.page, self.code)

    def train(self):
        self.start("Train")
        self.add(self.text, Model(self.text, self.layers, self.code, self.steps))

    def train_and_throw_away(self):
        field(self.page, "Steps").fill("1000000")
        train_and_stop(self.page, 200)
        press(self.page, "Throw this run away")
        field(self.page, "Steps").fill(str(self.steps))

    def keep_going(self):
        model = self.models[self.hand]
        goal = self.steps if self.steps > model.step else -(-3 * model.step // 2)
        expect(self.page.get_by_test_id("goal")).to_contain_text(f"to step {goal}.")
        if model.text in (self.text, None) and model.code == self.code:
            train(self.page, goal, "Keep going")
        else:
            press(self.page, "Keep going")
            train(self.page, goal, "Go on as it began")
            self.bring_on_screen(model)
        self.models[self.hand] = replace(model, step=goal)
        self.check_run()

    def fine_tune(self):
        show(self.page, "tune")
        field(self.page, "Steps").fill("2")
        self.start("Fine-tune")
        self.add(f"{self.hand} tuned", replace(self.models[self.hand], text=None, step=2, parent=self.hand))

    def undo(self):
        show(self.page, "tune")
        press(self.page, "Undo the fine-tuning")
        self.hand = self.models[self.hand].parent

    def open(self):
        self.hand = self.any_of(self.models)
        press(my_model(self.page, self.hand), "Open")
        expect(self.page.get_by_text(f"{self.hand} is back")).to_be_visible()
        self.bring_on_screen(self.models[self.hand])
        self.check_run()

    def delete(self):
        name = self.any_of(self.models)
        press(my_model(self.page, name), "Delete")
        del self.models[name]
        self.hand = None if self.hand == name else self.hand
        self.models = {n: replace(m, parent=None) if m.parent == name else m for n, m in self.models.items()}

    def reload(self):
        self.page.reload()
        if self.hand:
            assert restored_step(self.page) == self.models[self.hand].step

    def close_the_tab_and_come_back(self):
        closing, self.page, self.hand = self.page, self.page.context.new_page(), None
        closing.close()
        self.page.goto(f"{self.address}/?backend=wasm")

    @invariant()
    def nothing_is_lost(self):
        page = self.page
        expect(my_models(page)).to_have_count(len(self.models))
        for name, model in self.models.items():
            text = self.texts[model.text] if model.text else "your own examples"
            expect(my_model(page, name)).to_contain_text(re.compile(rf"{model.step} steps? on {text}"))
        in_hand = my_models(page).filter(has_text="In hand").get_by_test_id("model-name")
        expect(in_hand).to_have_text([self.hand] if self.hand else [])
        show(page, "code")
        expect(field(page, "My edits").get_by_role("option")).to_have_count(len(self.edits) + 1)
        expect(field(page, "My edits").locator(":checked")).to_have_text(self.edit or re.compile("Choose|None"))
        assert draft(page) == (self.code or ORIGINAL)
        show(page, "train")
        expect(page.get_by_role("heading", level=1)).to_have_text("Teach a model to write")
        for label in self.texts.values():
            expect(field(page, "Text").get_by_role("option", name=label, exact=True)).to_be_attached()
        expect(field(page, "Text").locator(":checked")).to_have_text(self.texts[self.text])
        expect(field(page, "Steps")).to_have_value(str(self.steps))
        assert ("layers=2" in field(page, "Link to these settings").input_value()) == (self.layers == 2)
        expect(page.get_by_role("alert")).to_have_count(0)


def test_random_walks_lose_nothing_and_train_what_is_shown(new_page, server):
    plan = settings(
        max_examples=WALKS,
        stateful_step_count=LENGTH,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # shrinking would take hours
        suppress_health_check=list(HealthCheck),
    )
    tried = set()
    run_state_machine_as_test(seed(4)(lambda: Pupil(new_page(), server, tried)), settings=plan)
    assert tried == set(ACTIONS)
