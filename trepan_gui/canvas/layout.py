"""Where each node goes, for boxes of any size: top-down, or from left to right."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from trepan.tree.nodes import Node, turns_in

SIDE_GAP = 14.0
LEVEL_GAP = 34.0
# From left to right: the step from a test to the next, and the gap before the leaves.
INDENT, LEAF_GAP = 41.0, 46.0
_UNDER_GAP = 10.0
# The "yes" and "no" of an edge stand beside it, in the gap between two levels.
_EDGE_ROOM = 26.0

_Outline = list[tuple[float, float]]
"""One side of a subtree from the top down: where each band ends, and how far out it reaches."""


class Box(NamedTuple):
    """A rectangle, which is quicker to make and to read than Qt's."""

    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> float:
        """The x of the middle."""
        return self.left + self.width / 2

    @property
    def middle(self) -> float:
        """The y of the middle."""
        return self.top + self.height / 2

    @property
    def right(self) -> float:
        """The x of the right side."""
        return self.left + self.width

    @property
    def bottom(self) -> float:
        """The y of the lower side."""
        return self.top + self.height


def around(boxes: Collection[Box]) -> Box:
    """Return the smallest box that holds all of them."""
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    right, bottom = max(box.right for box in boxes), max(box.bottom for box in boxes)
    return Box(left, top, right - left, bottom - top)


def sideways_layout(
    root: Node, sizes: Mapping[int, tuple[float, float]], gap: float
) -> dict[int, Box]:
    """Return a box for each node id: the tests as an outline, and the leaves in a column beside it.

    The root is at the top left, and no edge turns back. Each test stands below its parent and is
    only indented from it, so a deep tree is hardly wider than a shallow one. A leaf is level with
    its test.
    """
    depths = {id_: len(way) for id_, way in turns_in(root).items()}
    tests = [node for node in root.walk() if node.split]
    if not tests:
        return {root.id: Box(0, 0, *sizes[root.id])}
    left = max(depths[node.id] * INDENT + sizes[node.id][0] for node in tests) + LEAF_GAP
    boxes, test_top, leaf_top = {}, 0.0, -math.inf
    for test in tests:
        width, height = sizes[test.id]
        if leaves := [child.id for child in test.children if not child.split]:
            heights = [sizes[leaf][1] for leaf in leaves]
            # Two leaves stand around their test's middle, or where that is taken, from it down.
            leaf_top = max(
                leaf_top, test_top + (height + gap - sum(heights) - gap * len(leaves)) / 2
            )
            test_top = max(test_top, leaf_top + (heights[0] - height) / 2)
        for leaf in leaves:
            boxes[leaf] = Box(left, leaf_top, *sizes[leaf])
            leaf_top += sizes[leaf][1] + gap
        boxes[test.id] = Box(depths[test.id] * INDENT, test_top, width, height)
        test_top += height + gap
    return boxes


def tidy_layout(root: Node, sizes: Mapping[int, tuple[float, float]]) -> dict[int, Box]:
    """Return a box for each node id. The middle of the root's top is at (0, 0), and "yes" is left.

    As in Reingold and Tilford's layout, two subtrees are pushed together until their outlines meet.
    Children hang directly below their own parent and not in rows, so that one long checklist does
    not stretch the whole tree.
    """
    nodes = list(root.walk())
    offsets = _offsets(nodes, sizes)
    anchors = {root.id: (0.0, 0.0)}
    boxes = {}
    for node in nodes:
        (centre, top), (width, height) = anchors[node.id], sizes[node.id]
        boxes[node.id] = Box(centre - width / 2, top, width, height)
        for child, side in zip(node.children, (-1, 1), strict=False):
            spread, drop = offsets[node.id]
            anchors[child.id] = (centre + side * spread, top + drop)
    return boxes


def _offsets(
    nodes: list[Node], sizes: Mapping[int, tuple[float, float]]
) -> dict[int, tuple[float, float]]:
    """How far to either side of each test its two children stand, and how far below its top."""
    offsets = {}
    outlines: dict[int, tuple[_Outline, _Outline]] = {}
    for node in reversed(nodes):
        width, height = sizes[node.id]
        own = [(height + _UNDER_GAP, width / 2)]
        if not node.split:
            outlines[node.id] = (own, own)
            continue
        yes_left, yes_right = outlines.pop(node.split.yes.id)
        no_left, no_right = outlines.pop(node.split.no.id)
        spread = (_clearance(yes_right, no_left) + SIDE_GAP) / 2
        # Nothing else may enter `fork`, the band that the two edges cross.
        drop = height + LEVEL_GAP
        fork = [(height, width / 2), (drop, max(width / 2, spread + _EDGE_ROOM))]
        offsets[node.id] = (spread, drop)
        outlines[node.id] = (
            _outermost(own, fork + _joined(yes_left, no_left, spread, drop)),
            _outermost(own, fork + _joined(no_right, yes_right, spread, drop)),
        )
    return offsets


def _clearance(left: _Outline, right: _Outline) -> float:
    """The least distance between the centres of two subtrees that face with these outlines."""
    needed, i, j = 0.0, 0, 0
    while i < len(left) and j < len(right):
        (left_end, left_reach), (right_end, right_reach) = left[i], right[j]
        needed = max(needed, left_reach + right_reach)
        i += left_end <= right_end
        j += right_end <= left_end
    return needed


def _joined(near: _Outline, far: _Outline, spread: float, drop: float) -> _Outline:
    """One side of two siblings: the far one shows only below the end of the near one."""
    bottom = near[-1][0]
    return [(end + drop, reach + spread) for end, reach in near] + [
        (end + drop, reach - spread) for end, reach in far if end > bottom
    ]


def _outermost(box: _Outline, rest: _Outline) -> _Outline:
    """`rest`, pushed out wherever the test's own box reaches further."""
    ((bottom, half_width),) = box
    above: _Outline = []
    for end, reach in rest:
        if end >= bottom:
            below = rest[len(above) + (end == bottom) :]
            return [*above, (bottom, max(reach, half_width)), *below]
        above.append((end, max(reach, half_width)))
    return [*above, (bottom, half_width)]
