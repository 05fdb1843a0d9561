"""The report's drawings: the kept charts, and the tree, in parts if no page holds it legibly."""

import heapq
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtGui import QPaintDevice, QPainter

from trepan.charts import Chart
from trepan.export.report.blocks import Drawing, Picture
from trepan.study.presentation import PictureOptions
from trepan.study.result import Result
from trepan.tree.nodes import Node, Tree
from trepan_gui.canvas.arrangement import Arrangement, Arranger
from trepan_gui.canvas.cards import node_name
from trepan_gui.canvas.pictures import paint_tree, picture_file
from trepan_gui.canvas.report_pdf import WIDTH, picture_room, scale_to_fit
from trepan_gui.kit.chart import ChartPainter
from trepan_gui.kit.chart_view import chart_height, paint_result
from trepan_gui.kit.figures import svg_file
from trepan_gui.kit.tasks import StagedWork
from trepan_gui.kit.theme import LIGHT, NEAR

# A condition is then 7 points high.
LEGIBLE = 0.67

_DRAWING = "Drawing the tree"
_WHOLE = "The whole tree."


class TreePart(NamedTuple):
    """As much of a tree as one page or slide holds."""

    top: Node
    folded: set[int]
    """The ids of the nodes at which other parts go on."""
    caption: str


def tree_pictures(result: Result) -> StagedWork[list[Picture]]:
    """Return the tree's pictures, whatever the picture options and the folds on screen."""
    yield _DRAWING
    plain = replace(result.presentation, picture=PictureOptions(caption=False))
    whole = _drawing_in(picture_file(replace(result, presentation=plain), ".svg", 1)[0])
    for sideways in (False, True):
        if scale_to_fit(whole, sideways=sideways) >= LEGIBLE:
            return [Picture(whole, _WHOLE, sideways)]
    parts = yield from _parts(result)
    if len(parts) == 1:
        return [replace(parts[0], caption=_WHOLE)]
    outline = f"The whole tree in outline. It follows in {len(parts)} parts, at a size for reading."
    return [Picture(whole, outline), *parts]


def chart_drawings(charts: Iterable[Chart]) -> StagedWork[list[tuple[Chart, Drawing | None]]]:
    """Return each chart with its drawing, or with None if it is words alone."""
    drawn = []
    for chart in charts:
        yield "Drawing the plots"
        drawn.append((chart, _chart_drawing(chart) if chart.is_drawn else None))
    return drawn


def _chart_drawing(chart: Chart) -> Drawing:
    height = chart_height(chart, WIDTH)
    size = QSize(WIDTH, min(height, picture_room(sideways=False)[1]) if chart.graph else height)
    return _painted(lambda painter: paint_result(chart, ChartPainter(painter, size, LIGHT)), size)


def _parts(result: Result) -> StagedWork[list[Picture]]:
    width, height = picture_room(sideways=False)
    room = width / LEGIBLE - 2 * NEAR, height / LEGIBLE - 2 * NEAR

    def arranged(top: Node, folded: set[int]) -> Arrangement:
        return Arranger(result.tree, LIGHT, folded, top, rules=result.rules).to_fit((width, height))

    parts = yield from tree_parts(result.tree, lambda *part: arranged(*part).zoom_to_fit(room) >= 1)
    return [Picture(_drawn(arranged(top, folded)), caption) for top, folded, caption in parts]


def tree_parts(tree: Tree, fits: Callable[[Node, set[int]], bool]) -> StagedWork[list[TreePart]]:
    """Cut a tree into parts. `fits` says whether a page holds a node's subtree, so folded."""
    tops, parts = [tree.root], []
    for number, top in enumerate(tops, 1):
        folded = yield from _pageful(tree, top, fits)
        start = f"from {node_name(top).lower()} on" if number > 1 else "the start of the tree"
        sentences = [f"Part {number}: {start}."]
        for node in (node for node in top.walk() if node.id in folded):
            tops.append(node)
            sentences.append(f"{node_name(node)} goes on in part {len(tops)}.")
        parts.append(TreePart(top, folded, " ".join(sentences)))
    return parts


def _pageful(tree: Tree, top: Node, fits: Callable[[Node, set[int]], bool]) -> StagedWork[set[int]]:
    """The nodes to fold, so that as much below `top` as fits is shown.

    Small subtrees are unfolded first, or each would need a part of its own.
    """
    folded, waiting = {top.id}, [(0, top.id)]
    while waiting:
        yield _DRAWING
        node = tree.nodes[heapq.heappop(waiting)[1]]
        below = [(child.size, child.id) for child in node.children if child.split]
        opened = folded - {node.id} | {id_ for _, id_ in below}
        if node.id == top.id or fits(top, opened):
            folded = opened
            for entry in below:
                heapq.heappush(waiting, entry)
    return folded


def _drawn(arrangement: Arrangement) -> Drawing:
    area = arrangement.area
    width, height = (math.ceil(side + 2 * NEAR) for side in (area.width, area.height))

    def paint(painter: QPainter) -> None:
        painter.translate(NEAR - area.left, NEAR - area.top)
        paint_tree(painter, arrangement, LIGHT, 1)

    return _painted(paint, QSize(width, height))


def _painted(paint: Callable[[QPainter], None], size: QSize) -> Drawing:
    def paint_on(device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            paint(painter)

    return _drawing_in(svg_file(size, paint_on))


def _drawing_in(svg: bytes) -> Drawing:
    found = re.search(r'viewBox="0 0 (\S+) (\S+)".*?(<g\b.*)</svg>', svg.decode(), re.DOTALL)
    assert found
    # Neither pattern can match a user's text, in which < and " are escaped.
    markup = re.sub(r'<g\b[^>]*>\s*</g>\s*|\sfont-family="[^"]*"', "", found[3])
    return Drawing(float(found[1]), float(found[2]), markup)
