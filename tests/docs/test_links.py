"""Links within the manual lead somewhere."""

import re
from urllib.parse import urlsplit

from bench.paths import SITE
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


def test_the_first_page_lists_each_page_and_each_picture_is_shown():
    index = ROOT / "docs" / "index.md"
    assert set(PAGES) - {index, ROOT / "README.md"} <= {path for path, _ in targets(index)}
    assert set((ROOT / "docs" / "images").iterdir()) <= {path for page in PAGES for path, _ in targets(page)}


def test_links_resolve_in_the_built_site_which_loads_nothing_from_elsewhere():
    pages = {path: path.read_text("utf-8") for path in (SITE / "help").rglob("*.html")}
    assert len(pages) > len(PAGES)
    for page, html in pages.items():
        assert not re.search(r'<script(?! src=)|<(?:script|link|img)[^>]*="(?:https?:)?//', html), page.name
        for link in re.findall(r'<\w[^<>]* (?:href|src)="(?!https:)([^"]*)"', html):
            parts = urlsplit(link)
            target = (page.parent / parts.path).resolve() if parts.path else page
            assert target.exists() and target.is_relative_to(SITE), (page.name, link)
            assert not parts.fragment or f'id="{parts.fragment}"' in pages[target], (page.name, link)
