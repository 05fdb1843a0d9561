"""The menus, by keyboard."""

import re
from pathlib import Path

from PySide6.QtGui import QKeySequence

from trepan_gui.document.feature import Step


def menus_in(menu):
    yield menu
    for action in menu.actions():
        if action.menu():
            yield from menus_in(action.menu())


def test_no_two_entries_share_a_letter_or_a_shortcut(launch):
    shortcuts = []
    for menu in menus_in(launch().window.menuBar()):
        letters = [QKeySequence.mnemonic(action.text()).toString() for action in menu.actions()]
        letters = [letter for letter in letters if letter]
        assert sorted(letters) == sorted(set(letters))
        shortcuts += [keys.toString() for action in menu.actions() for keys in action.shortcuts()]
    assert len(shortcuts) > 20
    assert sorted(shortcuts) == sorted(set(shortcuts))


def test_the_menus_have_the_entries_that_the_manual_names(launch):
    menus = menus_in(launch().window.menuBar())
    entries = {action.iconText().rstrip("…") for menu in menus for action in menu.actions()}
    pages = (Path(__file__).parents[2] / "docs").glob("*.md")
    text = " ".join(word for page in pages for word in page.read_text("utf-8").split())
    paths = re.findall(r"\*\*((?:File|Edit|Run|View) ▸ .+?)\*\*", text)
    assert len(paths) > 10
    assert {name.rstrip("…") for path in paths for name in path.split(" ▸ ")} <= entries


def test_keys_reach_every_step_and_every_page(launch):
    user = launch("--sample", "iris")
    user.press("step")
    document = user.document
    (menu,) = (each.menu() for each in user.window.menuBar().actions() if each.text() == "&View")
    keys = {action.text(): action.shortcut() for action in menu.actions()}
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    for number, step in reversed(list(enumerate(Step, 1))):
        assert keys[step] == QKeySequence(f"Ctrl+{number}")
        user.qtbot.keySequence(user.window, keys[step])
        assert document.page.startswith(f"{step}/")
    offered, seen = list(filter(document.offers, document.pages)), set()
    for _ in offered:
        user.qtbot.keySequence(user.window, keys["Next page"])
        seen.add(document.page)
    assert seen == set(offered)
