"""The manual's links and the source's mentions of it lead somewhere, and its tutorial works."""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from trepan import Study

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The page's links and pictures within the repository, as pairs of a file and an anchor."""
    spans = [span for block in parsed(page) for span in block.children or ()]
    targets = [span.attrs.get("href") or span.attrs.get("src") for span in spans]
    urls = [urlsplit(target) for target in targets if target]
    return [
        ((page.parent / url.path).resolve() if url.path else page, url.fragment)
        for url in urls
        if not url.scheme
    ]


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    blocks = parsed(page)
    titles = [blocks[i + 1].content for i, each in enumerate(blocks) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in MANUAL} <= {file for file, _ in links(ROOT / "README.md")}


def test_the_pages_that_the_source_names_exist():
    folders = ("trepan", "trepan_gui", "benchmarks", "packaging")
    files = [ROOT / ".ci/run", *(file for name in folders for file in (ROOT / name).rglob("*.py"))]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    assert set(re.findall(r"docs/([\w-]+\.md)", text)) <= {page.name for page in MANUAL}


def test_the_tutorial_s_files_give_its_checklist(tmp_path):
    """If this fails, run docs/make_tutorial.py, and read the tutorial again."""
    shutil.unpack_archive(ROOT / "docs/tutorial/handover.zip", tmp_path)
    model, table, scaler = (tmp_path / name for name in ("model.pkl", "loans.csv", "scaler.pkl"))
    with Study(model, table, companions=scaler, trusted=True, max_feature_references=4) as study:
        tests = study.grow().tree.root_.tests
        assert study.summary().agreement.value > 0.92
    found = {(test.m, *sorted(each.column for each in test.conditions)) for test in tests}
    assert found == {(2, "home", "income", "late payments"), (1, "guarantor")}
