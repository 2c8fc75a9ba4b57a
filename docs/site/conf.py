"""Sphinx's settings. The pages are plain Markdown, so that they also read well in the repository."""

import re
from typing import Any

project = "ChalkLM"
html_title = "ChalkLM manual"
extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 4
smartquotes = False  # it would turn a flag's two hyphens into a dash
copybutton_exclude = ".gp, .go"  # a console's prompts and output

html_theme = "furo"
templates_path = ["templates"]
html_static_path = ["static", "../../node_modules/@fontsource-variable/figtree/files/figtree-latin-wght-normal.woff2"]
html_css_files = ["manual.css"]
html_favicon = "../../app/static/shell/logo.svg"
html_sidebars = {
    "**": [f"sidebar/{part}.html" for part in ("brand", "search", "scroll-start", "navigation", "scroll-end")]
}
html_copy_source = html_use_index = html_show_copyright = False


def _colours(page: str, sunken: str, ink: str, muted: str, line: str, accent: str) -> dict[str, str]:
    """As in the page's styles/tokens.css."""
    colours = {"background-primary": page, "background-secondary": sunken, "background-border": line}
    colours |= {"foreground-primary": ink, "foreground-secondary": muted, "foreground-muted": muted}
    colours |= dict.fromkeys(("brand-primary", "brand-content", "brand-visited"), accent)
    return {f"color-{name}": value for name, value in colours.items()}


html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": _colours("#fffefb", "#f6f3ea", "#1d2a26", "#56645e", "#e2ddcd", "#1c6b53"),
    "dark_css_variables": _colours("#1a2622", "#111a17", "#edeee6", "#a3b3ab", "#2c3b36", "#83d6b2"),
}
MOVED = {"../CHANGELOG.md": "changelog.md", "../app/static/languages/en/glossary.md": "glossary.md", "](docs/": "]("}


def _adapt(app: Any, name: str, source: list[str]) -> None:
    """Links follow the files that move in among the pages, and the first page's lists become the navigation."""
    for outside, inside in MOVED.items():
        source[0] = source[0].replace(outside, inside)
    if name == "index":
        for title, body in re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", source[0]):
            pages = "".join(f"{page}\n" for page in re.findall(r"(?m)^- \[.*?\]\((\S+?)\.md\)", body))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{pages}```\n"


def setup(app: Any) -> None:
    app.connect("source-read", _adapt)
