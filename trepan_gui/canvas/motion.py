"""The camera, and the animation of camera and nodes to their new places."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEasingCurve, QObject, QPointF, QRectF, QVariantAnimation, Signal

from trepan.tree.nodes import Turns
from trepan_gui.canvas.arrangement import Edge, PlacedNode, Point
from trepan_gui.canvas.layout import Box

LEAST_ZOOM, MOST_ZOOM = 0.01, 4.0
_MILLISECONDS = 240

Nodes = Mapping[Turns, PlacedNode]


class Camera(NamedTuple):
    """The zoom and the position of the view. The drawing's origin is at (x, y) in it."""

    zoom: float = 1
    x: float = 0
    y: float = 0

    @staticmethod
    def centred(box: Box, zoom: float, view: QRectF) -> "Camera":
        """Return the camera that has a box in the middle of the view."""
        zoom = min(max(zoom, LEAST_ZOOM), MOST_ZOOM)
        shift = view.center() - QRectF(*box).center() * zoom
        return Camera(zoom, shift.x(), shift.y())

    def in_view(self, box: Box) -> QRectF:
        """Return where a box of the drawing is in the view."""
        zoom = self.zoom
        return QRectF(*(each * zoom for each in box)).translated(self.x, self.y)

    def in_drawing(self, point: QPointF) -> QPointF:
        """Return where a point of the view is in the drawing."""
        return (point - QPointF(self.x, self.y)) / self.zoom

    def panned(self, right: float, down: float) -> "Camera":
        """Return the camera with the drawing moved by so many pixels."""
        return Camera(self.zoom, self.x + right, self.y + down)

    def zoomed_at(self, point: QPointF, factor: float) -> "Camera":
        """Return the camera scaled about a point of the view."""
        zoom = min(max(self.zoom * factor, LEAST_ZOOM), MOST_ZOOM)
        shift = point - self.in_drawing(point) * zoom
        return Camera(zoom, shift.x(), shift.y())

    def showing(self, box: Box, view: QRectF, margin: float) -> "Camera":
        """Moved no further than it must be. Of a box that is too large, the top left shows."""
        seen = self.in_view(box)
        return self.panned(
            _nudge(seen.left(), seen.right(), view.width(), margin),
            _nudge(seen.top(), seen.bottom(), view.height(), margin),
        )


def _nudge(start: float, end: float, length: float, margin: float) -> float:
    if start >= 0 and end <= length:
        return 0
    margin = max(0, min(margin, (length - (end - start)) / 2))
    return max(margin - start, min(0, length - margin - end))


class Motion(QObject):
    """Animates the view. `camera` and `nodes` are as they look at this moment."""

    moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.goal = self._start = Camera()
        self._places: Nodes = {}
        self._journeys: dict[Turns, tuple[PlacedNode, PlacedNode]] = {}
        self._done = 1.0
        self._clock = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._clock.setDuration(_MILLISECONDS)
        self._clock.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._clock.valueChanged.connect(self._advance)

    @property
    def is_gliding(self) -> bool:
        """Whether the camera or the nodes are on their way."""
        return self._done < 1

    @property
    def is_rearranging(self) -> bool:
        """Whether the nodes are on their way to other places."""
        return self.is_gliding and bool(self._journeys)

    @property
    def camera(self) -> Camera:
        """The camera at this moment."""
        return Camera(*_mixed(self._start, self.goal, self._done)) if self.is_gliding else self.goal

    @property
    def nodes(self) -> Nodes:
        """The nodes at this moment, with those that are fading away."""
        if not self.is_rearranging:
            return self._places
        return {way: _blend(*ends, self._done) for way, ends in self._journeys.items()}

    def go(self, goal: Camera, places: Nodes | None = None, *, glide: bool = True) -> None:
        """Sets out from wherever the last glide has got to."""
        self._start, earlier = self.camera, self.nodes
        self.goal, self._places = goal, places or self._places
        self._clock.stop()
        if glide and earlier:
            self._journeys = {} if earlier is self._places else _journeys(earlier, self._places)
            self._clock.start()
            self._advance(0.0)
        else:
            self._advance(1.0)

    def steer(self, change: Callable[[Camera], Camera]) -> None:
        """At once, as the hand expects, while any glide goes on."""
        self._start, self.goal = change(self._start), change(self.goal)
        self.moved.emit()

    def _advance(self, done: float) -> None:
        self._done = done
        self.moved.emit()


def _journeys(earlier: Nodes, later: Nodes) -> dict[Turns, tuple[PlacedNode, PlacedNode]]:
    """New nodes come out of the nearest one above them that was there, and old ones go in."""
    sources, sinks = _nearest(later, earlier), _nearest(earlier, later)
    leaving = {
        way: (node, _tucked(node, sinks[way]))
        for way, node in earlier.items()
        # One that has all but faded is dropped, or a long drag would pile them up.
        if way not in later and node.opacity > 0.05
    }
    staying = {
        way: (earlier.get(way) or _tucked(node, sources[way]), node) for way, node in later.items()
    }
    return leaving | staying


def _nearest(ways: Iterable[Turns], nodes: Nodes) -> dict[Turns, Box]:
    """For each way, the box of the last of `nodes` along it."""
    boxes = {way: node.box for way, node in nodes.items()}
    for way in sorted(ways, key=len):
        above = way
        while above not in boxes:
            above = above[:-1]
        boxes[way] = boxes[above]
    return boxes


def _tucked(node: PlacedNode, under: Box) -> PlacedNode:
    box = node.box._replace(left=under.centre - node.box.width / 2, top=under.top)
    point = (under.centre, under.top)
    edge = node.edge and node.edge._replace(points=(point,) * 4, word_at=point)
    return PlacedNode(node.id, node.card, box, edge, 0)


def _blend(start: PlacedNode, end: PlacedNode, done: float) -> PlacedNode:
    if not done and start.card is end.card:
        return start
    centre, top, opacity = _mixed(
        (start.box.centre, start.box.top, start.opacity),
        (end.box.centre, end.box.top, end.opacity),
        done,
    )
    edge = end.edge
    if start.edge and edge:
        points = tuple(
            _point(*ends, done) for ends in zip(start.edge.points, edge.points, strict=True)
        )
        edge = Edge(points, edge.width, edge.word, _point(start.edge.word_at, edge.word_at, done))
    box = Box(centre - end.box.width / 2, top, end.box.width, end.box.height)
    return PlacedNode(end.id, end.card, box, edge, opacity)


def _point(start: Point, end: Point, done: float) -> Point:
    return start[0] + (end[0] - start[0]) * done, start[1] + (end[1] - start[1]) * done


def _mixed(start: Sequence[float], end: Sequence[float], done: float) -> list[float]:
    return [a + (b - a) * done for a, b in zip(start, end, strict=True)]
