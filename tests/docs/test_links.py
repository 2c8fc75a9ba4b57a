"""Links within the manual lead somewhere."""

import re

from tests.docs.pages import PAGES, ROOT, each_page, prose


def targets(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    found = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r"(?m)^\[[^\]]+\]: (\S+)", text)
    for path, _, anchor in (link.partition("#") for link in found if not re.match(r"\w+:", link)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_resolve(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in targets(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_each_page_and_each_picture_is_shown():
    assert set((ROOT / "docs").glob("*.md")) <= {path for path, _ in targets(ROOT / "README.md")}
    assert set((ROOT / "docs" / "images").iterdir()) <= {path for page in PAGES for path, _ in targets(page)}
