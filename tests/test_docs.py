"""Links in the docs resolve, the index is complete, and the pages that the source names exist."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
INDEX = ROOT / "docs/README.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCE_FOLDERS = ("grader", "tests", "templates", "exercises", "solutions", "deploy", ".ci")


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def relative_links(page):
    """The target file and the anchor of each link and image that stays in the repository."""
    for block in parse(page):
        for token in block.children or ():
            if address := token.attrGet("href") or token.attrGet("src"):
                url = urlsplit(address)
                if not url.scheme:
                    target = page.parent / unquote(url.path) if url.path else page
                    yield target.resolve(), unquote(url.fragment)


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    tokens = parse(page)
    titles = [tokens[i + 1].content for i, it in enumerate(tokens) if it.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def source_files():
    yield from (ROOT / "Dockerfile", ROOT / "pyproject.toml")
    for folder in SOURCE_FOLDERS:
        for path in (ROOT / folder).rglob("*"):
            name = path.relative_to(ROOT).as_posix()
            # A release's pinned files never change, so they may name pages that have moved.
            if path.is_file() and not re.search(r"__pycache__|^tests/released/\d", name):
                yield path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_in_the_index():
    listed = {target for target, _ in relative_links(INDEX)}
    assert set(PAGES) - listed - {ROOT / "README.md", INDEX} == set()


def test_every_page_that_the_source_names_exists():
    missing = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in source_files()
        for name in re.findall(r"(?<![\w/.])docs/[\w./-]*\w", path.read_text("utf-8", "replace"))
        if not (ROOT / name).exists()
    ]
    assert missing == []
