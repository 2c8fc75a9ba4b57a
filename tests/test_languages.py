"""Every language has every message, and a translated lesson does what the English one does."""

import re
import subprocess
import sys
from pathlib import Path

import polib
import pytest

ROOT = Path(__file__).parents[1]
LANGUAGES = ROOT / "app" / "static" / "languages"
TRANSLATED = [path for path in sorted(LANGUAGES.glob("*/lessons/*.md")) if path.parts[-3] != "en"]


def test_every_message_is_translated():
    done = subprocess.run([sys.executable, ROOT / "scripts" / "messages.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def lesson_id(path):
    return f"{path.parts[-3]}-{path.stem}"


def skeleton(path):
    """Its parts, questions, options, tasks, links and texts, in order. Answers are kept by their place."""
    marks = r"^## |^> - |^> (?=\w|\W)|^- \[ \] |\]\(.*?\)|\{\w+|^---$|^```.*?^```"
    return re.findall(marks, path.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("path", TRANSLATED, ids=lesson_id)
def test_a_translated_lesson_has_the_shape_of_the_english_one(path):
    assert skeleton(path) == skeleton(LANGUAGES / "en" / "lessons" / path.name)


def terms(path):
    headings = re.findall(r"^## (.+?)(?: \((.+)\))?$", path.read_text("utf-8"), re.MULTILINE)
    return {(english or term).lower().replace(" ", "-") for term, english in headings}


def test_each_glossary_has_every_term_that_a_lesson_or_the_english_one_has():
    lessons = "".join(path.read_text("utf-8") for path in LANGUAGES.glob("*/lessons/*.md"))
    english = terms(LANGUAGES / "en" / "glossary.md")
    assert set(re.findall(r"#learn/glossary/([\w-]+)", lessons)) <= english
    for path in LANGUAGES.glob("*/glossary.md"):
        assert terms(path) == english


@pytest.mark.parametrize("path", [*sorted(LANGUAGES.glob("en/lessons/*.md")), *TRANSLATED], ids=lesson_id)
def test_what_a_lesson_puts_in_bold_is_in_the_page(path):
    """A lesson names controls by their words, which can change. Words in lower case are only stressed."""
    language = path.parts[-3]
    entries = polib.pofile(str(LANGUAGES / ("fi" if language == "en" else language) / "messages.po"))
    words = {entry.msgid if language == "en" else entry.msgstr for entry in entries}
    bold = re.findall(r"\*\*(.+?)\*\*", path.read_text("utf-8"))
    assert {name for name in bold if name[0].isupper()} <= words
