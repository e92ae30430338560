"""The manual's links lead somewhere, and the README lists every page."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1].resolve()
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")])


def prose(page):
    return re.sub("```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def local_links(text):
    return [x for x in re.findall(r"\]\(([^)\s]+)\)", text) if not re.match("[a-z]+:", x)]


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_and_anchor_resolves(page):
    assert [link for link in local_links(prose(page)) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    table = prose(ROOT / "README.md").partition("## Manual")[2].partition("\n## ")[0]
    listed = {ROOT / link for link in local_links(table)}
    assert set(PAGES) - listed == {ROOT / "README.md"}


def test_the_files_that_contributing_names_exist():
    folders = "service", "training", "tests"
    files = [x.as_posix() for folder in folders for x in (ROOT / folder).rglob("*.[pj][ys]")]
    named = re.findall(r"`([\w/]+\.(?:py|js))`", prose(ROOT / "CONTRIBUTING.md"))
    assert named and [x for x in named if not any(f.endswith(f"/{x}") for f in files)] == []
