"""The menus, by keyboard."""

from PySide6.QtGui import QKeySequence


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
