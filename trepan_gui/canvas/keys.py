"""Where each key takes the selection."""

from collections.abc import Iterable

from PySide6.QtCore import Qt

from trepan.tree.nodes import Tree, Turns

_Key = Qt.Key
PANS = {_Key.Key_Left: (1, 0), _Key.Key_Right: (-1, 0), _Key.Key_Up: (0, 1), _Key.Key_Down: (0, -1)}
"""With Shift, how each key moves the drawing."""

_ENTERING = (_Key.Key_Down, _Key.Key_Up, _Key.Key_Return, _Key.Key_Enter, _Key.Key_Space)
_TURNS = {_Key.Key_Down: True, _Key.Key_Y: True, _Key.Key_N: False}
_ALONG = {_Key.Key_Left: -1, _Key.Key_Right: 1}


def way_after(key: Qt.Key, way: Turns | None, tree: Tree, shown: Iterable[Turns]) -> Turns | None:
    """None for a key that does not move it. `shown` runs from left to right on each level."""
    if way is None:
        return () if key in _ENTERING else None
    if key == _Key.Key_Home:
        return ()
    if key == _Key.Key_Up:
        return way[:-1]
    if key in _TURNS:
        below = (*way, _TURNS[key])
        return below if tree.node_at(below) else way
    if key in _ALONG:
        level = [each for each in shown if len(each) == len(way)]
        place = level.index(way) + _ALONG[key] if way in level else -1
        return level[place] if 0 <= place < len(level) else way
    return None
