"""Shows a tree, and decides where the view looks when the tree or the room changes."""

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from trepan.tree.nodes import Turns
from trepan_gui.canvas.arrangement import WORTHWHILE, Arrangement, LayoutStyle, Room
from trepan_gui.canvas.layout import Box, around
from trepan_gui.canvas.minimap import Minimap
from trepan_gui.canvas.motion import Camera, Motion
from trepan_gui.canvas.scene import Hover, NodePainter, TreeScene
from trepan_gui.kit.theme import APART, NEAR, WIDE

ZOOM_STEP = 1.25
# A tree of one leaf should not fill the window.
_LARGEST_FIT = 1.15
# A node that is brought into view from elsewhere is made large enough to read.
_TOO_SMALL, _LEGIBLE = 0.45, 0.8
# A tree that changes its shape under the pointer must gain much by it.
_WORTHWHILE_IN_USE = 1.3


class TreeViewport(QWidget):
    """Paints a scene, and keeps the whole tree in view until the user zooms or pans.

    From then on it holds still, and keeps only the selected node in view.
    """

    zoomed = Signal(float)
    arranged = Signal()
    """The scene or its shape is new."""

    def __init__(self) -> None:
        super().__init__()
        self.scene: TreeScene | None = None
        self.arrangement: Arrangement | None = None
        self.motion = Motion(self)
        self.minimap = Minimap(self)
        self._fitting = True
        self._pointer: Hover | None = None
        self._touched: Turns | None = None
        """The node that the user is acting on here, which must not move."""
        self._corner = QPoint()
        self.motion.moved.connect(self._follow_motion)
        self.minimap.pointed.connect(self._look_at)
        self.minimap.released.connect(self._follow_motion)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumHeight(80)

    @property
    def zoom(self) -> float:
        """The scale at which the view comes to rest."""
        return self.motion.goal.zoom

    def place_of(self, node_id: int) -> QRectF | None:
        """Where a node comes to rest in the view, unless it is hidden in a folded one."""
        assert self.scene
        assert self.arrangement
        node = self.arrangement.nodes.get(self.scene.tree.turns[node_id])
        return self.motion.goal.in_view(node.box) if node else None

    def show_scene(self, scene: TreeScene, *, afresh: bool = False, glide: bool = True) -> None:
        """`afresh` is for a tree that has nothing to do with the last."""
        before, self.scene = self.scene, scene
        self._fitting |= afresh
        was_selected = before.selected if before and not afresh else None
        newly_lit = scene.lit_row is not (before.lit_row if before else None)
        if not before or afresh:
            self._fit(glide=glide and bool(before), anew=True)
        elif self._fitting:
            if (
                not scene.draws_as(before)
                or (was_selected is not None and scene.selected is None)
                or newly_lit
            ):
                self._fit(glide=glide)
        elif not scene.draws_as(before):
            self._rearrange(before, glide=glide)
        if scene.lit_row and newly_lit:
            self._bring(self._lit_area(), closer=True)
        elif scene.selected != was_selected:
            self._bring(self._selected_area(), closer=self._touched is None)
        assert self.arrangement
        self.minimap.show_tree(scene, self.arrangement)
        self._place_minimap()
        self._follow_motion()
        self.arranged.emit()

    def fit(self) -> None:
        """Show the whole tree in its best shape, and keep it whole from now on."""
        self._fitting = True
        self._fit(glide=True, anew=True, whole=True)

    def zoom_in(self) -> None:
        """Come one step closer."""
        self.zoom_at(self._focus(), ZOOM_STEP, glide=True)

    def zoom_out(self) -> None:
        """Go one step further off."""
        self.zoom_at(self._focus(), 1 / ZOOM_STEP, glide=True)

    def zoom_at(self, point: QPointF, factor: float, *, glide: bool = False) -> None:
        """Change the scale by `factor`, about a point of the view."""
        self._fitting = False
        if glide:
            self.motion.go(self.motion.goal.zoomed_at(point, factor))
        else:
            self.motion.steer(lambda camera: camera.zoomed_at(point, factor))

    def pan(self, right: float, down: float) -> None:
        """Move the drawing by so many pixels."""
        self._fitting = False
        self.motion.steer(lambda camera: camera.panned(right, down))

    def resizeEvent(self, event: QResizeEvent) -> None:
        corner = self.mapTo(self.window(), QPoint())
        shift, self._corner = self._corner - corner, corner
        if not self.scene:
            return
        if self._fitting and (self.scene.selected is None or self.zoom >= _TOO_SMALL):
            self._fit(glide=self.motion.is_gliding or self.scene.selected is not None)
            return
        area = self._selected_area() or self._lit_area()
        was_seen = area and self.motion.goal.in_view(area).intersects(
            QRectF(QPointF(), event.oldSize())
        )
        # A headline that takes another line moves this widget, but must not move the tree.
        self.motion.steer(lambda camera: camera.panned(shift.x(), shift.y()))
        if was_seen:
            self._bring(area, closer=False)
        self._place_minimap(anew=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.scene:
            return
        camera = self.motion.camera
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.scene.theme.paper))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(camera.x, camera.y)
            painter.scale(camera.zoom, camera.zoom)
            if self.arrangement and not self.motion.is_rearranging:
                self.arrangement.headings.paint(painter)
            nodes = NodePainter(
                painter, self.scene, camera.zoom, self._pointer, moving=self.motion.is_gliding
            )
            nodes.paint(self.motion.nodes, self._seen(camera))
            painter.resetTransform()
            # A tree that runs out of the view would else run into the words above and below.
            for top in (0, self.height() - 1) if self.minimap.isVisible() else ():
                painter.fillRect(0, top, self.width(), 1, QColor(self.scene.theme.line))

    def _room(self) -> Room:
        # The badge of a leaf that waits to be split may stand beyond the tree's area.
        side = WIDE + NEAR if self.scene and self.scene.turns else APART
        return max(self.width() - 2 * side, 1), max(self.height() - NEAR, 1)

    def _seen(self, camera: Camera) -> QRectF:
        far = QPointF(self.width(), self.height())
        return QRectF(camera.in_drawing(QPointF()), camera.in_drawing(far))

    def _focus(self) -> QPointF:
        """What the buttons zoom on: the selected node while it is in view, or else the middle."""
        view, area = QRectF(self.rect()), self._selected_area()
        middle = self.motion.goal.in_view(area).center() if area else view.center()
        return middle if view.contains(middle) else view.center()

    def _fit(self, *, glide: bool, anew: bool = False, whole: bool = False) -> None:
        """In the last shape while that suits, unless `anew`.

        Of a tree too large to read it shows what is lit or selected, unless it must be `whole`.
        """
        if scene := self.scene:
            room = self._room()
            liked = self.arrangement.style if self.arrangement and not anew else LayoutStyle()
            gain = WORTHWHILE if anew or scene.selected is None else _WORTHWHILE_IN_USE
            self.arrangement = made = scene.arranger().to_fit(room, liked, gain)
            zoom = min(made.zoom_to_fit(room), _LARGEST_FIT)
            self.minimap.show_tree(scene, made)
            camera = Camera.centred(made.area, zoom, QRectF(self.rect()))
            self._pointer = None
            self.motion.go(camera, made.nodes, glide=glide)
            if not whole:
                self._bring(self._lit_area() or self._selected_area(), closer=True)
            self.arranged.emit()

    def _rearrange(self, before: TreeScene, *, glide: bool) -> None:
        """In the same shape, around the node that the user is working on."""
        scene, old, camera = self.scene, self.arrangement, self.motion.goal
        assert scene
        assert old
        new = scene.arranger().in_style(old.style)
        self.arrangement = new
        way = scene.selected if self._touched is None else self._touched
        if way is None or way not in old.nodes or way not in new.nodes:
            self.motion.go(camera, new.nodes, glide=glide)
            return
        was, now, view = old.nodes[way].box, new.nodes[way].box, QRectF(self.rect())
        if camera.in_view(was).intersects(view):
            zoom = camera.zoom
            camera = camera.panned((was.centre - now.centre) * zoom, (was.top - now.top) * zoom)
            children = [(*way, True), (*way, False)]
            opened = children[0] in new.nodes and children[0] not in old.nodes
            if opened and self._touched is None and before.selected == way:
                family = around([now, *(new.nodes[child].box for child in children)])
                camera = camera.showing(family, view, APART).showing(now, view, APART)
        self.motion.go(camera, new.nodes, glide=glide)

    def _selected_area(self) -> Box | None:
        way = self.scene.selected if self.scene else None
        node = self.arrangement.nodes.get(way) if self.arrangement and way is not None else None
        return node.box if node else None

    def _lit_area(self) -> Box | None:
        assert self.scene
        assert self.arrangement
        path = [n.box for n in self.arrangement.nodes.values() if n.id in self.scene.lit_path]
        return around(path) if path else None

    def _bring(self, area: Box | None, *, closer: bool) -> None:
        """Into view. Only if `closer` may the zoom change, to show all of it and legibly."""
        if not area:
            return
        camera, view, (width, height) = self.motion.goal, QRectF(self.rect()), self._room()
        wanted = _LEGIBLE if camera.zoom < _TOO_SMALL else camera.zoom
        zoom = min(wanted, width / area.width, height / area.height)
        if closer and abs(zoom / camera.zoom - 1) > 0.01:
            goal = Camera.centred(area, zoom, view)
        else:
            goal = camera.showing(area, view, WIDE)
        if goal != camera:
            self.motion.go(goal)

    def _look_at(self, point: QPointF) -> None:
        offset = (self._seen(self.motion.goal).center() - point) * self.zoom
        self.pan(offset.x(), offset.y())

    def _place_minimap(self, *, anew: bool = False) -> None:
        """Off the selection and the lit path. Placed `anew`, it also covers the fewest others."""
        assert self.scene
        assert self.arrangement
        scene, camera, nodes = self.scene, self.motion.goal, self.arrangement.nodes
        marked = [n for way, n in nodes.items() if way == scene.selected or n.id in scene.lit_path]
        self.minimap.keep_clear_of(
            [camera.in_view(node.box) for node in marked],
            [camera.in_view(node.box) for node in nodes.values() if anew],
        )

    def _follow_motion(self) -> None:
        if self.arrangement:
            whole = self._seen(self.motion.goal).contains(QRectF(*self.arrangement.area))
            if not whole and self.minimap.isHidden():
                self._place_minimap(anew=True)
            self.minimap.setVisible(not whole or self.minimap.is_dragged)
            self.minimap.show_seen(self._seen(self.motion.camera), gliding=self.motion.is_gliding)
        self.zoomed.emit(self.zoom)
        self.update()
