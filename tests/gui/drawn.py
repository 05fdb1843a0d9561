"""Results made from given trees, with no model or table, as a project can be opened."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from trepan.evaluation.fidelity import ClassFidelity, Tally
from trepan.evaluation.shares import Share
from trepan.export.subject import Provenance, Source
from trepan.study.inputs import Choices
from trepan.study.presentation import Presentation, ViewState, parse_picture_options
from trepan.study.result import Result
from trepan.study.timeline import Point, Run, StepKind, Timeline
from trepan.tree.snapshots import Event, Snapshot
from trepan_gui.kit.figures import Text

AWKWARD = ("<15.75", "a & b", "年齢", "x" * 200, "many short words " * 12, "<b>bold</b>", "🙂" * 40)


def point_of(tree, **snapshot):
    """Each leaf has ten held-back rows, and agrees with the model on nine."""
    tallies = {}
    for leaf in tree.root.leaves:
        own, other = tree.classes[leaf.label], tree.classes[leaf.label - 1]
        tallies[leaf.id] = Tally(own, {own: 9, other: 1}, {}, {})
    rows = 10 * len(tallies)
    fidelity = ClassFidelity(
        Share(rows * 9 // 10, rows), tree.classes[0], Share(rows // 2, rows), tallies
    )
    plain = Snapshot(tree, 1, Event.SPLIT, "Split.", None, 0.9, None, 0, 0, False)
    return Point(replace(plain, **snapshot), fidelity, StepKind.ADVANCE, None)


def timeline_of(*points):
    sources = Provenance(Source("t.csv"), 9, 2, None, None, Source("m.py"), "script", "", (), ())
    return Timeline(Run(sources, Choices().settings, None), points)


def result_of(tree, *options, **viewing):
    point = point_of(tree)
    presentation = Presentation(tree.names, ViewState(**viewing), parse_picture_options(options))
    return Result.of(timeline_of(point), point, presentation)


def take_up(user, *points):
    """Shows the last of them."""
    user.document._growing.take_up(timeline_of(*points), points[-1])
    user.document.announce()
    return settled(user)


def settled(user):
    view = user.page("Tree").view
    QApplication.processEvents()
    user.wait(lambda: not view.motion.is_gliding)
    return view


def turn_wheel(view, point, notches):
    place, turn = QPointF(point), QPoint(0, 120 * notches)
    wheel = QWheelEvent(
        place, place, QPoint(), turn, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    )
    QApplication.sendEvent(view, wheel)


def is_in_view(view, node_id):
    return QRectF(view.rect()).contains(view.place_of(node_id))


def texts(figure):
    return [mark.text for mark in figure.marks if isinstance(mark, Text)]


def svg_texts(content):
    elements = ElementTree.fromstring(content).iter("{http://www.w3.org/2000/svg}text")
    return [element.text or "" for element in elements]


def leaves_named(*lines):
    """The numbers on cards, and those that stand before a class and its rows in a table."""
    pattern = (
        r"Leaf (\d+)|(?<!Node )(?<!> )\b(\d+) (?!leaves|cond|weak)\D[^()>]* [\d,]+ \([<\d.]+%\)"
    )
    return [int(card or row) for card, row in re.findall(pattern, " ".join(lines))]


def squeezed(*lines):
    """Without the spaces, which wrapping moves about."""
    return "".join("".join(lines).split())


def pixels(image):
    """Red, green, blue and alpha, by row and column."""
    image = image.convertToFormat(QImage.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def margins(png):
    """The white around the drawing: above, below, left and right."""
    ink = (pixels(QImage.fromData(png))[..., :3] < 250).any(axis=2)
    inked = [np.flatnonzero(ink.any(axis=axis)) for axis in (1, 0)]
    return [
        gap for at, size in zip(inked, ink.shape, strict=True) for gap in (at[0], size - at[-1])
    ]
